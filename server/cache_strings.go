package server

import (
	"cmp"
	"math"
	"slices"

	"feedline/engine"
	"feedline/engine/keyspace/counter"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/refusal"
)

const expirySyntax = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"

var everyOtherKey = keyRange{1, -1, 2}

func init() {
	const fastRead, fastGrowth = readsKeys | flagFast, flagGrows | flagFast
	register("string", []command{
		{
			name: "GET", syntax: "key", arity: 2, flags: fastRead, keys: firstKey, preload: preloadKeys, read: getString,
			summary: "Replies with a string, or nil.", cost: "O(1)",
		},
		{
			name: "MGET", syntax: "key [key ...]", arity: -2, flags: fastRead, keys: everyKey, read: getStrings,
			summary: "Replies with each key's string, or nil.", cost: "O(keys)",
		},
		{
			name: "STRLEN", syntax: "key", arity: 2, flags: fastRead, keys: firstKey, read: stringLength,
			summary: "Replies with a string's length.", cost: "O(1)",
		},
		{
			name: "GETRANGE", syntax: "key start end", arity: 4, flags: readsKeys, keys: firstKey, read: getRange,
			summary: "Replies with part of a string. Negative positions count from the end.", cost: "O(bytes)",
		},
		{
			name: "SET", syntax: "key value [NX | XX] [GET] [" + expirySyntax + " | KEEPTTL]", arity: -3,
			flags: flagGrows, keys: firstKey, write: setString,
			summary: "Stores a string.", cost: "O(1)",
		},
		{
			name: "SETNX", syntax: "key value", arity: 3, flags: fastGrowth, keys: firstKey, write: setNewString,
			summary: "Stores a string if the key is missing.", cost: "O(1)",
		},
		{
			name: "SETEX", syntax: "key seconds value", arity: 4, flags: flagGrows, keys: firstKey,
			write:   expiringSetter(secondsLeft, "setex"),
			summary: "Stores a string for some seconds.", cost: "O(1)",
		},
		{
			name: "PSETEX", syntax: "key milliseconds value", arity: 4, flags: flagGrows, keys: firstKey,
			write:   expiringSetter(millisecondsLeft, "psetex"),
			summary: "Stores a string for some milliseconds.", cost: "O(1)",
		},
		{
			name: "GETSET", syntax: "key value", arity: 3, flags: fastGrowth, keys: firstKey, write: getAndSet,
			summary: "Stores a string, and replies with the old one.", cost: "O(1)",
		},
		{
			name: "GETDEL", syntax: "key", arity: 2, flags: flagFast, keys: firstKey, write: getAndDelete,
			summary: "Deletes a string, and replies with it.", cost: "O(1)",
		},
		{
			name: "GETEX", syntax: "key [" + expirySyntax + " | PERSIST]", arity: -2, flags: flagFast, keys: firstKey,
			write:   getAndExpire,
			summary: "Replies with a string, and changes its expiry.", cost: "O(1)",
		},
		{
			name: "MSET", syntax: "key value [key value ...]", arity: -3, flags: flagGrows, keys: everyOtherKey,
			write:   manySetter("mset", false, resultAsOK),
			summary: "Stores up to 20,000 strings, all at once.", cost: "O(keys)",
		},
		{
			name: "MSETNX", syntax: "key value [key value ...]", arity: -3, flags: flagGrows, keys: everyOtherKey,
			write:   manySetter("msetnx", true, resultAsCount),
			summary: "Stores up to 20,000 strings if all the keys are missing.", cost: "O(keys)",
		},
		{
			name: "APPEND", syntax: "key value", arity: 3, flags: flagGrows | flagSplices, keys: firstKey, write: appendToString,
			summary: "Adds to the end of a string, and replies with its length.", cost: "O(1)",
		},
		{
			name: "SETRANGE", syntax: "key offset value", arity: 4, flags: flagGrows | flagSplices, keys: firstKey, write: setRange,
			summary: "Overwrites part of a string, and replies with its length.", cost: "O(1)",
		},
		{
			name: "INCR", syntax: "key", arity: 2, flags: fastGrowth, keys: firstKey, write: stepper(1),
			summary: "Adds 1 to an integer.", cost: "O(1)",
		},
		{
			name: "DECR", syntax: "key", arity: 2, flags: fastGrowth, keys: firstKey, write: stepper(-1),
			summary: "Takes 1 from an integer.", cost: "O(1)",
		},
		{
			name: "INCRBY", syntax: "key increment", arity: 3, flags: fastGrowth, keys: firstKey, write: stepper(1),
			summary: "Adds to an integer.", cost: "O(1)",
		},
		{
			name: "DECRBY", syntax: "key decrement", arity: 3, flags: fastGrowth, keys: firstKey, write: stepper(-1),
			summary: "Takes from an integer.", cost: "O(1)",
		},
		{
			name: "INCRBYFLOAT", syntax: "key increment", arity: 3, flags: fastGrowth, keys: firstKey, write: addFloat,
			summary: "Adds to a floating-point number.", cost: "O(1)",
		},
	})
}

func getString(c *conn, args [][]byte) error {
	return stringtype.Read(c.cache, c.db, args[1], c.now, func(t stringtype.Text) error {
		_, err := c.wholeText(t)
		return err
	})
}

func getStrings(c *conn, args [][]byte) (failure error) {
	c.array(len(args) - 1)
	err := stringtype.ReadEach(c.cache, c.db, args[1:], c.now, func(t stringtype.Text) (more bool) {
		more, failure = c.wholeText(t)
		return more && c.spill()
	})
	return cmp.Or(failure, err)
}

func stringLength(c *conn, args [][]byte) error {
	return stringtype.Read(c.cache, c.db, args[1], c.now, func(t stringtype.Text) error {
		c.integer(int64(t.Len()))
		return nil
	})
}

func getRange(c *conn, args [][]byte) error {
	start, err := parseInteger(args[2])
	if err != nil {
		return err
	}
	end, err := parseInteger(args[3])
	if err != nil {
		return err
	}
	return stringtype.Read(c.cache, c.db, args[1], c.now, func(t stringtype.Text) error {
		from, to := rangeBounds(start, end, int64(t.Len()))
		_, err := c.textRange(t, from, to)
		return err
	})
}

// rangeBounds turns GETRANGE's inclusive positions into those of a slice.
func rangeBounds(start, end, length int64) (from, to int) {
	fromStart := func(position int64) int64 {
		if position < 0 {
			return max(position+length, 0)
		}
		return position
	}
	first, last := fromStart(start), min(fromStart(end), length-1)
	if first > last || end < start && start < 0 {
		return 0, 0
	}
	return int(first), int(last + 1)
}

func setString(c *conn, args [][]byte) (_ pendingWrite, err error) {
	op := &stringtype.Set{Name: c.keyName(args[1]), Text: args[2]}
	var expiry expiryOption
	for rest := args[3:]; len(rest) > 0 && err == nil; {
		switch {
		case isWord(rest[0], "NX") && !op.OnlyExisting:
			op.OnlyNew, rest = true, rest[1:]
		case isWord(rest[0], "XX") && !op.OnlyNew:
			op.OnlyExisting, rest = true, rest[1:]
		case isWord(rest[0], "GET"):
			op.ReturnOld, rest = true, rest[1:]
		default:
			rest, err = expiry.take(rest, "KEEPTTL")
		}
	}
	if err == nil {
		op.ExpiresAt, err = expiry.time(c.now, "set")
	}
	if err != nil {
		return pendingWrite{}, err
	}
	op.KeepExpiry = expiry.timeless
	if op.ReturnOld {
		return unbounded(c.growingWrite(op, &op.Quota, resultAsText))
	}
	return c.growingWrite(op, &op.Quota, resultAsOKOrNull)
}

func setNewString(c *conn, args [][]byte) (pendingWrite, error) {
	op := &stringtype.Set{Name: c.keyName(args[1]), Text: args[2], OnlyNew: true}
	return c.growingWrite(op, &op.Quota, resultAsCount)
}

func expiringSetter(form timeForm, label string) writeHandler {
	return func(c *conn, args [][]byte) (pendingWrite, error) {
		at, err := form.parse(args[2], 1, c.now, label)
		if err != nil {
			return pendingWrite{}, err
		}
		op := &stringtype.Set{Name: c.keyName(args[1]), Text: args[3], ExpiresAt: at}
		return c.growingWrite(op, &op.Quota, resultAsOK)
	}
}

func getAndSet(c *conn, args [][]byte) (pendingWrite, error) {
	op := &stringtype.Set{Name: c.keyName(args[1]), Text: args[2], ReturnOld: true}
	return unbounded(c.growingWrite(op, &op.Quota, resultAsText))
}

func getAndDelete(c *conn, args [][]byte) (pendingWrite, error) {
	return unbounded(c.cacheWrite(&stringtype.GetAndExpire{Name: c.keyName(args[1]), At: math.MinInt64}, resultAsText))
}

func getAndExpire(c *conn, args [][]byte) (_ pendingWrite, err error) {
	var expiry expiryOption
	for rest := args[2:]; len(rest) > 0; {
		if rest, err = expiry.take(rest, "PERSIST"); err != nil {
			return pendingWrite{}, err
		}
	}
	at, badTime := expiry.time(c.now, "getex")
	op := &stringtype.GetAndExpire{Name: c.keyName(args[1]), At: at, Persist: expiry.timeless}
	// Redis objects to a bad time only once it has found a string.
	return unbounded(c.cacheWrite(op, func(c *conn, applied engine.Op) error {
		if result, _ := op.Result(); result.Text != nil && badTime != nil {
			return badTime
		}
		return resultAsText(c, applied)
	}))
}

func manySetter(label string, onlyNew bool, reply replier) writeHandler {
	return func(c *conn, args [][]byte) (pendingWrite, error) {
		if len(args)%2 == 0 {
			return pendingWrite{}, wrongArity(label)
		}
		op := &stringtype.SetMany{DB: c.db, Pairs: slices.Clone(args[1:]), OnlyNew: onlyNew}
		return c.growingWrite(op, &op.Quota, reply)
	}
}

func appendToString(c *conn, args [][]byte) (pendingWrite, error) {
	op := &stringtype.Splice{Name: c.keyName(args[1]), Text: args[2], AtEnd: true}
	return c.growingWrite(op, &op.Quota, resultAsCount)
}

func setRange(c *conn, args [][]byte) (pendingWrite, error) {
	offset, err := parseInteger(args[2])
	if err != nil {
		return pendingWrite{}, err
	}
	if offset < 0 {
		return pendingWrite{}, refusal.Error("ERR offset is out of range")
	}
	op := &stringtype.Splice{Name: c.keyName(args[1]), Text: args[3], Offset: offset}
	return c.growingWrite(op, &op.Quota, resultAsCount)
}

// stepper adds sign times the command's argument, or times 1 if it has none.
func stepper(sign int64) writeHandler {
	return func(c *conn, args [][]byte) (_ pendingWrite, err error) {
		step := int64(1)
		if len(args) > 2 {
			if step, err = parseInteger(args[2]); err != nil {
				return pendingWrite{}, err
			}
		}
		if sign < 0 && step == math.MinInt64 {
			return pendingWrite{}, refusal.Error("ERR decrement would overflow")
		}
		op := &counter.Add{Counter: counter.Counter{Name: c.keyName(args[1])}, Step: sign * step}
		return c.growingWrite(op, &op.Quota, resultAsCount)
	}
}

func addFloat(c *conn, args [][]byte) (pendingWrite, error) {
	op := &counter.AddFloat{Counter: counter.Counter{Name: c.keyName(args[1])}, Step: args[2]}
	return c.growingWrite(op, &op.Quota, resultAsText)
}
