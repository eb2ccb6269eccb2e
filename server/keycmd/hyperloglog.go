package keycmd

import (
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hyperloglog"
	"feedline/engine/keyspace/stringtype"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

func hyperLogLogCommands() []command.Command {
	return command.Group("hyperloglog", 0, []command.Command{{
		Name: "PFADD", Syntax: "key [element ...]", Arity: -2, Flags: command.Grows | command.Fast | command.Splices, Keys: command.FirstKey, Write: addToSketch,
		Summary: "Adds elements to a HyperLogLog, and replies 1 if that changed it.", Cost: "O(elements)",
	}, {
		Name: "PFCOUNT", Syntax: "key [key ...]", Arity: -2, Flags: keycall.ReadsKeys, Keys: command.EveryKey, Read: countSketches,
		Summary: "Estimates the distinct elements of HyperLogLogs together.", Cost: "O(keys)",
	}, {
		Name: "PFMERGE", Syntax: "destkey [sourcekey ...]", Arity: -2, Flags: command.Grows | command.Splices, Keys: command.EveryKey, Write: mergeSketches,
		Summary: "Adds other HyperLogLogs to the first.", Cost: "O(keys)",
	}})
}

func addToSketch(c *command.Call, args [][]byte) (command.Write, error) {
	op := &hyperloglog.Extend{Name: keycall.KeyName(c, args[1]), Elements: slices.Clone(args[2:])}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
}

func mergeSketches(c *command.Call, args [][]byte) (command.Write, error) {
	op := &hyperloglog.Extend{Name: keycall.KeyName(c, args[1]), Merge: true, From: slices.Clone(args[2:])}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsOK)
}

func countSketches(c *command.Call, args [][]byte) error {
	if err := c.Spend(hyperloglog.CountBytes); err != nil {
		return err
	}
	return c.Cache.Frozen(func(r keyspace.Reader) error {
		var union hyperloglog.Sketch
		for _, key := range args[1:] {
			if err := stringtype.Read(r, c.DB, key, c.Now, union.Merge); err != nil {
				return err
			}
		}
		c.Integer(union.Count())
		return nil
	})
}
