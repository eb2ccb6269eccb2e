package matview

import (
	"context"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

// The spans that clients can ask for.
const (
	DefaultSpanMs = 24 * schema.HourMs
	MaxSpanMs     = 7 * DefaultSpanMs
)

const (
	// RefreshMs is how long background work lets changes gather, so that many to one post or feed cost one look at it.
	RefreshMs = 20_000
	// StaleMs is how old a change must be for a read to wait for it. The rest of a minute is for the work itself.
	StaleMs = 50_000
	// MaxExactWork is the keys that a read inside a transaction goes through itself, before it turns to a view.
	MaxExactWork = 1024
)

// Waited reports whether this long has passed since a time, or the clock has gone back by as much.
func Waited(since, now, ms int64) bool { return max(now-since, since-now) >= ms }

// Allowance is a token bucket of the work that reads may do to be fresher than they must. So on a quiet
// node every answer is exact, and on a busy one freshness takes a small, fixed share of a processor.
type Allowance struct{ spent, at int64 }

const (
	// keysPerMs is about a three-hundredth of what a processor can scan.
	keysPerMs = 16
	burstKeys = 1 << 17
	// LookUpWork is what a look-up costs, in keys of a scan.
	LookUpWork = 16
)

// Covers reports whether there is room for some work.
func (a *Allowance) Covers(work, now int64) bool {
	a.spent, a.at = max(0, a.spent-max(0, now-a.at)*keysPerMs), now
	return a.spent+work <= burstKeys
}

// Spend may run up a debt.
func (a *Allowance) Spend(work int64) { a.spent += work }

// Present returns a reader of the present, which fails once ctx is done.
func Present(ctx context.Context, node *timeline.Node, now int64) *schema.Reader {
	r := &schema.Reader{State: node.Memory.State(), Now: now}
	r.Reset(node.Store)
	r.OnPause = func() { r.Fail(ctx.Err()) }
	return r
}
