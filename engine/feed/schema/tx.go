package schema

import (
	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

// Tx changes tables in one batch, and notes the effects. Records that many
// operations touch are changed as drafts and written once. One Tx serves commit after commit.
type Tx struct {
	Reader
	// Released says that the first release logged the operation, whose rules then hold.
	// A member that replays it must end like one that applied it before it migrated.
	Released bool
	// Subject is memory for the post that an operation is about.
	Subject Post
	Buffers

	batch   kv.Batch
	state   State
	flushed uint64 // the sequence number at the latest Flush
	Work    int    // how many more keys this operation may sweep
	buf     record.Bytes
	effects Effects
	// These say whether those parts of the state are this commit's own copies.
	ownsErasing bool
	ownsMarks   [marks]bool

	accounts accountDrafts
	posts    []Post // memory for new ones
	chunks   []byte // for Alloc
}

// Begin starts a commit from the state that the last one left.
func (tx *Tx) Begin(batch kv.Batch, from *State) {
	tx.Reset(batch)
	tx.batch, tx.state, tx.State, tx.flushed, tx.ownsErasing = batch, *from, &tx.state, from.Seq, false
	e := &tx.effects
	*e = Effects{Posts: record.Recycle(e.Posts), Users: record.Recycle(e.Users), Recounted: e.Recounted[:0], Alterations: e.Alterations[:0], Reloads: e.Reloads[:0]}
	tx.drafts, tx.ownsMarks = &tx.accounts, [marks]bool{}
	tx.NewFollows, tx.posts = tx.NewFollows[:0], record.Recycle(tx.posts)
	tx.accounts.reset()
}

// StartOp gives the next operation its time and its sequence number.
func (tx *Tx) StartOp(now int64) {
	if tx.state.Seq == 0 {
		tx.state.Seq = uint64(now) * seqPerMs
	}
	tx.Now, tx.Work, tx.chunks = now, InlineWork, tx.chunks[:0]
	tx.DropCopies()
	tx.state.Seq++
}

// NextSeq takes a sequence number beyond the operation's own.
func (tx *Tx) NextSeq() uint64 {
	tx.state.Seq++
	return tx.state.Seq
}

// Tick moves the clock to now, unless it is ahead, and returns it.
func (tx *Tx) Tick() int64 {
	tx.state.Clock = max(tx.state.Clock, tx.Now)
	return tx.state.Clock
}

// Flush writes the drafts into the batch, and returns the state that goes with it.
func (tx *Tx) Flush() *State {
	if tx.flushed != tx.state.Seq {
		tx.flushed = tx.state.Seq
		Accounts.flush(tx)
		tx.flushTables()
		tx.putState()
	}
	state := tx.state
	tx.ownsErasing, tx.ownsMarks = false, [marks]bool{}
	return &state
}

// flushTables has the tables write what they have gathered.
func (tx *Tx) flushTables() {
	for _, flush := range flushers {
		flush(tx)
	}
}

// Keep returns a copy of a post that lasts until the next commit.
func (tx *Tx) Keep(p *Post) *Post {
	tx.posts = append(tx.posts, *p)
	return &tx.posts[len(tx.posts)-1]
}

// Value starts a value in a buffer that the next call reuses.
func (tx *Tx) Value() record.Bytes { return tx.buf[:0] }

// Alloc returns empty memory of a size that lasts until the next operation.
func (tx *Tx) Alloc(size int) []byte {
	const blockBytes = 16 << 10
	if len(tx.chunks)+size > cap(tx.chunks) {
		tx.chunks = make([]byte, 0, max(size, blockBytes))
	}
	start := len(tx.chunks)
	tx.chunks = tx.chunks[:start+size]
	return tx.chunks[start : start : start+size]
}

// RestoredSeq is the sequence number that a dump's record gives, which keeps its place among others, or else the operation's.
func (tx *Tx) RestoredSeq(seq int64) uint64 {
	if seq == 0 {
		return tx.state.Seq
	}
	return min(uint64(seq), tx.state.Seq)
}

// Set stores a key. It copies both.
func (tx *Tx) Set(key, value record.Bytes) {
	tx.batch.Set(tx.Lend(key), value)
	if len(value) > cap(tx.buf) {
		tx.buf = make(record.Bytes, 0, len(value)+len(value)/4)
	}
}

// Delete removes a key.
func (tx *Tx) Delete(key []byte) { tx.batch.Delete(tx.Lend(key)) }

// Put sets a key if n is above 0, and otherwise deletes it.
func (tx *Tx) Put(n int64, key, value record.Bytes) {
	if n > 0 {
		tx.Set(key, value)
	} else {
		tx.Delete(key)
	}
}
