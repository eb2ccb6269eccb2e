package schema

import (
	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

// Tx changes tables in one batch, and notes the effects. Records that many
// operations touch are changed as drafts and written once. One Tx serves commit after commit.
type Tx struct {
	Reader
	// Released says that the first release logged the operation, whose rules then hold: see released.go.
	Released bool
	// Subject is memory for the post that an operation is about.
	Subject Post

	batch   kv.Batch
	state   State
	flushed uint64 // the sequence number at the latest Flush
	work    int    // how many more keys this operation may sweep
	buf     record.Bytes
	effects Effects
	// These say whether those parts of the state are this commit's own copies.
	ownsErasing bool
	ownsMarks   [marks]bool

	accounts  accountDrafts
	followers []follow // decided, and not yet in the batch
	planned   []Member // the chunks of the latest setEdit
	posts     []Post   // memory for new ones

	// These are buffers for one change of a list.
	header record.Bytes
	counts PostCounts
	rows   []row
	chunks []byte

	// This outlasts the commit.
	firstExpiries firstExpiries
}

// Begin starts a commit from the state that the last one left.
func (tx *Tx) Begin(batch kv.Batch, from *State) {
	tx.Reset(batch)
	tx.batch, tx.state, tx.State, tx.flushed, tx.ownsErasing = batch, *from, &tx.state, from.Seq, false
	e := &tx.effects
	*e = Effects{Posts: record.Recycle(e.Posts), Users: record.Recycle(e.Users), Recounted: e.Recounted[:0], Alterations: e.Alterations[:0], Reloads: e.Reloads[:0]}
	tx.drafts, tx.ownsMarks = &tx.accounts, [marks]bool{}
	tx.followers, tx.posts = tx.followers[:0], record.Recycle(tx.posts)
	tx.accounts.reset()
}

// StartOp gives the next operation its time and its sequence number.
func (tx *Tx) StartOp(now int64) {
	if tx.state.Seq == 0 {
		tx.state.Seq = uint64(now) * seqPerMs
	}
	tx.Now, tx.work, tx.chunks = now, InlineWork, tx.chunks[:0]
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
		Follows.flush(tx)
		tx.putState()
	}
	state := tx.state
	tx.ownsErasing, tx.ownsMarks = false, [marks]bool{}
	return &state
}

// value starts a value in a buffer that the next call reuses.
func (tx *Tx) value() record.Bytes { return tx.buf[:0] }

// alloc returns empty memory of a size that lasts until the next operation.
func (tx *Tx) alloc(size int) []byte {
	const blockBytes = 16 << 10
	if len(tx.chunks)+size > cap(tx.chunks) {
		tx.chunks = make([]byte, 0, max(size, blockBytes))
	}
	start := len(tx.chunks)
	tx.chunks = tx.chunks[:start+size]
	return tx.chunks[start : start : start+size]
}

// restoredSeq is the sequence number that a dump's record gives, which keeps its place among others, or else the operation's.
func (tx *Tx) restoredSeq(seq int64) uint64 {
	if seq == 0 {
		return tx.state.Seq
	}
	return min(uint64(seq), tx.state.Seq)
}

func (tx *Tx) set(key, value record.Bytes) {
	tx.batch.Set(tx.Lend(key), value)
	if len(value) > cap(tx.buf) {
		tx.buf = make(record.Bytes, 0, len(value)+len(value)/4)
	}
}

func (tx *Tx) delete(key []byte) { tx.batch.Delete(tx.Lend(key)) }

// put sets a key if n is above 0, and otherwise deletes it.
func (tx *Tx) put(n int64, key, value record.Bytes) {
	if n > 0 {
		tx.set(key, value)
	} else {
		tx.delete(key)
	}
}

// Effects is what a commit means for memory and for subscribers. It points into
// the operations and the Tx, and is valid until the next Begin.
type Effects struct {
	Posts     []PostEffect
	Users     []UserEffect
	Recounted []uint64 // posts whose counts may have changed
	Purges    int64    // erasures that it finished

	Alterations []Alteration
	Reloads     []Reload
	Views       []ViewEffect
}

// Effects returns those of the commit so far.
func (tx *Tx) Effects() *Effects { return &tx.effects }

// PostEffect is a post that has come, changed or gone.
type PostEffect struct {
	Kind   ChangeKind
	Post   *Post
	Logged bool
	Bound  *Post // as in a Change
	// Rejudge is set when a repost has come or gone below another copy, which it hid or now hides.
	Rejudge bool
	// Altered is set when its item or tags have changed. If that may have moved it to other feeds, Was is the post as it was.
	Altered bool
	Was     *Post
}

// UserEffect is a change to what a user owns.
type UserEffect struct {
	Kind UserEffectKind
	ID   uint32
	Name []byte
	IDs  []uint32 // the feeds, the actor, or whom the filter is about
	Post uint64   // what a notification is tied to, or what they have reacted to
	Late bool     // the notification is not the latest, as one from a dump may not be
}

// UserEffectKind says what has changed.
type UserEffectKind byte

// The kinds.
const (
	SourcesAdded UserEffectKind = iota
	SourcesRemoved
	FiltersEdited
	EngagementChanged
	GroupsChanged
	Notified
	Erased
	ListsEdited
	Suspension
)

func (tx *Tx) affect(user *Draft, kind UserEffectKind, ids ...uint32) {
	tx.effects.Users = append(tx.effects.Users, UserEffect{Kind: kind, ID: user.ID, Name: user.Name, IDs: ids})
}
