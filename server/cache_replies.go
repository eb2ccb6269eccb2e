package server

import (
	"math"

	"feedline/engine"
	"feedline/engine/cache"
	"feedline/engine/refusal"
)

// readsKeys marks a read of cache keys.
const readsKeys = flagData | flagCache

// replier is how a write's result goes on the wire.
type replier = func(c *conn, op engine.Op) error

func resultReplier(render func(c *conn, result cache.Result)) replier {
	return func(c *conn, op engine.Op) error {
		result, err := op.Cache.Result()
		if err == nil {
			render(c, result)
		}
		return err
	}
}

var (
	resultAsOK    = resultReplier(func(c *conn, _ cache.Result) { c.ok() })
	resultAsCount = resultReplier(func(c *conn, result cache.Result) { c.integer(result.Count) })
	resultAsText  = resultReplier(func(c *conn, result cache.Result) { c.textOrNull(result.Text) })

	resultAsOKOrNull = resultReplier(func(c *conn, result cache.Result) {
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

func (c *conn) keyName(key []byte) cache.Name { return cache.Name{DB: c.db, Key: key} }

func (c *conn) cacheWrite(op cache.Op, reply replier) (write, error) {
	op.SetOrigin(c.id)
	return write{op: engine.Op{Cache: op}, reply: reply}, nil
}

// growingWrite is cacheWrite for an operation that can take memory. It fills in the operation's quota.
func (c *conn) growingWrite(op cache.Op, quota *cache.Quota, reply replier) (write, error) {
	if err := c.server.engine.MakeRoom(); err != nil {
		return write{}, err
	}
	*quota = c.server.engine.Cache.Quota()
	if c.isDetached() {
		quota.Strict = false // a transaction is admitted whole, and must not run out halfway
	}
	return c.cacheWrite(op, reply)
}

// timeForm is a way in which commands give and take expiry times.
type timeForm struct {
	milliseconds int64 // in one unit
	relative     bool
}

var (
	secondsLeft      = timeForm{1000, true}
	millisecondsLeft = timeForm{1, true}
	unixSeconds      = timeForm{1000, false}
	unixMilliseconds = timeForm{1, false}
)

func invalidExpiry(label string) error {
	return refusal.Errorf("ERR invalid expire time in '%s' command", label)
}

// parse returns Unix milliseconds. The number as given must be at least least.
func (f timeForm) parse(arg []byte, least, now int64, label string) (int64, error) {
	n, err := parseInteger(arg)
	if err != nil {
		return 0, err
	}
	if !f.relative {
		now = 0
	}
	if n < max(least, math.MinInt64/f.milliseconds) || n > (math.MaxInt64-now)/f.milliseconds {
		return 0, invalidExpiry(label)
	}
	return n*f.milliseconds + now, nil
}

// format rounds to the nearest unit.
func (f timeForm) format(at, now int64) int64 {
	if f.relative {
		at -= now
	}
	return at/f.milliseconds + at%f.milliseconds*2/f.milliseconds
}
