// Package keycmd has the handlers of Redis's commands on cache keys. Those of strings, hashes and
// any key are here, and each other type has a package below this one.
//
// Replies and error texts are Redis's. A handler keeps no state, takes no lock and needs no
// connection. It reads only through the call's Cache, so it sees a transaction's earlier writes.
package keycmd

import (
	"slices"

	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/stringtype"
	"feedline/server/command"
	"feedline/server/keycmd/listcmd"
	"feedline/server/keycmd/setcmd"
	"feedline/server/keycmd/streamcmd"
	"feedline/server/keycmd/zsetcmd"
)

// Commands returns the commands on cache keys.
func Commands() []command.Command {
	return slices.Concat(stringCommands(), bitCommands(), hyperLogLogCommands(), hashCommands(), fieldExpiryCommands(), objectCommands(),
		listcmd.Commands(), setcmd.Commands(), zsetcmd.Commands(), streamcmd.Commands(), sortCommands(), keyCommands())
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
