package keycmd

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyops"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

const errNoDatabase = refusal.Error("ERR DB index is out of range")

// objectCommands work on a key of any type, or on whole databases.
func objectCommands() []command.Command {
	subject := command.KeyRange{First: 2, Last: 2, Step: 1}
	return command.Group("generic", 0, []command.Command{{
		Name: "COPY", Syntax: "source destination [DB destination-db] [REPLACE]", Arity: -3, Flags: command.Grows,
		Keys: command.KeyRange{First: 1, Last: 2, Step: 1}, Write: copyKey,
		Summary: "Copies a value and its expiry. The value is at most as large as a write.", Cost: "O(size)",
	}, {
		Name: "MOVE", Syntax: "key db", Arity: 3, Flags: command.Fast, Keys: command.FirstKey, Write: moveKey,
		Summary: "Moves a key to a database that lacks it. The value is at most as large as a write.", Cost: "O(size)",
	}, {
		Name: "SWAPDB", Syntax: "index1 index2", Arity: 3, Flags: command.Fast, Write: swapDatabases,
		Summary: "Exchanges the keys of two databases.", Cost: "O(1)",
	}, {
		Name: "RANDOMKEY", Arity: 1, Flags: keycall.ReadsKeys, Read: randomKey,
		Summary: "Replies with a random key, or nil.", Cost: "O(1)",
	}, {
		Name: "OBJECT ENCODING", Syntax: "key", Arity: 3, Flags: keycall.ReadsKeys, Keys: subject,
		Read:    inspector(func(c *command.Call, _ []byte, v keyspace.Value) { c.BulkString(c.Cache.Encoding(v)) }),
		Summary: "Replies with the nearest of Redis's names for how a value is held.", Cost: "O(1)",
	}, {
		Name: "OBJECT REFCOUNT", Syntax: "key", Arity: 3, Flags: keycall.ReadsKeys, Keys: subject,
		Read:    inspector(func(c *command.Call, _ []byte, _ keyspace.Value) { c.Integer(1) }),
		Summary: "Replies 1, since keys share no values, or nil.", Cost: "O(1)",
	}, {
		Name: "MEMORY USAGE", Syntax: "key [SAMPLES count]", Arity: -3, Flags: keycall.ReadsKeys, Keys: subject, Read: memoryUsage,
		Summary: "Replies with the bytes that a key counts against the cache size, or nil.", Cost: "O(1)",
	}})
}

// largestWrite bounds a value that an operation makes from others.
func largestWrite(c *command.Call) int64 {
	if c.Script != nil { // nodes can learn of a new limit at different points of the log
		return command.MinWriteLimitBytes
	}
	return c.WriteBytes()
}

func parseDatabase(arg []byte) (int, error) {
	n, err := command.ParseInteger(arg)
	switch {
	case err != nil:
	case n < math.MinInt32 || n > math.MaxInt32:
		err = refusal.Errorf("ERR value is out of range, value must between %d and %d", math.MinInt32, math.MaxInt32)
	case n < 0 || n >= keyspace.Databases:
		err = errNoDatabase
	}
	return int(n), err
}

func copyKey(c *command.Call, args [][]byte) (_ command.Write, err error) {
	op := &keyops.Copy{From: keycall.KeyName(c, args[1]), To: keycall.KeyName(c, args[2]), MaxBytes: largestWrite(c)}
	for rest := args[3:]; len(rest) > 0 && err == nil; rest = rest[1:] {
		switch {
		case command.IsWord(rest[0], "REPLACE"):
			op.Replace = true
		case command.IsWord(rest[0], "DB") && len(rest) > 1:
			rest = rest[1:]
			op.To.DB, err = parseDatabase(rest[0])
		default:
			err = command.ErrSyntax
		}
	}
	if err != nil {
		return command.Write{}, err
	}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
}

func moveKey(c *command.Call, args [][]byte) (command.Write, error) {
	db, err := parseDatabase(args[2])
	if err != nil {
		return command.Write{}, err
	}
	op := &keyops.Copy{From: keycall.KeyName(c, args[1]), To: keyspace.Name{DB: db, Key: args[1]}, Move: true, MaxBytes: largestWrite(c)}
	return keycall.Write(c, op, keycall.ResultAsCount)
}

func swapDatabases(c *command.Call, args [][]byte) (command.Write, error) {
	first, firstErr := parseDatabase(args[1])
	second, secondErr := parseDatabase(args[2])
	switch {
	case firstErr != nil && !errors.Is(firstErr, errNoDatabase):
		return command.Write{}, refusal.Error("ERR invalid first DB index")
	case secondErr != nil && !errors.Is(secondErr, errNoDatabase):
		return command.Write{}, refusal.Error("ERR invalid second DB index")
	case firstErr != nil || secondErr != nil:
		return command.Write{}, errNoDatabase
	}
	return keycall.Write(c, &keyspace.Swap{First: first, Second: second}, keycall.ResultAsOK)
}

// inspector describes the key after a subcommand, or replies nil. That is no use of the key.
func inspector(describe func(c *command.Call, key []byte, v keyspace.Value)) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		value, err := c.Cache.Peeking().Get(c.DB, args[2], c.Now)
		if value == nil {
			c.Null()
		} else {
			describe(c, args[2], value)
		}
		return err
	}
}

// memoryUsage is exact, so it only checks SAMPLES.
func memoryUsage(c *command.Call, args [][]byte) error {
	for option := range slices.Chunk(args[3:], 2) {
		if len(option) < 2 || !command.IsWord(option[0], "SAMPLES") {
			return command.ErrSyntax
		}
		if samples, err := command.ParseInteger(option[1]); err != nil || samples < 0 {
			return cmp.Or(err, error(command.ErrSyntax))
		}
	}
	return inspector(func(c *command.Call, key []byte, v keyspace.Value) { c.Integer(int64(v.Size(key))) })(c, args)
}
