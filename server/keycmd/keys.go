package keycmd

import (
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyops"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

func keyCommands() []command.Command {
	const fastRead, conditions = keycall.ReadsKeys | command.Fast, " [NX | XX | GT | LT]"
	twoKeys := command.KeyRange{First: 1, Last: 2, Step: 1}
	return command.Group("generic", 0, []command.Command{{
		Name: "DEL", Syntax: "key [key ...]", Arity: -2, Keys: command.EveryKey, Write: deleteKeys,
		Summary: "Deletes up to 20,000 keys, and replies with how many there were.", Cost: "O(keys)",
	}, {
		Name: "UNLINK", Syntax: "key [key ...]", Arity: -2, Flags: command.Fast, Keys: command.EveryKey, Write: deleteKeys,
		Summary: "Is the same as DEL.", Cost: "O(keys)",
	}, {
		Name: "EXISTS", Syntax: "key [key ...]", Arity: -2, Flags: fastRead, Keys: command.EveryKey, Read: func(c *command.Call, args [][]byte) error { return countKeys(c, c.Cache.Peeking(), args[1:]) },
		Summary: "Counts the keys that are there.", Cost: "O(keys)",
	}, {
		Name: "TOUCH", Syntax: "key [key ...]", Arity: -2, Flags: fastRead, Keys: command.EveryKey, Read: func(c *command.Call, args [][]byte) error { return countKeys(c, c.Cache, args[1:]) },
		Summary: "Counts the keys that are there, and marks them as used.", Cost: "O(keys)",
	}, {
		Name: "TYPE", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Read: keyType,
		Summary: "Replies `string`, `hash` or `none`.", Cost: "O(1)",
	}, {
		Name: "RENAME", Syntax: "key newkey", Arity: 3, Keys: twoKeys, Write: renamer(false, keycall.ResultAsOK),
		Summary: "Moves a value and its expiry to another key.", Cost: "O(1)",
	}, {
		Name: "RENAMENX", Syntax: "key newkey", Arity: 3, Keys: twoKeys, Write: renamer(true, keycall.ResultAsCount),
		Summary: "Renames a key if the new one is missing.", Cost: "O(1)",
	}, {
		Name: "EXPIRE", Syntax: "key seconds" + conditions, Arity: -3, Flags: command.Fast, Keys: command.FirstKey, Write: expirer(secondsLeft),
		Summary: "Has a key expire after some seconds.", Cost: "O(1)",
	}, {
		Name: "PEXPIRE", Syntax: "key milliseconds" + conditions, Arity: -3, Flags: command.Fast, Keys: command.FirstKey, Write: expirer(millisecondsLeft),
		Summary: "Has a key expire after some milliseconds.", Cost: "O(1)",
	}, {
		Name: "EXPIREAT", Syntax: "key unix-time-seconds" + conditions, Arity: -3, Flags: command.Fast, Keys: command.FirstKey, Write: expirer(unixSeconds),
		Summary: "Has a key expire at a Unix time in seconds.", Cost: "O(1)",
	}, {
		Name: "PEXPIREAT", Syntax: "key unix-time-milliseconds" + conditions, Arity: -3, Flags: command.Fast, Keys: command.FirstKey, Write: expirer(unixMilliseconds),
		Summary: "Has a key expire at a Unix time in milliseconds.", Cost: "O(1)",
	}, {
		Name: "PERSIST", Syntax: "key", Arity: 2, Flags: command.Fast, Keys: command.FirstKey, Write: persistKey,
		Summary: "Removes a key's expiry.", Cost: "O(1)",
	}, {
		Name: "TTL", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Read: expiryReader(secondsLeft),
		Summary: "Replies with the seconds left, -1 for no expiry, or -2 for no key.", Cost: "O(1)",
	}, {
		Name: "PTTL", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Read: expiryReader(millisecondsLeft),
		Summary: "Is TTL in milliseconds.", Cost: "O(1)",
	}, {
		Name: "EXPIRETIME", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Read: expiryReader(unixSeconds),
		Summary: "Is TTL as a Unix time in seconds.", Cost: "O(1)",
	}, {
		Name: "PEXPIRETIME", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Read: expiryReader(unixMilliseconds),
		Summary: "Is TTL as a Unix time in milliseconds.", Cost: "O(1)",
	}, {
		Name: "SCAN", Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Arity: -2, Flags: keycall.ReadsKeys, Read: scanKeys,
		Summary: "Lists the database's keys, a page at a time.", Cost: "O(count)",
	}, {
		Name: "KEYS", Syntax: "pattern", Arity: 2, Flags: keycall.ReadsKeys, Read: listKeys,
		Summary: "Lists the database's keys that match. It keeps no other client waiting.", Cost: "O(all keys)",
	}, {
		Name: "DBSIZE", Arity: 1, Flags: fastRead, Read: databaseSize,
		Summary: "Counts the database's keys.", Cost: "O(1)",
	}, {
		Name: "FLUSHDB", Syntax: "[ASYNC | SYNC]", Arity: -1, Write: flusher(false),
		Summary: "Deletes the database's keys. Feeds stay.", Cost: "O(1)",
	}, {
		Name: "FLUSHALL", Syntax: "[ASYNC | SYNC]", Arity: -1, Write: flusher(true),
		Summary: "Deletes the keys of every database. Feeds stay.", Cost: "O(1)",
	}})
}

func deleteKeys(c *command.Call, args [][]byte) (command.Write, error) {
	return keycall.Write(c, &keyops.Delete{DB: c.DB, Keys: slices.Clone(args[1:])}, keycall.ResultAsCount)
}

func countKeys(c *command.Call, reader keyspace.Reader, keys [][]byte) error {
	count, err := reader.Count(c.DB, keys, c.Now)
	c.Integer(count)
	return err
}

func keyType(c *command.Call, args [][]byte) error {
	value, err := c.Cache.Peeking().Get(c.DB, args[1], c.Now)
	c.Status(c.Cache.TypeName(value))
	return err
}

func renamer(onlyNew bool, reply command.Replier) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		return keycall.Write(c, &keyops.Rename{From: keycall.KeyName(c, args[1]), To: args[2], OnlyNew: onlyNew}, reply)
	}
}

func expirer(form timeForm) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		op := &keyops.Expire{Name: keycall.KeyName(c, args[1])}
		err := parseExpireConditions(op, args[3:])
		if err == nil {
			op.At, err = form.parse(args[2], math.MinInt64, c)
		}
		if err != nil {
			return command.Write{}, err
		}
		return keycall.Write(c, op, keycall.ResultAsCount)
	}
}

func parseExpireConditions(op *keyops.Expire, words [][]byte) error {
	for _, word := range words {
		switch {
		case command.IsWord(word, "NX"):
			op.IfNone = true
		case command.IsWord(word, "XX"):
			op.IfAny = true
		case command.IsWord(word, "GT"):
			op.IfLater = true
		case command.IsWord(word, "LT"):
			op.IfEarlier = true
		default:
			return refusal.Errorf("ERR Unsupported option %s", command.Excerpt(word))
		}
	}
	switch {
	case op.IfNone && (op.IfAny || op.IfLater || op.IfEarlier):
		return refusal.Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	case op.IfLater && op.IfEarlier:
		return refusal.Error("ERR GT and LT options at the same time are not compatible")
	}
	return nil
}

func persistKey(c *command.Call, args [][]byte) (command.Write, error) {
	return keycall.Write(c, &keyops.Persist{Name: keycall.KeyName(c, args[1])}, keycall.ResultAsCount)
}

func expiryReader(form timeForm) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		value, err := c.Cache.Peeking().Get(c.DB, args[1], c.Now)
		switch {
		case value == nil:
			c.Integer(-2)
		case value.ExpiresAt() == 0:
			c.Integer(-1)
		default:
			c.Integer(form.format(value.ExpiresAt(), c.Now))
		}
		return err
	}
}

func databaseSize(c *command.Call, _ [][]byte) error {
	own, err := scanShare(c)
	if err != nil {
		return err
	}
	keys, err := c.Cache.Size(c.DB)
	c.Integer(own.count(keys))
	return err
}

func flusher(all bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		if len(args) > 2 || len(args) == 2 && !command.IsWord(args[1], "ASYNC") && !command.IsWord(args[1], "SYNC") {
			return command.Write{}, command.ErrSyntax
		}
		return keycall.Write(c, &keyspace.Flush{DB: c.DB, All: all}, keycall.ResultAsOK)
	}
}
