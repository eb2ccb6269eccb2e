package setcmd

import (
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/settype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

func setAlgebraCommands() []command.Command {
	const read, stored, smallest = "key [key ...]", "destination key [key ...]", "O(smallest set × keys)"
	return []command.Command{{
		Name: "SUNION", Syntax: read, Arity: -2, Flags: keycall.ReadsKeys, Keys: command.EveryKey, Read: setCombiner(settype.Union),
		Summary: "Lists the members that are in any of the sets.", Cost: "O(all members)",
	}, {
		Name: "SINTER", Syntax: read, Arity: -2, Flags: keycall.ReadsKeys, Keys: command.EveryKey, Read: setCombiner(settype.Intersection),
		Summary: "Lists the members that are in all of the sets.", Cost: smallest,
	}, {
		Name: "SDIFF", Syntax: read, Arity: -2, Flags: keycall.ReadsKeys, Keys: command.EveryKey, Read: setCombiner(settype.Difference),
		Summary: "Lists the members of the first set that are in no other.", Cost: "O(first set × keys)",
	}, {
		Name: "SINTERCARD", Syntax: "numkeys key [key ...] [LIMIT limit]", Arity: -3, Flags: keycall.ReadsKeys, Read: countCommonMembers,
		Summary: "Counts the members that are in all of the sets, up to a limit.", Cost: smallest,
	}, {
		Name: "SUNIONSTORE", Syntax: stored, Arity: -3, Flags: command.Grows, Keys: command.EveryKey, Write: setStorer(settype.Union),
		Summary: "Stores the result of SUNION, and replies with its size.", Cost: "O(all members)",
	}, {
		Name: "SINTERSTORE", Syntax: stored, Arity: -3, Flags: command.Grows, Keys: command.EveryKey, Write: setStorer(settype.Intersection),
		Summary: "Stores the result of SINTER, and replies with its size.", Cost: smallest,
	}, {
		Name: "SDIFFSTORE", Syntax: stored, Arity: -3, Flags: command.Grows, Keys: command.EveryKey, Write: setStorer(settype.Difference),
		Summary: "Stores the result of SDIFF, and replies with its size.", Cost: "O(first set × keys)",
	}}
}

// combinedSetBytes is about the memory that one set takes while it is merged with others.
const combinedSetBytes = 8 << 10

// countCombined calls then with the size of a combination of sets, up to a limit unless that is 0, while the sets stand still.
func countCombined(c *command.Call, keys [][]byte, operator settype.Operator, limit int64, then func(*settype.Combination, int64) error) error {
	if !c.Expect(combinedSetBytes * len(keys)) {
		return nil
	}
	return c.Cache.Frozen(func(frozen keyspace.Reader) error {
		var count int64
		sets, err := settype.OpenAll(frozen, c.DB, keys, c.Now, c.Spend)
		if err == nil {
			err = sets.Walk(operator, func([]byte) bool { count++; return count != limit })
		}
		if err != nil {
			return err
		}
		return then(sets, count)
	})
}

// setCombiner goes over the sets twice, first for the count, so that the reply need not be held whole.
func setCombiner(operator settype.Operator) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		return countCombined(c, args[1:], operator, 0, func(sets *settype.Combination, count int64) error {
			if c.Set(int(count)); count == 0 {
				return nil
			}
			return sets.Walk(operator, func(member []byte) bool {
				c.Bulk(member)
				return c.Spill()
			})
		})
	}
}

func countCommonMembers(c *command.Call, args [][]byte) error {
	keys, err := keycall.ParseAtLeast(args[1], 1, keycall.ErrNoKeysGiven)
	if err != nil {
		return err
	}
	if keys > int64(len(args)-2) {
		return refusal.Error("ERR Number of keys can't be greater than number of args")
	}
	var limit int64
	for option := range slices.Chunk(args[2+keys:], 2) {
		if len(option) < 2 || !command.IsWord(option[0], "LIMIT") {
			return command.ErrSyntax
		}
		if limit, err = keycall.ParseAtLeast(option[1], 0, "ERR LIMIT can't be negative"); err != nil {
			return err
		}
	}
	return countCombined(c, args[2:2+keys], settype.Intersection, limit, func(_ *settype.Combination, count int64) error {
		c.Integer(count)
		return nil
	})
}

func setStorer(operator settype.Operator) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		op := &settype.Store{Name: keycall.KeyName(c, args[1]), Operator: operator, Keys: slices.Clone(args[2:])}
		w, err := keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
		for _, key := range op.Keys {
			w.StoredBytes += StoredBytes(c, key, math.MaxInt64)
		}
		return w, err
	}
}
