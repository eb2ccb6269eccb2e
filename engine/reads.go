package engine

import (
	"sync"
	"time"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
	"feedline/engine/kv"
	"feedline/engine/refusal"
)

const (
	// Small reads of cache keys run inside the commit, which is cheapest, until they pass either limit.
	maxInlineKeys  = 5000
	maxInlineBytes = 1 << 20
	// maxRewrittenBytes bounds the values that a commit writes out more than once, for reads to see them.
	maxRewrittenBytes = 16 << 20
)

// ErrReadsTooCostly is the outcome of a read past maxRewrittenBytes.
var ErrReadsTooCostly = refusal.Errorf("ERR a transaction may change and read the same values again for at most %d bytes", maxRewrittenBytes)

// Reads is the reads of a transaction. Each sees the writes before it, and no
// other client's write comes in between. Yet none can keep writers waiting for long:
//
//   - A read of feeds runs on ordinary memory, just before the commit or just after
//     it, if the writes that it then misses or sees too soon cannot alter its answer.
//     Writers wait a short time for that, and no longer.
//   - A small read of cache keys runs inside the commit.
//   - Any other, or one that a writer overtook, runs afterwards on a journal of the commit.
type Reads struct {
	List []Read
	Now  int64
	// Run answers a read and returns the size of the answer. It is called again if that
	// answer is void, or if it returns Unanswered. Calls for different reads may overlap, on any goroutine.
	Run func(index int, from Source) (bytes int)

	engine    *Engine
	feedReads int
	warm      sync.WaitGroup
	journal   kv.Journal

	// These belong to the committing goroutine.
	reached                 int // how many of List
	inlineKeys, inlineBytes int
	rewrittenBytes          int
}

// Read is one read of a transaction.
type Read struct {
	Follows int         // how many of the transaction's operations come before it
	Feeds   write.Scope // has no aspects for a read of cache keys
	Keys    int         // for a read of cache keys, how many look-ups it takes, or 0 if that is not known
	// WithKeys is for a read of feeds that looks up cache keys too. It is always run as of its own place.
	WithKeys bool
	Err      error // set if it could not be run

	place    place
	answered bool
	mark     kv.Mark
	state    *schema.State
	keys     keyspace.Moment
}

// Source is what a read is answered from.
type Source struct {
	Feeds timeline.Source
	Cache keyspace.Reader
	// MaxBytes, if not 0, is the size past which the answer is void, and need not be finished.
	MaxBytes int
	// Last is set if the read is not run again. It is then on Transact's goroutine and holds up nobody, so it may wait.
	Last bool
}

// Unanswered is what Reads.Run returns for a read that has to wait for something, unless it is the Last try.
const Unanswered = -1

func (r *Read) ofFeeds() bool { return r.Feeds.Aspects != 0 }

func (r *Read) mayRunWarm() bool { return r.ofFeeds() && !r.WithKeys }

func (rs *Reads) prepare(e *Engine) {
	rs.engine = e
	for i := range rs.List {
		if rs.List[i].ofFeeds() {
			rs.feedReads++
		}
	}
}

// rewind forgets what was reached in a commit that has been dropped: see ScriptTx.Undo.
func (rs *Reads) rewind() {
	if rs == nil {
		return
	}
	for i := range rs.List[:rs.reached] {
		if r := &rs.List[i]; !r.mayRunWarm() {
			r.keys.Release()
			r.keys, r.answered, r.Err = keyspace.Moment{}, false, nil
		}
	}
	if rs.journal != nil {
		_ = rs.journal.Close() // closing only frees it
	}
	rs.journal, rs.reached, rs.inlineKeys, rs.inlineBytes, rs.rewrittenBytes = nil, 0, 0, 0, 0
}

// reach is called inside the commit, before the transaction's first operation and after each.
func (rs *Reads) reach(applied int, tx Tx) {
	if rs == nil {
		return
	}
	for ; rs.reached < len(rs.List) && rs.List[rs.reached].Follows == applied; rs.reached++ {
		switch r := &rs.List[rs.reached]; {
		case r.mayRunWarm():
			r.state = tx.Feeds.Flush()
			r.mark = rs.mark(tx)
		case rs.runInline(rs.reached, tx):
			r.answered = true
		default:
			if r.ofFeeds() {
				r.state = tx.Feeds.Flush()
			}
			if rs.rewrittenBytes += tx.Cache.RewrittenBytes(); rs.rewrittenBytes > maxRewrittenBytes {
				r.Err = ErrReadsTooCostly
			} else {
				r.keys = tx.Cache.Moment()
				r.mark = rs.mark(tx)
			}
		}
	}
}

func (rs *Reads) mark(tx Tx) kv.Mark {
	if rs.journal == nil {
		rs.journal = tx.batch.Journal()
	}
	return rs.journal.Mark()
}

func (rs *Reads) runInline(i int, tx Tx) (answered bool) {
	keys, room := rs.List[i].Keys, maxInlineBytes-rs.inlineBytes
	if keys == 0 || rs.inlineKeys+keys > maxInlineKeys || room <= 0 {
		return false
	}
	size := rs.Run(i, Source{Cache: tx.Cache.View(), MaxBytes: room})
	rs.inlineKeys, rs.inlineBytes = rs.inlineKeys+keys, rs.inlineBytes+max(size, 0)
	return size != Unanswered && size <= room
}

// finish follows the commit, and runs the reads that are left if they are wanted.
func (rs *Reads) finish(wanted bool) {
	rs.warm.Wait()
	if rs.journal == nil {
		return
	}
	defer func() { _ = rs.journal.Close() }() // all has been read, and closing only frees it
	for i := range rs.List {
		r, from := &rs.List[i], Source{Last: true}
		defer r.keys.Release()
		if !wanted || r.answered || r.Err != nil {
			continue
		}
		if rs.journal.Seek(r.mark); r.ofFeeds() {
			from.Feeds = rs.engine.Feeds.At(r.state, rs.journal)
		}
		if !r.mayRunWarm() {
			from.Cache = rs.engine.Cache.At(r.keys, rs.journal)
		}
		rs.Run(i, from)
	}
}

// runAlone runs a transaction that writes nothing, without the log.
func (rs *Reads) runAlone(watches []keyspace.Watch) (ran bool, err error) {
	e, feeds := rs.engine, rs.engine.Feeds.Present()
	runWarm := func() {}
	if rs.feedReads > 0 && len(rs.List) > 1 { // one read agrees with itself
		e.writer.RLock()
		release := sync.OnceFunc(e.writer.RUnlock)
		defer release()
		snapshot, version := e.store.Snapshot(), e.feedVersion.Load()
		defer func() { _ = snapshot.Close() }() // all has been read, and closing only frees it
		feeds = e.Feeds.At(e.Feeds.Memory.State(), snapshot)
		runWarm = func() {
			defer release()
			defer time.AfterFunc(readPatience, release).Stop()
			rs.runWarm(unplaced, version)
		}
	}
	err = e.Cache.Reader().Frozen(func(frozen keyspace.Reader) (err error) {
		runWarm()
		ran, err = frozen.Unchanged(watches, rs.Now)
		for i := 0; ran && err == nil && i < len(rs.List); i++ {
			if !rs.List[i].answered {
				rs.Run(i, Source{Feeds: feeds, Cache: frozen, Last: true})
			}
		}
		return err
	})
	return ran, err
}
