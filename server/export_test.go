package server

import (
	"errors"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/server/resp"
)

// Limits that the wire tests go up to and past.
const (
	MaxRequestBytes = maxRequestBytes
	MaxInlineBytes  = resp.MaxInlineBytes
	MaxRelayedBytes = maxRelayedBytes
	MaxRunOps       = maxRunOps
)

// These commands misbehave in ways that no real one does on demand.
func init() {
	register(testGroup, []command{
		{name: "TEST WRITE", arity: 3, write: func(_ *conn, args [][]byte) (pendingWrite, error) {
			text := args[2]
			if len(text) == 0 {
				return pendingWrite{}, errSyntax
			}
			return pendingWrite{op: engine.Op{Feed: &write.Boot{}}, reply: func(c *conn, _ engine.Op) error { c.bulk(text); return nil }}, nil
		}},
		{name: "TEST READ", arity: 2, flags: flagData, read: func(c *conn, _ [][]byte) error { c.ok(); return nil }},
		{name: "TEST PANIC", arity: 2, read: func(c *conn, _ [][]byte) error { c.array(2); panic("on purpose") }},
		{name: "TEST KIBIBYTES", syntax: "count [FAIL]", arity: -3, read: writeKibibytes},
	})
}

func writeKibibytes(c *conn, args [][]byte) error {
	count, err := parseInteger(args[2])
	if err != nil {
		return err
	}
	c.array(int(count) + len(args[3:]))
	kibibyte := make([]byte, 1<<10)
	for ; count > 0 && c.spill(); count-- {
		c.bulk(kibibyte)
	}
	if len(args) > 3 {
		return errors.New("failed\r\n+on purpose")
	}
	return nil
}

// Draining reports whether Close has begun.
func (s *Server) Draining() bool { return s.draining.Load() }

// PauseRelay stands for a delivery of other nodes' messages that takes long.
func (s *Server) PauseRelay() (resume func()) {
	r, slow := &s.hub.relay, &relayBatch{}
	r.wait()
	slow.done.Add(1)
	r.lock.Lock()
	defer r.lock.Unlock()
	r.latest = slow
	return slow.done.Done
}
