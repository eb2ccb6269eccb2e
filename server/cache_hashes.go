package server

import (
	"slices"

	"feedline/engine/keyspace/counter"
	"feedline/engine/keyspace/hashtype"
)

func init() {
	const fastRead, fastGrowth = readsKeys | flagFast, flagGrows | flagFast
	register("hash", []command{
		{
			name: "HGET", syntax: "key field", arity: 3, flags: fastRead, keys: firstKey,
			read:    fieldReader((*reply).textOrNull),
			summary: "Replies with a field's value, or nil.", cost: "O(1)",
		},
		{
			name: "HEXISTS", syntax: "key field", arity: 3, flags: fastRead, keys: firstKey,
			read:    fieldReader(func(r *reply, value []byte) { r.boolean(value != nil) }),
			summary: "Replies 1 if the field is there.", cost: "O(1)",
		},
		{
			name: "HSTRLEN", syntax: "key field", arity: 3, flags: fastRead, keys: firstKey,
			read:    fieldReader(func(r *reply, value []byte) { r.integer(int64(len(value))) }),
			summary: "Replies with the length of a field's value.", cost: "O(1)",
		},
		{
			name: "HMGET", syntax: "key field [field ...]", arity: -3, flags: fastRead, keys: firstKey, read: getFields,
			summary: "Replies with each field's value, or nil.", cost: "O(fields asked for)",
		},
		{
			name: "HLEN", syntax: "key", arity: 2, flags: fastRead, keys: firstKey, read: countFields,
			summary: "Counts the fields.", cost: "O(1)",
		},
		{
			name: "HGETALL", syntax: "key", arity: 2, flags: readsKeys, keys: firstKey,
			read:    hashLister((*reply).mapOf, (*reply).pair),
			summary: "Replies with a map of all fields.", cost: "O(fields)",
		},
		{
			name: "HKEYS", syntax: "key", arity: 2, flags: readsKeys, keys: firstKey,
			read:    hashLister((*reply).array, func(r *reply, field, _ []byte) { r.bulk(field) }),
			summary: "Lists the fields.", cost: "O(fields)",
		},
		{
			name: "HVALS", syntax: "key", arity: 2, flags: readsKeys, keys: firstKey,
			read:    hashLister((*reply).array, func(r *reply, _, value []byte) { r.bulk(value) }),
			summary: "Lists the values.", cost: "O(fields)",
		},
		{
			name: "HSCAN", syntax: "key cursor [MATCH pattern] [COUNT count]", arity: -3, flags: readsKeys, keys: firstKey,
			read:    scanFields,
			summary: "Lists fields and values, a page at a time.", cost: "O(count)",
		},
		{
			name: "HSET", syntax: "key field value [field value ...]", arity: -4, flags: fastGrowth, keys: firstKey,
			write:   fieldSetter("hset", false, resultAsCount),
			summary: "Sets up to 20,000 fields, and replies with how many are new.", cost: "O(fields given)",
		},
		{
			name: "HMSET", syntax: "key field value [field value ...]", arity: -4, flags: fastGrowth, keys: firstKey,
			write:   fieldSetter("hmset", false, resultAsOK),
			summary: "Sets up to 20,000 fields, and replies OK.", cost: "O(fields given)",
		},
		{
			name: "HSETNX", syntax: "key field value", arity: 4, flags: fastGrowth, keys: firstKey,
			write:   fieldSetter("hsetnx", true, resultAsCount),
			summary: "Sets a field if it is missing.", cost: "O(1)",
		},
		{
			name: "HDEL", syntax: "key field [field ...]", arity: -3, flags: flagFast, keys: firstKey, write: deleteFields,
			summary: "Removes up to 20,000 fields, and the key with the last of them.", cost: "O(fields given)",
		},
		{
			name: "HINCRBY", syntax: "key field increment", arity: 4, flags: fastGrowth, keys: firstKey, write: addToField,
			summary: "Adds to an integer in a field.", cost: "O(1)",
		},
		{
			name: "HINCRBYFLOAT", syntax: "key field increment", arity: 4, flags: fastGrowth, keys: firstKey,
			write:   addFloatToField,
			summary: "Adds to a floating-point number in a field.", cost: "O(1)",
		},
	})
}

func (r *reply) pair(field, value []byte) {
	r.bulk(field)
	r.bulk(value)
}

func fieldReader(render func(r *reply, value []byte)) readHandler {
	return func(c *conn, args [][]byte) error {
		return c.readFields(args[1], func(h hashtype.Hash) error {
			value, err := h.Get(args[2])
			render(&c.reply, value)
			return err
		})
	}
}

func getFields(c *conn, args [][]byte) error {
	return c.readFields(args[1], func(h hashtype.Hash) error {
		c.array(len(args) - 2)
		for _, field := range args[2:] {
			value, err := h.Get(field)
			if c.textOrNull(value); err != nil || !c.spill() {
				return err
			}
		}
		return nil
	})
}

func countFields(c *conn, args [][]byte) error {
	return hashtype.Read(c.cache, c.db, args[1], c.now, func(h hashtype.Hash) error {
		c.integer(int64(h.Len()))
		return nil
	})
}

func hashLister(header func(r *reply, fields int), render func(r *reply, field, value []byte)) readHandler {
	return func(c *conn, args [][]byte) error {
		return c.readFields(args[1], func(h hashtype.Hash) error {
			header(&c.reply, h.Len())
			_, err := h.Scan(0, func(field, value []byte) bool {
				render(&c.reply, field, value)
				return c.spill()
			})
			return err
		})
	}
}

func fieldSetter(label string, onlyNew bool, reply replier) writeHandler {
	return func(c *conn, args [][]byte) (pendingWrite, error) {
		if len(args)%2 != 0 {
			return pendingWrite{}, wrongArity(label)
		}
		op := &hashtype.SetFields{Name: c.keyName(args[1]), Pairs: slices.Clone(args[2:]), OnlyNew: onlyNew}
		return c.growingWrite(op, &op.Quota, reply)
	}
}

func deleteFields(c *conn, args [][]byte) (pendingWrite, error) {
	return c.cacheWrite(&hashtype.DeleteFields{Name: c.keyName(args[1]), Fields: slices.Clone(args[2:])}, resultAsCount)
}

func (c *conn) fieldCounter(args [][]byte) counter.Counter {
	return counter.Counter{Name: c.keyName(args[1]), InField: true, Field: args[2]}
}

func addToField(c *conn, args [][]byte) (pendingWrite, error) {
	step, err := parseInteger(args[3])
	if err != nil {
		return pendingWrite{}, err
	}
	op := &counter.Add{Counter: c.fieldCounter(args), Step: step}
	return c.growingWrite(op, &op.Quota, resultAsCount)
}

func addFloatToField(c *conn, args [][]byte) (pendingWrite, error) {
	op := &counter.AddFloat{Counter: c.fieldCounter(args), Step: args[3]}
	return c.growingWrite(op, &op.Quota, resultAsText)
}
