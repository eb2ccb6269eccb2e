package server

import (
	"bytes"
	"cmp"

	"feedline/engine"
	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

const (
	// maxQueuedBytes bounds a transaction's commands and watches together, as for one request.
	maxQueuedBytes = maxRequestBytes
	// queuedPerWriteByte lowers that under a small maxmemory, since running a command takes about three times its charge.
	queuedPerWriteByte = 4
	// Queued things are charged for their bookkeeping too, which bounds how many one commit has.
	queuedCommandBytes  = 256
	queuedArgumentBytes = 24
	// queuedSpliceBytes is for a command with flagSplices.
	queuedSpliceBytes = 16 << 10
)

const errNotInTransaction = refusal.Error("ERR Command not allowed inside a transaction")

func init() {
	const control = flagFast | flagNeverQueued
	register("transactions", []command{
		{
			name: "MULTI", arity: 1, flags: control, read: beginTransaction,
			summary: "Queues the commands that follow, feed commands too, until EXEC.", cost: "O(1)",
		},
		{
			name: "EXEC", arity: 1, flags: flagNeverQueued, read: runTransaction,
			summary: "Runs the queued commands as one commit, or replies nil if a watched key has changed. Its writes may do 20,000 units of work.",
			cost:    "that of the commands",
		},
		{
			name: "DISCARD", arity: 1, flags: control, read: discardTransaction,
			summary: "Drops the queued commands and the watches.", cost: "O(1)",
		},
		{
			name: "WATCH", syntax: "key [key ...]", arity: -2, flags: control | flagData, keys: everyKey, read: watchKeys,
			summary: "Makes the next EXEC depend on up to 20,000 cache keys staying as they are.", cost: "O(keys)",
		},
		{
			name: "UNWATCH", arity: 1, flags: flagFast, read: unwatchKeys,
			summary: "Drops the watches.", cost: "O(1)",
		},
	})
}

// transaction is what a connection has watched and queued.
type transaction struct {
	open    bool
	spoiled bool // a command was refused, so EXEC will be
	queue   []queued
	watches []keyspace.Watch
	watched map[watchedKey]bool
	bytes   int // charged to the buffer budget
	written int // by writeSize
}

type queued struct {
	cmd  *command
	args [][]byte
}

type watchedKey struct {
	db  int
	key string
}

// endTransaction returns the connection to having none, and returns the one that it had.
func (c *conn) endTransaction() transaction {
	t := c.transaction
	c.transaction = transaction{}
	c.hold(-t.bytes)
	return t
}

func (c *conn) chargeTransaction(size int) error {
	if limit := min(maxQueuedBytes, queuedPerWriteByte*c.server.writeBytes()); int64(c.transaction.bytes+size) > limit {
		return refusal.Errorf("ERR a transaction's commands and watches may take at most %d bytes", limit)
	}
	c.transaction.bytes += size
	c.hold(size)
	return nil
}

func beginTransaction(c *conn, _ [][]byte) error {
	if c.transaction.open {
		return refusal.Error("ERR MULTI calls can not be nested")
	}
	c.transaction.open = true
	c.ok()
	return nil
}

func discardTransaction(c *conn, _ [][]byte) error {
	if !c.transaction.open {
		return refusal.Error("ERR DISCARD without MULTI")
	}
	c.endTransaction()
	c.ok()
	return nil
}

func watchKeys(c *conn, args [][]byte) error {
	t := &c.transaction
	if t.open {
		return refusal.Error("ERR WATCH inside MULTI is not allowed")
	}
	if t.watched == nil {
		t.watched = map[watchedKey]bool{}
	}
	for _, key := range args[1:] {
		if t.watched[watchedKey{c.db, string(key)}] {
			continue
		}
		if len(t.watches) == engine.MaxWork {
			return errTooManyWatches
		}
		watch, err := c.server.engine.Cache.Watch(c.keyName(bytes.Clone(key)), c.now)
		if err == nil {
			err = c.chargeTransaction(queuedCommandBytes + 2*len(key))
		}
		if err != nil {
			return err
		}
		t.watches, t.watched[watchedKey{c.db, string(key)}] = append(t.watches, watch), true
	}
	c.ok()
	return nil
}

func unwatchKeys(c *conn, _ [][]byte) error {
	c.endTransaction()
	c.ok()
	return nil
}

// enqueue copies a command into the open transaction.
func (c *conn) enqueue(cmd *command, args [][]byte) {
	size := queuedCommandBytes
	for _, arg := range args {
		size += queuedArgumentBytes + len(arg)
	}
	if cmd.flags&flagSplices != 0 {
		size += queuedSpliceBytes
	}
	written := c.transaction.written + writeSize(cmd, args)
	err := c.admitQueued(cmd)
	if err == nil {
		err = cmp.Or(c.chargeTransaction(size), c.server.checkWriteSize(written))
	}
	if err != nil {
		c.reject(cmd, err)
		return
	}
	c.transaction.written = written
	copied := make([][]byte, len(args))
	for i, arg := range args {
		copied[i] = bytes.Clone(arg)
	}
	c.transaction.queue = append(c.transaction.queue, queued{cmd, copied})
	c.status("QUEUED")
}

func (c *conn) admitQueued(cmd *command) error {
	switch keys := c.server.engine.Cache; {
	case cmd.flags&flagNoTransaction != 0:
		return errNotInTransaction
	case cmd.flags&flagGrows != 0 && keys.Quota().Strict && keys.Full():
		return keyspace.ErrFull
	}
	return nil
}

// reject answers a request that will not run, which dooms an open transaction. cmd may be nil.
func (c *conn) reject(cmd *command, err error) {
	if cmd != nil && cmd.label == "exec" {
		c.endTransaction()
		err = execAborted(err)
	}
	c.transaction.spoiled = c.transaction.open
	c.refuse(err)
}

func execAborted(cause error) error {
	return refusal.Errorf("EXECABORT Transaction discarded because of: %s", bytes.TrimPrefix([]byte(cause.Error()), []byte("ERR ")))
}
