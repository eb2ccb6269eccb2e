package command

import (
	"bytes"
	"errors"

	"feedline/engine"
	"feedline/engine/feed/timeline"
	"feedline/engine/refusal"
)

// maxOverruns is how many reads may pass the bound on replies before no more are run. Each copies its value in vain.
const maxOverruns = 2

// ReplyBudget is the memory for the replies to a transaction's reads, which are held until it is over.
// A read that finds none gives up what it has gathered, and runs again once there is some.
type ReplyBudget interface {
	// Reserve reports whether replies of this many bytes in all may gather. Any goroutine may call it.
	Reserve(total int) bool
	// Await waits, holding replies of this many bytes, until Reserve can no longer fail. It reports false if the client is gone.
	Await(held int) bool
	// Keep follows the reads, and gives back all but what their replies take.
	Keep(held int)
}

// transactionReader runs one read of a transaction at a time, and is its Output.
type transactionReader struct {
	call     Call
	session  timeline.Session
	x        *execution
	maxBytes int  // engine.Source.MaxBytes
	starved  bool // the read has stopped for lack of memory
}

func (r *transactionReader) Overflow() bool { return r.Reserve(0) }

func (r *transactionReader) Reserve(bytes int) bool {
	size := len(r.call.Out)
	total := int(r.x.replyBytes.Load()) + size
	if total+bytes >= FlushBytes && !r.starved {
		r.starved = !r.x.budget.Reserve(total + bytes)
	}
	return !r.starved && int64(total) <= r.call.HeldBytesLimit() && (r.maxBytes == 0 || size <= r.maxBytes)
}

// read is engine.Reads.Run.
func (x *execution) read(index int, from engine.Source) int {
	s := &x.steps[x.readSteps[index]]
	size, starved := x.tryRead(s, from)
	switch {
	case !from.Last && errors.Is(s.err, timeline.ErrUnfetched):
		return engine.Unanswered
	case !starved:
	case !from.Last:
		return engine.Unanswered
	case x.budget.Await(int(x.replyBytes.Load())):
		size, _ = x.tryRead(s, from)
	}
	return size
}

func (x *execution) tryRead(s *step, from engine.Source) (size int, starved bool) {
	x.replyBytes.Add(-int64(len(s.reply)))
	if s.reply = nil; x.overruns.Load() >= maxOverruns {
		s.err = x.repliesTooLarge()
		return 0, false
	}
	r, pooled := x.inner.readers.Get().(*transactionReader)
	if !pooled {
		r = new(transactionReader)
	}
	defer x.inner.readers.Put(r)
	c, out := &r.call, r.call.Out
	*c, r.x, r.maxBytes, r.starved = x.inner, x, from.MaxBytes, false
	c.Out, c.Output, c.Session, c.Feeds, c.Cache, c.DB = out, r, &r.session, from.Feeds, from.Cache, s.db
	c.hurried = !from.Last
	s.err = c.Read(s.cmd, s.args)
	switch size = len(c.Out); {
	case s.err != nil, from.MaxBytes > 0 && size > from.MaxBytes:
	case r.Overflow():
		x.replyBytes.Add(int64(size))
		s.reply = bytes.Clone(c.Out)
	case !r.starved:
		x.overruns.Add(1)
		s.err = x.repliesTooLarge()
	}
	c.EmptyOut()
	*c, r.x = Call{Writer: c.Writer}, nil // the pool must not keep the transaction alive
	return size, r.starved
}

func (x *execution) repliesTooLarge() error {
	return refusal.Errorf("ERR the reads of a transaction may return at most %d bytes", x.inner.HeldBytesLimit())
}
