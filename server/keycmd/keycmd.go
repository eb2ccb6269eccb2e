// Package keycmd has the handlers of Redis's commands on cache keys, a file for each type.
//
// Replies and error texts are Redis's. A handler keeps no state, takes no lock and needs no
// connection. It reads only through the call's Cache, so it sees a transaction's earlier writes.
package keycmd

import (
	"slices"

	"feedline/engine"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/stringtype"
	"feedline/server/command"
)

// Commands returns the commands on cache keys.
func Commands() []command.Command {
	return slices.Concat(stringCommands(), bitCommands(), hyperLogLogCommands(), hashCommands(), fieldExpiryCommands(), objectCommands(),
		listCommands(), setCommands(), sortedSetCommands(), streamCommands(), sortCommands(), keyCommands())
}

// readsKeys marks a read of cache keys.
const readsKeys = command.ReadsData | command.ReadsKeys

func resultReplier(render func(c *command.Call, result keyspace.Result)) command.Replier {
	return func(c *command.Call, op engine.Op) error {
		result, err := op.Cache.Result()
		if err == nil {
			render(c, result)
		}
		return err
	}
}

var (
	resultAsOK    = resultReplier(func(c *command.Call, _ keyspace.Result) { c.OK() })
	resultAsCount = resultReplier(func(c *command.Call, result keyspace.Result) { c.Integer(result.Count) })
	resultAsText  = resultReplier(func(c *command.Call, result keyspace.Result) { c.BulkOrNull(result.Text) })

	resultAsOKOrNull = resultReplier(func(c *command.Call, result keyspace.Result) {
		if result.Count == 0 {
			c.Null()
		} else {
			c.OK()
		}
	})
)

func keyName(c *command.Call, key []byte) keyspace.Name { return keyspace.Name{DB: c.DB, Key: key} }

func write(c *command.Call, op keyspace.Op, reply command.Replier) (command.Write, error) {
	op.SetOrigin(c.ID)
	return command.Write{Op: engine.Op{Cache: op}, Reply: reply}, nil
}

// growingWrite is write for an operation that can take memory. It fills in the operation's quota.
func growingWrite(c *command.Call, op keyspace.Op, quota *keyspace.Quota, reply command.Replier) (command.Write, error) {
	var err error
	if *quota, err = c.MakeRoom(); err != nil {
		return command.Write{}, err
	}
	return write(c, op, reply)
}

// unbounded marks a write that replies with a stored value.
func unbounded(w command.Write, err error) (command.Write, error) {
	w.Unbounded = true
	return w, err
}

// readFields calls read with a key's hash, once there is memory for the fields that it may load.
func readFields(c *command.Call, key []byte, read func(hashtype.Hash) error) error {
	return hashtype.Read(c.Cache, c.DB, key, c.Now, func(h hashtype.Hash) error {
		if !c.Expect(h.FieldBytes()) {
			return nil
		}
		return read(h)
	})
}

// wholeText writes a key's string, or null.
func wholeText(c *command.Call, t stringtype.Text) (more bool, err error) {
	if t.Missing() {
		c.Null()
		return true, nil
	}
	return textRange(c, t, 0, t.Len())
}

// textRange sends a long string as it is read, so that many clients who ask for one hold no copy of it.
func textRange(c *command.Call, t stringtype.Text, from, to int) (more bool, err error) {
	c.Pinned = t.HeldBytes()
	for c.BulkStart(to - from); from < to; from += command.FlushBytes {
		part, err := t.Slice(from, min(from+command.FlushBytes, to))
		if c.Out = append(c.Out, part...); err != nil || !c.Spill() {
			return false, err
		}
	}
	c.BulkEnd()
	return true, nil
}
