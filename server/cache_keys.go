package server

import (
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

func init() {
	const fastRead, conditions = readsKeys | flagFast, " [NX | XX | GT | LT]"
	twoKeys := keyRange{1, 2, 1}
	register("generic", []command{
		{
			name: "DEL", syntax: "key [key ...]", arity: -2, keys: everyKey, write: deleteKeys,
			summary: "Deletes up to 20,000 keys, and replies with how many there were.", cost: "O(keys)",
		},
		{
			name: "UNLINK", syntax: "key [key ...]", arity: -2, flags: flagFast, keys: everyKey, write: deleteKeys,
			summary: "Is the same as DEL.", cost: "O(keys)",
		},
		{
			name: "EXISTS", syntax: "key [key ...]", arity: -2, flags: fastRead, keys: everyKey,
			read:    func(c *conn, args [][]byte) error { return c.countKeys(c.cache.Peeking(), args[1:]) },
			summary: "Counts the keys that are there.", cost: "O(keys)",
		},
		{
			name: "TOUCH", syntax: "key [key ...]", arity: -2, flags: fastRead, keys: everyKey,
			read:    func(c *conn, args [][]byte) error { return c.countKeys(c.cache, args[1:]) },
			summary: "Counts the keys that are there, and marks them as used.", cost: "O(keys)",
		},
		{
			name: "TYPE", syntax: "key", arity: 2, flags: fastRead, keys: firstKey, read: keyType,
			summary: "Replies `string`, `hash` or `none`.", cost: "O(1)",
		},
		{
			name: "RENAME", syntax: "key newkey", arity: 3, keys: twoKeys, write: renamer(false, resultAsOK),
			summary: "Moves a value and its expiry to another key.", cost: "O(1)",
		},
		{
			name: "RENAMENX", syntax: "key newkey", arity: 3, keys: twoKeys, write: renamer(true, resultAsCount),
			summary: "Renames a key if the new one is missing.", cost: "O(1)",
		},
		{
			name: "EXPIRE", syntax: "key seconds" + conditions, arity: -3, flags: flagFast, keys: firstKey,
			write:   expirer(secondsLeft, "expire"),
			summary: "Has a key expire after some seconds.", cost: "O(1)",
		},
		{
			name: "PEXPIRE", syntax: "key milliseconds" + conditions, arity: -3, flags: flagFast, keys: firstKey,
			write:   expirer(millisecondsLeft, "pexpire"),
			summary: "Has a key expire after some milliseconds.", cost: "O(1)",
		},
		{
			name: "EXPIREAT", syntax: "key unix-time-seconds" + conditions, arity: -3, flags: flagFast, keys: firstKey,
			write:   expirer(unixSeconds, "expireat"),
			summary: "Has a key expire at a Unix time in seconds.", cost: "O(1)",
		},
		{
			name: "PEXPIREAT", syntax: "key unix-time-milliseconds" + conditions, arity: -3, flags: flagFast, keys: firstKey,
			write:   expirer(unixMilliseconds, "pexpireat"),
			summary: "Has a key expire at a Unix time in milliseconds.", cost: "O(1)",
		},
		{
			name: "PERSIST", syntax: "key", arity: 2, flags: flagFast, keys: firstKey, write: persistKey,
			summary: "Removes a key's expiry.", cost: "O(1)",
		},
		{
			name: "TTL", syntax: "key", arity: 2, flags: fastRead, keys: firstKey, read: expiryReader(secondsLeft),
			summary: "Replies with the seconds left, -1 for no expiry, or -2 for no key.", cost: "O(1)",
		},
		{
			name: "PTTL", syntax: "key", arity: 2, flags: fastRead, keys: firstKey, read: expiryReader(millisecondsLeft),
			summary: "Is TTL in milliseconds.", cost: "O(1)",
		},
		{
			name: "EXPIRETIME", syntax: "key", arity: 2, flags: fastRead, keys: firstKey, read: expiryReader(unixSeconds),
			summary: "Is TTL as a Unix time in seconds.", cost: "O(1)",
		},
		{
			name: "PEXPIRETIME", syntax: "key", arity: 2, flags: fastRead, keys: firstKey, read: expiryReader(unixMilliseconds),
			summary: "Is TTL as a Unix time in milliseconds.", cost: "O(1)",
		},
		{
			name: "SCAN", syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", arity: -2, flags: readsKeys, read: scanKeys,
			summary: "Lists the database's keys, a page at a time.", cost: "O(count)",
		},
		{
			name: "KEYS", syntax: "pattern", arity: 2, flags: readsKeys, read: listKeys,
			summary: "Lists the database's keys that match. It keeps no other client waiting.", cost: "O(all keys)",
		},
		{
			name: "DBSIZE", arity: 1, flags: fastRead, read: databaseSize,
			summary: "Counts the database's keys.", cost: "O(1)",
		},
		{
			name: "FLUSHDB", syntax: "[ASYNC | SYNC]", arity: -1, write: flusher(false),
			summary: "Deletes the database's keys. Feeds stay.", cost: "O(1)",
		},
		{
			name: "FLUSHALL", syntax: "[ASYNC | SYNC]", arity: -1, write: flusher(true),
			summary: "Deletes the keys of every database. Feeds stay.", cost: "O(1)",
		},
	})
}

func deleteKeys(c *conn, args [][]byte) (pendingWrite, error) {
	return c.cacheWrite(&keyspace.Delete{DB: c.db, Keys: slices.Clone(args[1:])}, resultAsCount)
}

func (c *conn) countKeys(reader keyspace.Reader, keys [][]byte) error {
	count, err := reader.Count(c.db, keys, c.now)
	c.integer(count)
	return err
}

func keyType(c *conn, args [][]byte) error {
	value, err := c.cache.Peeking().Get(c.db, args[1], c.now)
	c.status(c.cache.TypeName(value))
	return err
}

func renamer(onlyNew bool, reply replier) writeHandler {
	return func(c *conn, args [][]byte) (pendingWrite, error) {
		return c.cacheWrite(&keyspace.Rename{From: c.keyName(args[1]), To: args[2], OnlyNew: onlyNew}, reply)
	}
}

func expirer(form timeForm, label string) writeHandler {
	return func(c *conn, args [][]byte) (pendingWrite, error) {
		op := &keyspace.Expire{Name: c.keyName(args[1])}
		err := parseExpireConditions(op, args[3:])
		if err == nil {
			op.At, err = form.parse(args[2], math.MinInt64, c.now, label)
		}
		if err != nil {
			return pendingWrite{}, err
		}
		return c.cacheWrite(op, resultAsCount)
	}
}

func parseExpireConditions(op *keyspace.Expire, words [][]byte) error {
	for _, word := range words {
		switch {
		case isWord(word, "NX"):
			op.IfNone = true
		case isWord(word, "XX"):
			op.IfAny = true
		case isWord(word, "GT"):
			op.IfLater = true
		case isWord(word, "LT"):
			op.IfEarlier = true
		default:
			return refusal.Errorf("ERR Unsupported option %s", excerpt(word))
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

func persistKey(c *conn, args [][]byte) (pendingWrite, error) {
	return c.cacheWrite(&keyspace.Persist{Name: c.keyName(args[1])}, resultAsCount)
}

func expiryReader(form timeForm) readHandler {
	return func(c *conn, args [][]byte) error {
		value, err := c.cache.Peeking().Get(c.db, args[1], c.now)
		switch {
		case value == nil:
			c.integer(-2)
		case value.ExpiresAt() == 0:
			c.integer(-1)
		default:
			c.integer(form.format(value.ExpiresAt(), c.now))
		}
		return err
	}
}

func databaseSize(c *conn, _ [][]byte) error {
	keys, err := c.cache.Size(c.db)
	c.integer(keys)
	return err
}

func flusher(all bool) writeHandler {
	return func(c *conn, args [][]byte) (pendingWrite, error) {
		if len(args) > 2 || len(args) == 2 && !isWord(args[1], "ASYNC") && !isWord(args[1], "SYNC") {
			return pendingWrite{}, errSyntax
		}
		return c.cacheWrite(&keyspace.Flush{DB: c.db, All: all}, resultAsOK)
	}
}
