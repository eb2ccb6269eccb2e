// Package setcmd has the handlers of the commands on sets.
package setcmd

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/keyspace/settype"
	"feedline/engine/kv"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

// Commands returns them.
func Commands() []command.Command {
	const fastRead, members = keycall.ReadsKeys | command.Fast, "key member [member ...]"
	return command.Group("set", 0, slices.Concat([]command.Command{{
		Name: "SADD", Syntax: members, Arity: -3, Flags: command.Grows | command.Fast, Keys: command.FirstKey, Write: addToSet,
		Summary: "Adds members, and replies with how many are new.", Cost: "O(log members) for each",
	}, {
		Name: "SREM", Syntax: members, Arity: -3, Flags: command.Fast, Keys: command.FirstKey, Write: removeFromSet,
		Summary: "Removes members, and the key with the last of them.", Cost: "O(log members) for each",
	}, {
		Name: "SMOVE", Syntax: "source destination member", Arity: 4, Flags: command.Fast, Keys: command.KeyRange{First: 1, Last: 2, Step: 1}, Write: moveBetweenSets,
		Summary: "Moves a member from one set to another.", Cost: "O(log members)",
	}, {
		Name: "SPOP", Syntax: "key [count]", Arity: -2, Flags: command.Fast, Keys: command.FirstKey, Write: popSet,
		Summary: "Takes random members.", Cost: "O(log members) for each",
	}, {
		Name: "SCARD", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Read: countSet,
		Summary: "Counts the members.", Cost: "O(1)",
	}, {
		Name: "SISMEMBER", Syntax: "key member", Arity: 3, Flags: fastRead, Keys: command.FirstKey, Read: setTester(false),
		Summary: "Replies 1 if the member is there.", Cost: "O(log members)",
	}, {
		Name: "SMISMEMBER", Syntax: members, Arity: -3, Flags: fastRead, Keys: command.FirstKey, Read: setTester(true),
		Summary: "Replies 1 or 0 for each member.", Cost: "O(log members) for each",
	}, {
		Name: "SMEMBERS", Syntax: "key", Arity: 2, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: listSet,
		Summary: "Lists the members.", Cost: "O(members)",
	}, {
		Name: "SRANDMEMBER", Syntax: "key [count]", Arity: -2, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: sampleSet,
		Summary: "Replies with random members, which may repeat if count is negative.", Cost: "O(log members) for each",
	}, {
		Name: "SSCAN", Syntax: "key cursor [MATCH pattern] [COUNT count]", Arity: -3, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: scanSet,
		Summary: "Lists members, a page at a time.", Cost: "O(log members + count)",
	}}, setAlgebraCommands()))
}

// readSet calls read with a key's set, once there is memory for a member of it.
func readSet(c *command.Call, key []byte, read func(*settype.Set) error) error {
	return c.Cache.Open(c.DB, key, c.Now, func(value keyspace.Value, stored kv.Reader) error {
		s, err := settype.Open(c.DB, value, stored)
		if err != nil || !c.Expect(s.Bytes()/max(s.Len(), 1)) {
			return err
		}
		return cmp.Or(read(s), s.Err())
	})
}

// StoredBytes estimates what a write goes through for up to count members of a key's set.
func StoredBytes(c *command.Call, key []byte, count int64) int {
	value, _ := keycall.PeekValue(c, key) // the write itself reports any failure
	if !settype.Type.Holds(value) || !value.HasRows() {
		return 0
	}
	s, _ := settype.Open(c.DB, value, nil)
	members := int(min(count, int64(s.Len())))
	return max(s.RewriteBytes(members), s.Bytes()/s.Len()*members)
}

func addToSet(c *command.Call, args [][]byte) (command.Write, error) {
	op := &settype.Add{Name: keycall.KeyName(c, args[1]), Members: slices.Clone(args[2:])}
	w, err := keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
	if len(op.Members) > 1 { // one counts enough by its own bytes
		w.StoredBytes = StoredBytes(c, args[1], int64(len(op.Members)))
	}
	return w, err
}

func removeFromSet(c *command.Call, args [][]byte) (command.Write, error) {
	w, err := keycall.Write(c, &settype.Remove{Name: keycall.KeyName(c, args[1]), Members: slices.Clone(args[2:])}, keycall.ResultAsCount)
	w.StoredBytes = StoredBytes(c, args[1], int64(len(args)-2))
	return w, err
}

func moveBetweenSets(c *command.Call, args [][]byte) (command.Write, error) {
	return keycall.Write(c, &settype.Move{From: keycall.KeyName(c, args[1]), To: args[2], Member: args[3]}, keycall.ResultAsCount)
}

var (
	poppedSetMember = keycall.ResultReplier(func(c *command.Call, result keyspace.Result) {
		if keycall.WriteRest(c, ranktree.Decoder{Rest: result.Text}); result.Count == 0 {
			c.Null()
		}
	})
	poppedSetMembers = keycall.ResultReplier(func(c *command.Call, result keyspace.Result) {
		c.Set(int(result.Count))
		keycall.WriteRest(c, ranktree.Decoder{Rest: result.Text})
	})
)

func popSet(c *command.Call, args [][]byte) (w command.Write, err error) {
	op, reply := &settype.Pop{Name: keycall.KeyName(c, args[1]), Count: 1, Seed: c.Seed()}, poppedSetMember
	if len(args) > 3 {
		return w, command.ErrSyntax
	}
	if len(args) == 3 {
		if op.Count, err = keycall.ParseAtLeast(args[2], 0, keycall.ErrNotPositive); err != nil {
			return w, err
		}
		reply = poppedSetMembers
	}
	w, err = keycall.Write(c, op, reply)
	w.StoredBytes = StoredBytes(c, args[1], op.Count)
	w.ReplyBytes = w.StoredBytes
	return w, err
}

func countSet(c *command.Call, args [][]byte) error {
	value, err := c.Cache.Get(c.DB, args[1], c.Now)
	s, wrongType := settype.Open(c.DB, value, nil)
	if wrongType == nil {
		c.Integer(int64(s.Len()))
	}
	return cmp.Or(err, wrongType)
}

func setTester(many bool) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		return readSet(c, args[1], func(s *settype.Set) error {
			if many {
				c.Array(len(args) - 2)
			}
			for i := 2; i < len(args) && c.Spill(); i++ {
				c.Boolean(s.Has(args[i]))
			}
			return nil
		})
	}
}

func listSet(c *command.Call, args [][]byte) error {
	return readSet(c, args[1], func(s *settype.Set) error {
		c.Set(s.Len())
		keycall.WriteAll(c, s.Walk(0, s.Len()))
		return nil
	})
}

func sampleSet(c *command.Call, args [][]byte) (err error) {
	var count int64
	if len(args) > 3 {
		return command.ErrSyntax
	}
	if len(args) == 3 {
		if count, err = keycall.ParseNegatable(args[2]); err != nil {
			return err
		}
	}
	return readSet(c, args[1], func(s *settype.Set) error {
		random := rand.New(rand.NewPCG(c.Seed(), 0))
		switch {
		case len(args) == 2 && s.Len() == 0:
			c.Null()
		case len(args) == 2:
			c.Bulk(s.At(random.IntN(s.Len())))
		case count < 0 && s.Len() > 0:
			for c.Array(int(-count)); count < 0 && s.Err() == nil && c.Spill(); count++ {
				c.Bulk(s.At(random.IntN(s.Len())))
			}
		default:
			size := int(min(max(count, 0), int64(s.Len())))
			c.Array(size)
			for _, member := range s.Sample(size, random) {
				if c.Bulk(member); !c.Spill() {
					break
				}
			}
		}
		return nil
	})
}

func scanSet(c *command.Call, args [][]byte) error {
	cursor, err := keycall.ParseScanCursor(args[2])
	if err != nil {
		return err
	}
	return readSet(c, args[1], func(s *settype.Set) error {
		page, err := keycall.StartScanPage(c, args[3:], false)
		if err != nil && s.Len() > 0 { // Redis reads the options only once it has found the set
			return err
		}
		next := s.Scan(cursor, func(member []byte) bool { return page.Offer(c, member) })
		page.Finish(c, next)
		return nil
	})
}
