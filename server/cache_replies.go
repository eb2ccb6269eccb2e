package server

import (
	"feedline/engine"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/stringtype"
	"feedline/server/resp"
)

// readsKeys marks a read of cache keys.
const readsKeys = flagData | flagCache

// replier is how a write's result goes on the wire.
type replier = func(c *conn, op engine.Op) error

func resultReplier(render func(c *conn, result keyspace.Result)) replier {
	return func(c *conn, op engine.Op) error {
		result, err := op.Cache.Result()
		if err == nil {
			render(c, result)
		}
		return err
	}
}

var (
	resultAsOK    = resultReplier(func(c *conn, _ keyspace.Result) { c.ok() })
	resultAsCount = resultReplier(func(c *conn, result keyspace.Result) { c.integer(result.Count) })
	resultAsText  = resultReplier(func(c *conn, result keyspace.Result) { c.textOrNull(result.Text) })

	resultAsOKOrNull = resultReplier(func(c *conn, result keyspace.Result) {
		if result.Count == 0 {
			c.null()
		} else {
			c.ok()
		}
	})
)

func (r *reply) textOrNull(text []byte) {
	if text == nil {
		r.null()
	} else {
		r.bulk(text)
	}
}

func (c *conn) keyName(key []byte) keyspace.Name { return keyspace.Name{DB: c.db, Key: key} }

func (c *conn) cacheWrite(op keyspace.Op, reply replier) (pendingWrite, error) {
	op.SetOrigin(c.id)
	return pendingWrite{op: engine.Op{Cache: op}, reply: reply}, nil
}

// growingWrite is cacheWrite for an operation that can take memory. It fills in the operation's quota.
func (c *conn) growingWrite(op keyspace.Op, quota *keyspace.Quota, reply replier) (pendingWrite, error) {
	if err := c.server.engine.MakeRoom(); err != nil {
		return pendingWrite{}, err
	}
	*quota = c.server.engine.Cache.Quota()
	if c.isDetached() {
		quota.Strict = false // a transaction is admitted whole, and must not run out halfway
	}
	return c.cacheWrite(op, reply)
}

// unbounded marks a write that replies with a stored value.
func unbounded(w pendingWrite, err error) (pendingWrite, error) {
	w.unbounded = true
	return w, err
}

// readFields calls read with a key's hash, once there is memory for the fields that it may load.
func (c *conn) readFields(key []byte, read func(hashtype.Hash) error) error {
	return hashtype.Read(c.cache, c.db, key, c.now, func(h hashtype.Hash) error {
		if !c.expect(h.FieldBytes()) {
			return nil
		}
		return read(h)
	})
}

// wholeText writes a key's string, or null.
func (c *conn) wholeText(t stringtype.Text) (more bool, err error) {
	if t.Missing() {
		c.null()
		return true, nil
	}
	return c.textRange(t, 0, t.Len())
}

// textRange sends a long string as it is read, so that many clients who ask for one hold no copy of it.
func (c *conn) textRange(t stringtype.Text, from, to int) (more bool, err error) {
	c.pinned = t.HeldBytes()
	for c.out = resp.AppendBulkStart(c.out, to-from); from < to; from += flushBytes {
		part, err := t.Slice(from, min(from+flushBytes, to))
		if c.out = append(c.out, part...); err != nil || !c.spill() {
			return false, err
		}
	}
	c.out = resp.AppendBulkEnd(c.out)
	return true, nil
}
