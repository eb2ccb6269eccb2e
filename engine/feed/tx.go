package feed

import (
	"maps"

	"feedline/engine/kv"
)

// Tx is the feeds' part of a commit: it decides operations into a batch, and
// notes their effects for Install. Records that many operations touch are
// changed as drafts and written once.
type Tx struct {
	facts
	service *Service
	memory  *memory
	batch   kv.Batch
	state   state
	now     int64
	// finished is the sequence number at the latest Finish.
	finished uint64
	// work is how many more keys this operation may sweep.
	work    int
	buf     record
	planned []uint32 // the chunks of the latest setEdit

	drafts    drafts
	followers []follow // decided, and not yet in the batch
	counted   map[uint64]*counts
	recounted map[uint64]*counts // those that differ from the batch
	posts     []post             // memory for new ones
	effects   effects
	// ownErasing is whether state.erasing is this commit's own copy.
	ownErasing bool

	muteExpiries muteExpiries // outlasts the commit
}

// Begin starts deciding a commit. There is one at a time.
func (sv *Service) Begin(batch kv.Batch) *Tx {
	tx := &sv.tx
	m := sv.memory.Load()
	*tx = Tx{
		facts: facts{reader: batch, keyBuf: tx.keyBuf}, service: sv, memory: m, batch: batch, state: *m.state,
		buf: tx.buf, planned: tx.planned, posts: recycle(tx.posts), drafts: tx.drafts.next(), counted: reuse(tx.counted), recounted: reuse(tx.recounted),
		muteExpiries: tx.muteExpiries,
		effects:      effects{posts: recycle(tx.effects.posts), users: recycle(tx.effects.users)},
	}
	return tx
}

// maxReusedEntries keeps one large commit from making every later clear slow.
const maxReusedEntries = 1024

func reuse[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > maxReusedEntries {
		return map[K]V{}
	}
	clear(m)
	return m
}

// Apply decides one operation and leaves its result in it.
func (tx *Tx) Apply(op Op, now int64) {
	if tx.state.seq == 0 {
		tx.state.seq = uint64(now) * seqPerMs
	}
	tx.now, tx.work = now, inlineWork
	tx.state.seq++
	op.Result().Err = op.decide(tx)
}

// idle reports whether no operation has been applied.
func (tx *Tx) idle() bool { return tx.state.seq == tx.memory.state.seq }

// Changed reports whether the commit can change any read of feeds.
func (tx *Tx) Changed() bool { return !tx.idle() }

// Finish writes the drafts, and reports any storage failure.
func (tx *Tx) Finish() error {
	if tx.idle() {
		return nil
	}
	tx.finished = tx.state.seq
	tx.writeDrafts()
	tx.writeFollowers()
	for post, c := range tx.recounted {
		if c.empty() {
			tx.batch.Delete(countsKey(post))
		} else {
			tx.set(countsKey(post), tx.value().counts(c))
		}
	}
	clear(tx.recounted)
	tx.set(key(spaceState), tx.value().state(&tx.state))
	tx.service.decided.Store(tx.state.seq)
	return tx.err
}

// value starts a value in a buffer that the next call reuses.
func (tx *Tx) value() record { return tx.buf[:0] }

func (tx *Tx) set(key, value record) {
	tx.batch.Set(tx.lend(key), value)
	if cap(value) > cap(tx.buf) {
		tx.buf = value
	}
}

// newPost returns a copy that lasts until the next commit.
func (tx *Tx) newPost(p post) *post {
	tx.posts = append(tx.posts, p)
	return &tx.posts[len(tx.posts)-1]
}

// next takes a sequence number beyond the operation's own.
func (tx *Tx) next() uint64 {
	tx.state.seq++
	return tx.state.seq
}

// tick moves the clock to now, unless it is ahead, and returns it.
func (tx *Tx) tick() int64 {
	tx.state.clock = max(tx.state.clock, tx.now)
	return tx.state.clock
}

// counts returns a post's counters for changing.
func (tx *Tx) counts(post uint64) *counts {
	c := tx.counted[post]
	if c == nil {
		stored := tx.storedCounts(post)
		c = &stored
		tx.counted[post] = c
	}
	tx.recounted[post] = c
	return c
}

// setErasure records an account's unfinished erasure, or its end.
func (tx *Tx) setErasure(id uint32, e erasure) {
	if !tx.ownErasing {
		tx.state.erasing, tx.ownErasing = maps.Clone(tx.state.erasing), true
	}
	if e.jobs == 0 {
		delete(tx.state.erasing, id)
		tx.batch.Delete(key(spaceErasures).u32(id))
		return
	}
	tx.state.erasing[id] = e
	tx.set(key(spaceErasures).u32(id), tx.value().erasure(e))
}
