package keycmd

import (
	"cmp"
	"math"
	"slices"

	"feedline/engine"
	"feedline/engine/keyspace/counter"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

const expirySyntax = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"

var everyOtherKey = command.KeyRange{First: 1, Last: -1, Step: 2}

func stringCommands() []command.Command {
	const fastRead, fastGrowth = keycall.ReadsKeys | command.Fast, command.Grows | command.Fast
	return command.Group("string", 0, []command.Command{{
		Name: "GET", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Preload: preloadKeys, Read: getString,
		Summary: "Replies with a string, or nil.", Cost: "O(1)",
	}, {
		Name: "MGET", Syntax: "key [key ...]", Arity: -2, Flags: fastRead, Keys: command.EveryKey, Read: getStrings,
		Summary: "Replies with each key's string, or nil.", Cost: "O(keys)",
	}, {
		Name: "STRLEN", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Read: stringLength,
		Summary: "Replies with a string's length.", Cost: "O(1)",
	}, {
		Name: "GETRANGE", Syntax: "key start end", Arity: 4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: getRange,
		Summary: "Replies with part of a string. Negative positions count from the end.", Cost: "O(bytes)",
	}, {
		Name: "SUBSTR", Syntax: "key start end", Arity: 4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: getRange,
		Summary: "Is the same as GETRANGE.", Cost: "O(bytes)",
	}, {
		Name: "LCS", Syntax: "key1 key2 [LEN] [IDX] [MINMATCHLEN min-match-len] [WITHMATCHLEN]", Arity: -3, Flags: keycall.ReadsKeys,
		Keys: command.KeyRange{First: 1, Last: 2, Step: 1}, Read: longestCommonSubsequence,
		Summary: "Finds the longest common subsequence of two strings.", Cost: "O(product of the lengths)",
	}, {
		Name: "SET", Syntax: "key value [NX | XX] [GET] [" + expirySyntax + " | KEEPTTL]", Arity: -3,
		Flags: command.Grows, Keys: command.FirstKey, Write: setString,
		Summary: "Stores a string.", Cost: "O(1)",
	}, {
		Name: "SETNX", Syntax: "key value", Arity: 3, Flags: fastGrowth, Keys: command.FirstKey, Write: setNewString,
		Summary: "Stores a string if the key is missing.", Cost: "O(1)",
	}, {
		Name: "SETEX", Syntax: "key seconds value", Arity: 4, Flags: command.Grows, Keys: command.FirstKey, Write: expiringSetter(secondsLeft),
		Summary: "Stores a string for some seconds.", Cost: "O(1)",
	}, {
		Name: "PSETEX", Syntax: "key milliseconds value", Arity: 4, Flags: command.Grows, Keys: command.FirstKey, Write: expiringSetter(millisecondsLeft),
		Summary: "Stores a string for some milliseconds.", Cost: "O(1)",
	}, {
		Name: "GETSET", Syntax: "key value", Arity: 3, Flags: fastGrowth, Keys: command.FirstKey, Write: getAndSet,
		Summary: "Stores a string, and replies with the old one.", Cost: "O(1)",
	}, {
		Name: "GETDEL", Syntax: "key", Arity: 2, Flags: command.Fast, Keys: command.FirstKey, Write: getAndDelete,
		Summary: "Deletes a string, and replies with it.", Cost: "O(1)",
	}, {
		Name: "GETEX", Syntax: "key [" + expirySyntax + " | PERSIST]", Arity: -2, Flags: command.Fast, Keys: command.FirstKey, Write: getAndExpire,
		Summary: "Replies with a string, and changes its expiry.", Cost: "O(1)",
	}, {
		Name: "MSET", Syntax: "key value [key value ...]", Arity: -3, Flags: command.Grows, Keys: everyOtherKey, Write: manySetter(false, keycall.ResultAsOK),
		Summary: "Stores up to 20,000 strings, all at once.", Cost: "O(keys)",
	}, {
		Name: "MSETNX", Syntax: "key value [key value ...]", Arity: -3, Flags: command.Grows, Keys: everyOtherKey, Write: manySetter(true, keycall.ResultAsCount),
		Summary: "Stores up to 20,000 strings if all the keys are missing.", Cost: "O(keys)",
	}, {
		Name: "APPEND", Syntax: "key value", Arity: 3, Flags: command.Grows | command.Splices, Keys: command.FirstKey, Write: appendToString,
		Summary: "Adds to the end of a string, and replies with its length.", Cost: "O(1)",
	}, {
		Name: "SETRANGE", Syntax: "key offset value", Arity: 4, Flags: command.Grows | command.Splices, Keys: command.FirstKey, Write: setRange,
		Summary: "Overwrites part of a string, and replies with its length.", Cost: "O(1)",
	}, {
		Name: "INCR", Syntax: "key", Arity: 2, Flags: fastGrowth, Keys: command.FirstKey, Write: stepper(1),
		Summary: "Adds 1 to an integer.", Cost: "O(1)",
	}, {
		Name: "DECR", Syntax: "key", Arity: 2, Flags: fastGrowth, Keys: command.FirstKey, Write: stepper(-1),
		Summary: "Takes 1 from an integer.", Cost: "O(1)",
	}, {
		Name: "INCRBY", Syntax: "key increment", Arity: 3, Flags: fastGrowth, Keys: command.FirstKey, Write: stepper(1),
		Summary: "Adds to an integer.", Cost: "O(1)",
	}, {
		Name: "DECRBY", Syntax: "key decrement", Arity: 3, Flags: fastGrowth, Keys: command.FirstKey, Write: stepper(-1),
		Summary: "Takes from an integer.", Cost: "O(1)",
	}, {
		Name: "INCRBYFLOAT", Syntax: "key increment", Arity: 3, Flags: fastGrowth, Keys: command.FirstKey, Write: addFloat,
		Summary: "Adds to a floating-point number.", Cost: "O(1)",
	}})
}

func getString(c *command.Call, args [][]byte) error {
	return stringtype.Read(c.Cache, c.DB, args[1], c.Now, func(t stringtype.Text) error {
		_, err := wholeText(c, t)
		return err
	})
}

func getStrings(c *command.Call, args [][]byte) (failure error) {
	c.Array(len(args) - 1)
	err := stringtype.ReadEach(c.Cache, c.DB, args[1:], c.Now, func(t stringtype.Text) (more bool) {
		more, failure = wholeText(c, t)
		return more && c.Spill()
	})
	return cmp.Or(failure, err)
}

func stringLength(c *command.Call, args [][]byte) error {
	return stringtype.Read(c.Cache, c.DB, args[1], c.Now, func(t stringtype.Text) error {
		c.Integer(int64(t.Len()))
		return nil
	})
}

func getRange(c *command.Call, args [][]byte) error {
	start, err := command.ParseInteger(args[2])
	if err != nil {
		return err
	}
	end, err := command.ParseInteger(args[3])
	if err != nil {
		return err
	}
	return stringtype.Read(c.Cache, c.DB, args[1], c.Now, func(t stringtype.Text) error {
		from, to := rangeBounds(start, end, int64(t.Len()))
		_, err := textRange(c, t, from, to)
		return err
	})
}

// fromStart resolves a position that counts from the end if it is negative.
func fromStart(position, length int64) int64 {
	if position < 0 {
		return max(position+length, 0)
	}
	return position
}

// rangeBounds turns GETRANGE's inclusive positions into those of a slice.
func rangeBounds(start, end, length int64) (from, to int) {
	first, last := fromStart(start, length), min(fromStart(end, length), length-1)
	if first > last || end < start && start < 0 {
		return 0, 0
	}
	return int(first), int(last + 1)
}

func setString(c *command.Call, args [][]byte) (_ command.Write, err error) {
	op := &stringtype.Set{Name: keycall.KeyName(c, args[1]), Text: args[2]}
	var expiry expiryOption
	for rest := args[3:]; len(rest) > 0 && err == nil; {
		switch {
		case command.IsWord(rest[0], "NX") && !op.OnlyExisting:
			op.OnlyNew, rest = true, rest[1:]
		case command.IsWord(rest[0], "XX") && !op.OnlyNew:
			op.OnlyExisting, rest = true, rest[1:]
		case command.IsWord(rest[0], "GET"):
			op.ReturnOld, rest = true, rest[1:]
		default:
			rest, err = expiry.take(rest, "KEEPTTL")
		}
	}
	if err == nil {
		op.ExpiresAt, err = expiry.time(c)
	}
	if err != nil {
		return command.Write{}, err
	}
	op.KeepExpiry = expiry.timeless
	if op.ReturnOld {
		return unbounded(keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsText))
	}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsOKOrNull)
}

func setNewString(c *command.Call, args [][]byte) (command.Write, error) {
	op := &stringtype.Set{Name: keycall.KeyName(c, args[1]), Text: args[2], OnlyNew: true}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
}

func expiringSetter(form timeForm) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		at, err := form.parse(args[2], 1, c)
		if err != nil {
			return command.Write{}, err
		}
		op := &stringtype.Set{Name: keycall.KeyName(c, args[1]), Text: args[3], ExpiresAt: at}
		return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsOK)
	}
}

func getAndSet(c *command.Call, args [][]byte) (command.Write, error) {
	op := &stringtype.Set{Name: keycall.KeyName(c, args[1]), Text: args[2], ReturnOld: true}
	return unbounded(keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsText))
}

func getAndDelete(c *command.Call, args [][]byte) (command.Write, error) {
	return unbounded(keycall.Write(c, &stringtype.GetAndExpire{Name: keycall.KeyName(c, args[1]), At: math.MinInt64}, keycall.ResultAsText))
}

func getAndExpire(c *command.Call, args [][]byte) (_ command.Write, err error) {
	var expiry expiryOption
	for rest := args[2:]; len(rest) > 0; {
		if rest, err = expiry.take(rest, "PERSIST"); err != nil {
			return command.Write{}, err
		}
	}
	at, badTime := expiry.time(c)
	op := &stringtype.GetAndExpire{Name: keycall.KeyName(c, args[1]), At: at, Persist: expiry.timeless}
	// Redis objects to a bad time only once it has found a string.
	return unbounded(keycall.Write(c, op, func(c *command.Call, applied engine.Op) error {
		if result, _ := op.Result(); result.Text != nil && badTime != nil {
			return badTime
		}
		return keycall.ResultAsText(c, applied)
	}))
}

func manySetter(onlyNew bool, reply command.Replier) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		if len(args)%2 == 0 {
			return command.Write{}, c.Command.WrongArity()
		}
		op := &stringtype.SetMany{DB: c.DB, Pairs: slices.Clone(args[1:]), OnlyNew: onlyNew}
		return keycall.GrowingWrite(c, op, &op.Quota, reply)
	}
}

func appendToString(c *command.Call, args [][]byte) (command.Write, error) {
	op := &stringtype.Splice{Name: keycall.KeyName(c, args[1]), Text: args[2], AtEnd: true}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
}

func setRange(c *command.Call, args [][]byte) (command.Write, error) {
	offset, err := command.ParseInteger(args[2])
	if err != nil {
		return command.Write{}, err
	}
	if offset < 0 {
		return command.Write{}, refusal.Error("ERR offset is out of range")
	}
	op := &stringtype.Splice{Name: keycall.KeyName(c, args[1]), Text: args[3], Offset: offset}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
}

// stepper adds sign times the command's argument, or times 1 if it has none.
func stepper(sign int64) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (_ command.Write, err error) {
		step := int64(1)
		if len(args) > 2 {
			if step, err = command.ParseInteger(args[2]); err != nil {
				return command.Write{}, err
			}
		}
		if sign < 0 && step == math.MinInt64 {
			return command.Write{}, refusal.Error("ERR decrement would overflow")
		}
		op := &counter.Add{Counter: counter.Counter{Name: keycall.KeyName(c, args[1])}, Step: sign * step}
		return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
	}
}

func addFloat(c *command.Call, args [][]byte) (command.Write, error) {
	op := &counter.AddFloat{Counter: counter.Counter{Name: keycall.KeyName(c, args[1])}, Step: args[2]}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsText)
}

// preloadKeys fetches the memory of a pipeline's next keys together.
func preloadKeys(c *command.Call, keys [][]byte) { c.Engine.Cache.Preload(c.DB, keys) }
