package keycmd

import (
	"bytes"
	"errors"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/sorting"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

func sortCommands() []command.Command {
	const syntax, cost = "key [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC | DESC] [ALPHA]", "O(elements × log elements listed)"
	return command.Group("generic", 0, []command.Command{{
		Name: "SORT", Syntax: syntax + " [STORE destination]", Arity: -2, Flags: command.Grows, Keys: command.FirstKey,
		Write: storeSorted, AsRead: &command.ReadForm{When: sortsWithoutStoring, Flags: keycall.ReadsKeys, Read: listSorted},
		Summary: "Lists or stores the elements of a list, set or sorted set in order.", Cost: cost,
	}, {
		Name: "SORT_RO", Syntax: syntax, Arity: -2, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: listSorted,
		Summary: "Is SORT without STORE.", Cost: cost,
	}})
}

// parseSort returns the destination too, which is nil without STORE.
func parseSort(args [][]byte, mayStore bool) (q sorting.Query, destination []byte, err error) {
	q = sorting.Query{Name: keyspace.Name{Key: args[1]}, Count: -1}
	for rest := args[2:]; len(rest) > 0 && err == nil; rest = rest[1:] {
		switch word := rest[0]; {
		case command.IsWord(word, "ASC"), command.IsWord(word, "DESC"):
			q.Descending = command.IsWord(word, "DESC")
		case command.IsWord(word, "ALPHA"):
			q.Alpha = true
		case command.IsWord(word, "LIMIT") && len(rest) > 2:
			q.Offset, q.Count, err = keycall.ParseIndexes(rest[1:])
			rest = rest[2:]
		case command.IsWord(word, "STORE") && len(rest) > 1 && mayStore:
			destination, rest = append([]byte{}, rest[1]...), rest[1:]
		case command.IsWord(word, "BY") && len(rest) > 1:
			q.By, rest = rest[1], rest[1:]
			q.Unsorted = q.Unsorted || !bytes.ContainsRune(q.By, '*')
		case command.IsWord(word, "GET") && len(rest) > 1:
			q.Get, rest = append(q.Get, rest[1]), rest[1:]
		default:
			err = command.ErrSyntax
		}
	}
	return q, destination, err
}

func sortsWithoutStoring(args [][]byte) bool {
	_, destination, err := parseSort(args, true)
	return destination == nil && err == nil
}

// sortedBytesPerWriteByte relates the memory of one sort to the largest write, as for a request.
const sortedBytesPerWriteByte = 4

// errSortWaits ends a sort that will run again once there is memory for it.
var errSortWaits = errors.New("the sort waits for memory")

// sortMemory reserves memory in doubling steps, up to a limit.
func sortMemory(c *command.Call) func(bytes int) error {
	reserved, limit := command.FlushBytes, sortedBytesPerWriteByte*c.WriteBytes()
	if c.Script != nil { // every node must decide alike
		limit = keyspace.MaxBudgetBytes
	}
	return func(bytes int) error {
		if int64(bytes) > limit {
			return refusal.TooLargef("OOM a sort may hold at most %d bytes of elements under this maxmemory; give it a LIMIT", limit)
		}
		if c.Pinned = bytes; bytes > reserved {
			if reserved = 2 * bytes; !c.Expect(bytes) {
				return errSortWaits
			}
		}
		return nil
	}
}

func listSorted(c *command.Call, args [][]byte) error {
	query, _, err := parseSort(args, false)
	if err != nil {
		return err
	}
	query.Name.DB = c.DB
	err = c.Cache.Frozen(func(frozen keyspace.Reader) error {
		s := sorting.Sorter{Query: query, Reader: frozen, Now: c.Now, Repeatable: c.Script != nil, Hold: sortMemory(c), Spend: c.Spend}
		return s.Run(c.Array, func(text []byte) bool {
			c.BulkOrNull(text)
			return c.Spill()
		})
	})
	if errors.Is(err, errSortWaits) {
		return nil
	}
	return err
}

func storeSorted(c *command.Call, args [][]byte) (w command.Write, err error) {
	op := &sorting.Store{}
	if op.Query, op.To, err = parseSort(args, true); err != nil {
		return w, err
	}
	op.Query.Name.DB = c.DB
	w, err = keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
	w.StoredBytes = keyspace.MaxBudgetBytes // what its patterns lead to is not known
	return w, err
}
