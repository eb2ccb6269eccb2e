// Package listcmd has the handlers of the commands on lists, with those that block.
package listcmd

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/listtype"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

// Commands returns them.
func Commands() []command.Command {
	return command.Group("list", 0, slices.Concat(queueCommands(), []command.Command{{
		Name: "LLEN", Syntax: "key", Arity: 2, Flags: keycall.ReadsKeys | command.Fast, Keys: command.FirstKey, Read: countElements,
		Summary: "Counts the elements.", Cost: "O(1)",
	}, {
		Name: "LINDEX", Syntax: "key index", Arity: 3, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: getElement,
		Summary: "Replies with the element at an index, or nil. A negative index counts from the end.", Cost: "O(log elements)",
	}, {
		Name: "LRANGE", Syntax: "key start stop", Arity: 4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: listElements,
		Summary: "Lists the elements from one index to another.", Cost: "O(log elements + elements listed)",
	}, {
		Name: "LPOS", Syntax: "key element [RANK rank] [COUNT count] [MAXLEN length]", Arity: -3, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: findElement,
		Summary: "Replies with the index of an element, or of several that equal it.", Cost: "O(elements searched)",
	}, {
		Name: "LSET", Syntax: "key index element", Arity: 4, Flags: command.Grows, Keys: command.FirstKey, Write: setElement,
		Summary: "Replaces the element at an index.", Cost: "O(log elements)",
	}, {
		Name: "LINSERT", Syntax: "key <BEFORE | AFTER> pivot element", Arity: 5, Flags: command.Grows, Keys: command.FirstKey, Write: insertElement,
		Summary: "Adds an element beside the first that equals the pivot.", Cost: "O(elements searched)",
	}, {
		Name: "LREM", Syntax: "key count element", Arity: 4, Keys: command.FirstKey, Write: removeElements,
		Summary: "Removes so many equal elements: from the right if count is negative, and all if it is 0.", Cost: "O(elements searched)",
	}, {
		Name: "LTRIM", Syntax: "key start stop", Arity: 4, Keys: command.FirstKey, Write: trimList,
		Summary: "Keeps only the elements from one index to another.", Cost: "O(log elements)",
	}}))
}

// readList calls read with a key's list, once there is memory for an element of it.
func readList(c *command.Call, key []byte, read func(*listtype.List) error) error {
	return c.Cache.Open(c.DB, key, c.Now, func(value keyspace.Value, stored kv.Reader) error {
		l, err := listtype.Open(c.DB, value, stored)
		if err != nil || !c.Expect(l.Bytes()/max(l.Len(), 1)) {
			return err
		}
		return cmp.Or(read(&l), l.Err())
	})
}

// peekList gives the size of a key's list, and counts as no use of it.
func peekList(c *command.Call, key []byte) (listtype.List, error) {
	value, err := keycall.PeekValue(c, key)
	if err != nil {
		return listtype.List{}, err
	}
	return listtype.Open(c.DB, value, nil)
}

// listBytes estimates what a write goes through for up to count elements of a key's list.
func listBytes(c *command.Call, key []byte, count int64) int {
	l, _ := peekList(c, key) // the write itself reports any failure
	return int(min(count, int64(l.Len()))) * (keyspace.ElementBytes + l.Bytes()/max(l.Len(), 1))
}

func countElements(c *command.Call, args [][]byte) error {
	value, err := c.Cache.Get(c.DB, args[1], c.Now)
	l, wrongType := listtype.Open(c.DB, value, nil)
	c.Integer(int64(l.Len()))
	return cmp.Or(err, wrongType)
}

func getElement(c *command.Call, args [][]byte) error {
	return readList(c, args[1], func(l *listtype.List) error {
		index, err := command.ParseInteger(args[2])
		if err != nil && l.Len() > 0 { // Redis reads the index only once it has found the list
			return err
		}
		if at, found := l.Index(index); found {
			keycall.WriteAll(c, l.Walk(at, at+1, false))
		} else {
			c.Null()
		}
		return nil
	})
}

func listElements(c *command.Call, args [][]byte) error {
	start, stop, err := keycall.ParseIndexes(args[2:])
	if err != nil {
		return err
	}
	return readList(c, args[1], func(l *listtype.List) error {
		from, to := l.Range(start, stop)
		c.Array(to - from)
		keycall.WriteAll(c, l.Walk(from, to, false))
		return nil
	})
}

// elementSearch is the options of LPOS. A count of -1 asks for one index, and not a list.
type elementSearch struct{ rank, count, maxLen int64 }

func parseElementSearch(options [][]byte) (s elementSearch, err error) {
	s = elementSearch{rank: 1, count: -1}
	for option := range slices.Chunk(options, 2) {
		switch {
		case len(option) < 2:
			err = command.ErrSyntax
		case command.IsWord(option[0], "COUNT"):
			s.count, err = keycall.ParseAtLeast(option[1], 0, "ERR COUNT can't be negative")
		case command.IsWord(option[0], "MAXLEN"):
			s.maxLen, err = keycall.ParseAtLeast(option[1], 0, "ERR MAXLEN can't be negative")
		case !command.IsWord(option[0], "RANK"):
			err = command.ErrSyntax
		default:
			if s.rank, err = keycall.ParseNegatable(option[1]); err == nil && s.rank == 0 {
				err = refusal.Error("ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
					"or use negative to start from the end of the list")
			}
		}
		if err != nil {
			break
		}
	}
	return s, err
}

// run visits up to limit indexes of an element, and returns how many.
func (s elementSearch) run(c *command.Call, l *listtype.List, wanted []byte, limit int64, visit func(index int) bool) (found int64, _ error) {
	skip := max(s.rank, -s.rank) - 1
	for at, element := range l.Search(int(min(cmp.Or(s.maxLen, math.MaxInt64), int64(l.Len()))), s.rank < 0) {
		switch err := c.Spend(keyspace.ElementBytes + len(element)); {
		case err != nil:
			return found, err
		case !bytes.Equal(element, wanted):
		case skip > 0:
			skip--
		default:
			if found++; !visit(at) || found == limit {
				return found, nil
			}
		}
	}
	return found, nil
}

func findElement(c *command.Call, args [][]byte) error {
	search, err := parseElementSearch(args[3:])
	if err != nil {
		return err
	}
	return readList(c, args[1], func(l *listtype.List) error {
		reply := func(index int) bool {
			c.Integer(int64(index))
			return c.Spill()
		}
		if search.count < 0 {
			found, err := search.run(c, l, args[2], 1, reply)
			if found == 0 {
				c.Null()
			}
			return err
		}
		// The count comes first, so that the reply need not be held whole.
		found, err := search.run(c, l, args[2], search.count, func(int) bool { return true })
		if c.Array(int(found)); found > 0 && err == nil {
			_, err = search.run(c, l, args[2], found, reply)
		}
		return err
	})
}

func setElement(c *command.Call, args [][]byte) (command.Write, error) {
	index, err := command.ParseInteger(args[2])
	if err != nil {
		return command.Write{}, err
	}
	op := &listtype.Set{Name: keycall.KeyName(c, args[1]), Index: index, Element: args[3]}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsOK)
}

func insertElement(c *command.Call, args [][]byte) (command.Write, error) {
	op := &listtype.Insert{Name: keycall.KeyName(c, args[1]), After: command.IsWord(args[2], "AFTER"), Pivot: args[3], Element: args[4]}
	if !op.After && !command.IsWord(args[2], "BEFORE") {
		return command.Write{}, command.ErrSyntax
	}
	w, err := keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
	w.StoredBytes = listBytes(c, args[1], math.MaxInt64)
	return w, err
}

func removeElements(c *command.Call, args [][]byte) (command.Write, error) {
	count, err := keycall.ParseNegatable(args[2])
	if err != nil {
		return command.Write{}, err
	}
	w, err := keycall.Write(c, &listtype.Remove{Name: keycall.KeyName(c, args[1]), Count: count, Element: args[3]}, keycall.ResultAsCount)
	w.StoredBytes = listBytes(c, args[1], math.MaxInt64)
	return w, err
}

func trimList(c *command.Call, args [][]byte) (command.Write, error) {
	start, stop, err := keycall.ParseIndexes(args[2:])
	if err != nil {
		return command.Write{}, err
	}
	return keycall.Write(c, &listtype.Trim{Name: keycall.KeyName(c, args[1]), Start: start, Stop: stop}, keycall.ResultAsOK)
}
