package keycmd

import (
	"slices"

	"feedline/engine/keyspace/counter"
	"feedline/engine/keyspace/hashtype"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
	"feedline/server/resp"
)

func hashCommands() []command.Command {
	const fastRead, fastGrowth = keycall.ReadsKeys | command.Fast, command.Grows | command.Fast
	return command.Group("hash", 0, []command.Command{{
		Name: "HGET", Syntax: "key field", Arity: 3, Flags: fastRead, Keys: command.FirstKey, Read: fieldReader((*resp.Writer).BulkOrNull),
		Summary: "Replies with a field's value, or nil.", Cost: "O(1)",
	}, {
		Name: "HEXISTS", Syntax: "key field", Arity: 3, Flags: fastRead, Keys: command.FirstKey, Read: fieldReader(func(r *resp.Writer, value []byte) { r.Boolean(value != nil) }),
		Summary: "Replies 1 if the field is there.", Cost: "O(1)",
	}, {
		Name: "HSTRLEN", Syntax: "key field", Arity: 3, Flags: fastRead, Keys: command.FirstKey, Read: fieldReader(func(r *resp.Writer, value []byte) { r.Integer(int64(len(value))) }),
		Summary: "Replies with the length of a field's value.", Cost: "O(1)",
	}, {
		Name: "HMGET", Syntax: "key field [field ...]", Arity: -3, Flags: fastRead, Keys: command.FirstKey, Read: getFields,
		Summary: "Replies with each field's value, or nil.", Cost: "O(fields asked for)",
	}, {
		Name: "HLEN", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Read: countFields,
		Summary: "Counts the fields.", Cost: "O(1)",
	}, {
		Name: "HGETALL", Syntax: "key", Arity: 2, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: hashLister((*resp.Writer).Map, writePair),
		Summary: "Replies with a map of all fields.", Cost: "O(fields)",
	}, {
		Name: "HKEYS", Syntax: "key", Arity: 2, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: hashLister((*resp.Writer).Array, func(r *resp.Writer, field, _ []byte) { r.Bulk(field) }),
		Summary: "Lists the fields.", Cost: "O(fields)",
	}, {
		Name: "HVALS", Syntax: "key", Arity: 2, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: hashLister((*resp.Writer).Array, func(r *resp.Writer, _, value []byte) { r.Bulk(value) }),
		Summary: "Lists the values.", Cost: "O(fields)",
	}, {
		Name: "HSCAN", Syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", Arity: -3, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: scanFields,
		Summary: "Lists fields and values, a page at a time.", Cost: "O(count)",
	}, {
		Name: "HRANDFIELD", Syntax: "key [count [WITHVALUES]]", Arity: -2, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: randomFields,
		Summary: "Picks random fields. A negative count allows repeats.", Cost: "O(count)",
	}, {
		Name: "HSET", Syntax: "key field value [field value ...]", Arity: -4, Flags: fastGrowth, Keys: command.FirstKey, Write: fieldSetter(false, keycall.ResultAsCount),
		Summary: "Sets up to 20,000 fields, and replies with how many are new.", Cost: "O(fields given)",
	}, {
		Name: "HMSET", Syntax: "key field value [field value ...]", Arity: -4, Flags: fastGrowth, Keys: command.FirstKey, Write: fieldSetter(false, keycall.ResultAsOK),
		Summary: "Sets up to 20,000 fields, and replies OK.", Cost: "O(fields given)",
	}, {
		Name: "HSETNX", Syntax: "key field value", Arity: 4, Flags: fastGrowth, Keys: command.FirstKey, Write: fieldSetter(true, keycall.ResultAsCount),
		Summary: "Sets a field if it is missing.", Cost: "O(1)",
	}, {
		Name: "HDEL", Syntax: "key field [field ...]", Arity: -3, Flags: command.Fast, Keys: command.FirstKey, Write: deleteFields,
		Summary: "Removes up to 20,000 fields, and the key with the last of them.", Cost: "O(fields given)",
	}, {
		Name: "HINCRBY", Syntax: "key field increment", Arity: 4, Flags: fastGrowth, Keys: command.FirstKey, Write: addToField,
		Summary: "Adds to an integer in a field.", Cost: "O(1)",
	}, {
		Name: "HINCRBYFLOAT", Syntax: "key field increment", Arity: 4, Flags: fastGrowth, Keys: command.FirstKey, Write: addFloatToField,
		Summary: "Adds to a floating-point number in a field.", Cost: "O(1)",
	}})
}

func writePair(r *resp.Writer, field, value []byte) {
	r.Bulk(field)
	r.Bulk(value)
}

func fieldReader(render func(r *resp.Writer, value []byte)) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		return readFields(c, args[1], func(h hashtype.Hash) error {
			value, err := h.Get(args[2])
			render(&c.Writer, value)
			return err
		})
	}
}

func getFields(c *command.Call, args [][]byte) error {
	return readFields(c, args[1], func(h hashtype.Hash) error {
		c.Array(len(args) - 2)
		for _, field := range args[2:] {
			value, err := h.Get(field)
			if c.BulkOrNull(value); err != nil || !c.Spill() {
				return err
			}
		}
		return nil
	})
}

func countFields(c *command.Call, args [][]byte) error {
	return hashtype.Read(c.Cache, c.DB, args[1], c.Now, func(h hashtype.Hash) error {
		c.Integer(int64(h.Len()))
		return nil
	})
}

func hashLister(header func(r *resp.Writer, fields int), render func(r *resp.Writer, field, value []byte)) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		return readFields(c, args[1], func(h hashtype.Hash) error {
			fields, err := h.LiveLen()
			if err != nil {
				return err
			}
			header(&c.Writer, fields)
			_, err = h.Scan(0, func(field, value []byte) bool {
				render(&c.Writer, field, value)
				return c.Spill()
			})
			return err
		})
	}
}

func fieldSetter(onlyNew bool, reply command.Replier) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		if len(args)%2 != 0 {
			return command.Write{}, c.Command.WrongArity()
		}
		op := &hashtype.SetFields{Name: keycall.KeyName(c, args[1]), Pairs: slices.Clone(args[2:]), OnlyNew: onlyNew}
		return keycall.GrowingWrite(c, op, &op.Quota, reply)
	}
}

func deleteFields(c *command.Call, args [][]byte) (command.Write, error) {
	return keycall.Write(c, &hashtype.DeleteFields{Name: keycall.KeyName(c, args[1]), Fields: slices.Clone(args[2:])}, keycall.ResultAsCount)
}

func fieldCounter(c *command.Call, args [][]byte) counter.Counter {
	return counter.Counter{Name: keycall.KeyName(c, args[1]), InField: true, Field: args[2]}
}

func addToField(c *command.Call, args [][]byte) (command.Write, error) {
	step, err := command.ParseInteger(args[3])
	if err != nil {
		return command.Write{}, err
	}
	op := &counter.Add{Counter: fieldCounter(c, args), Step: step}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
}

func addFloatToField(c *command.Call, args [][]byte) (command.Write, error) {
	op := &counter.AddFloat{Counter: fieldCounter(c, args), Step: args[3]}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsText)
}
