package command

import (
	"bytes"
	"cmp"

	"feedline/engine"
	"feedline/engine/keyspace"
	"feedline/engine/refusal"
	"feedline/server/resp"
)

const (
	// Queued things are charged for their bookkeeping too, which bounds how many one commit has.
	queuedCommandBytes = 256
	// queuedSpliceBytes is for a command with Splices.
	queuedSpliceBytes = 16 << 10
)

const errNotInTransaction = refusal.Error("ERR Command not allowed inside a transaction")

// Transactions returns MULTI, EXEC and the commands that go with them.
func Transactions() []Command {
	const control = Fast | NeverQueued
	return Group("transactions", NeedsClient, []Command{{
		Name: "MULTI", Arity: 1, Flags: control, Read: beginTransaction,
		Summary: "Queues the commands that follow, feed commands too, until EXEC.", Cost: "O(1)",
	}, {
		Name: "EXEC", Arity: 1, Flags: NeverQueued | endsTransaction, Read: runTransaction,
		Summary: "Runs the queued commands as one commit, or replies nil if a watched key has changed. Its writes may do 20,000 units of work.",
		Cost:    "that of the commands",
	}, {
		Name: "DISCARD", Arity: 1, Flags: control, Read: discardTransaction,
		Summary: "Drops the queued commands and the watches.", Cost: "O(1)",
	}, {
		Name: "WATCH", Syntax: "key [key ...]", Arity: -2, Flags: control | ReadsData, Keys: EveryKey, Read: watchKeys,
		Summary: "Makes the next EXEC depend on up to 20,000 cache keys staying as they are.", Cost: "O(keys)",
	}, {
		Name: "UNWATCH", Arity: 1, Flags: Fast, Read: unwatchKeys,
		Summary: "Drops the watches.", Cost: "O(1)",
	}})
}

// transaction is what a connection has watched and queued.
type transaction struct {
	open    bool
	doomed  bool // a command was refused, so EXEC will be
	queue   []queued
	watches []keyspace.Watch
	watched map[watchedKey]bool
	bytes   int // charged to the buffer budget
	written int // by writeSize
}

type queued struct {
	cmd  *Command
	args [][]byte
}

type watchedKey struct {
	db  int
	key string
}

// InMulti reports whether commands are being queued.
func (c *Call) InMulti() bool { return c.transaction.open }

// EndTransaction drops what has been queued and watched.
func (c *Call) EndTransaction() {
	c.Client.Hold(-c.transaction.bytes)
	c.transaction = transaction{}
}

func (c *Call) chargeTransaction(size int) error {
	if limit := c.HeldBytesLimit(); int64(c.transaction.bytes+size) > limit {
		return refusal.Errorf("ERR a transaction's commands and watches may take at most %d bytes", limit)
	}
	c.transaction.bytes += size
	c.Client.Hold(size)
	return nil
}

func beginTransaction(c *Call, _ [][]byte) error {
	if c.transaction.open {
		return refusal.Error("ERR MULTI calls can not be nested")
	}
	c.transaction.open = true
	c.OK()
	return nil
}

func discardTransaction(c *Call, _ [][]byte) error {
	if !c.transaction.open {
		return refusal.Error("ERR DISCARD without MULTI")
	}
	c.EndTransaction()
	c.OK()
	return nil
}

func watchKeys(c *Call, args [][]byte) error {
	t := &c.transaction
	if t.open {
		return refusal.Error("ERR WATCH inside MULTI is not allowed")
	}
	if t.watched == nil {
		t.watched = map[watchedKey]bool{}
	}
	for _, key := range args[1:] {
		if t.watched[watchedKey{c.DB, string(key)}] {
			continue
		}
		if len(t.watches) == engine.MaxWork {
			return refusal.Errorf("ERR a connection may watch at most %d keys", engine.MaxWork)
		}
		watch, err := c.Engine.Cache.Watch(keyspace.Name{DB: c.DB, Key: bytes.Clone(key)}, c.Now)
		if err == nil {
			err = c.chargeTransaction(queuedCommandBytes + 2*len(key))
		}
		if err != nil {
			return err
		}
		t.watches, t.watched[watchedKey{c.DB, string(key)}] = append(t.watches, watch), true
	}
	c.OK()
	return nil
}

func unwatchKeys(c *Call, _ [][]byte) error {
	c.EndTransaction()
	c.OK()
	return nil
}

// Enqueue copies a command into the open transaction, and replies QUEUED.
func (c *Call) Enqueue(cmd *Command, args [][]byte) error {
	size := queuedCommandBytes
	for _, arg := range args {
		size += ArgumentBytes + len(arg)
	}
	if cmd.Has(Splices) {
		size += queuedSpliceBytes
	}
	written := c.transaction.written + writeSize(cmd, args)
	err := c.admitQueued(cmd)
	if err == nil {
		err = cmp.Or(c.chargeTransaction(size), c.CheckWriteSize(written))
	}
	if err != nil {
		return err
	}
	c.transaction.written = written
	c.transaction.queue = append(c.transaction.queue, queued{cmd, resp.CloneArgs(args)})
	c.Status("QUEUED")
	return nil
}

func (c *Call) admitQueued(cmd *Command) error {
	switch keys := c.Engine.Cache; {
	case cmd.Has(NoTransaction):
		return errNotInTransaction
	case cmd.Has(Grows) && keys.Quota().Strict && keys.Full():
		return keyspace.ErrFull
	}
	return nil
}

// Rejected dooms an open transaction for a request that will not run, and returns the error to answer with. cmd may be nil.
func (c *Call) Rejected(cmd *Command, err error) error {
	if cmd != nil && cmd.Has(endsTransaction) {
		c.EndTransaction()
		err = execAborted(err)
	}
	c.transaction.doomed = c.transaction.open
	return err
}

func execAborted(cause error) error {
	return refusal.Errorf("EXECABORT Transaction discarded because of: %s", bytes.TrimPrefix([]byte(cause.Error()), []byte("ERR ")))
}
