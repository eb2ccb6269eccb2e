// Package timeline is the one merge and the one visibility rule, which every read of posts uses.
//
// A timeline is defined by pulling: merge the sources' timelines (merge.go) and
// keep what the rule shows (visibility.go). An active reader's inbox (inbox.go)
// remembers the top of that result, and fan-out tells it what has been added
// since. Pushes are blind and cheap; the rule runs once for each post and
// reader, at the reader's next read.
//
// A read holds one lock, its reader's, from Home to End.
package timeline

import (
	"runtime"
	"sync/atomic"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/words"
	"feedline/engine/kv"
)

// Node is what all the reads of one node share.
type Node struct {
	Store  kv.Store
	Memory *hot.Cache
	// Archive is nil without one. It is set before the first read.
	Archive Archive
	// ActiveWindowMs is how lately a reader must have read to be active.
	ActiveWindowMs int64
	// Decided is the highest sequence number that a read can have seen.
	Decided atomic.Uint64

	sessions atomic.Uint32
	// coldReads lets readers without an inbox use half of the processors, so that warm reads keep the rest.
	coldReads chan struct{}
}

// NewNode prepares for reads.
func NewNode(store kv.Store, memory *hot.Cache, activeWindowMs int64) *Node {
	return &Node{Store: store, Memory: memory, ActiveWindowMs: activeWindowMs, coldReads: make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/2))}
}

// Source is what a read is answered from: the present or, if State is set, Stored as of that state.
type Source struct {
	*Node
	State  *schema.State
	Stored kv.Reader
	// Passive is for looking on. The read pulls, and neither makes its user an active reader nor keeps them one.
	Passive bool
}

// Session is one client's state for reading. It holds every buffer that a read
// needs, so that a warm read allocates nothing. The zero value is ready, and
// serves one read at a time.
type Session struct {
	// Reader's State is the moment that the read answers for. Posts after it are left out.
	schema.Reader
	Source Source
	Memory hot.View
	Viewer Viewer
	// Inbox is the viewer's after Home, if they are known.
	Inbox Inbox
	Merge Merge
	// MaxSkipped bounds the posts that the read passes over. It is 0 for a read that cannot come back short.
	MaxSkipped int
	// Bodies outlasts a read, for the one that repeats it.
	Bodies Bodies

	serial uint32
	want   hot.Want
	cold   bool // the read has a place in coldReads
	grew   bool // the read has added to memory
	pauses int

	unfetched bool // the read lacks an archived body
	guesses   int

	skipped     int
	lastSkipped schema.Position

	page       Page
	frozen     *schema.Reader
	thaw       func() error
	subject    subject
	text       words.Text
	textSeq    uint64 // of the post that text is of, or 0
	tags       schema.Tags
	labels     Labels
	explaining bool
	few        fewCopies
}

// Begin starts a read. Whoever is given the session ends it, with a deferred End.
func (s *Session) Begin(source Source, now int64) *Session {
	s.page.Release()
	if s.OnPause == nil {
		s.OnPause, s.serial = s.takeTurns, source.sessions.Add(1)
		s.Inbox.s, s.Merge.s = s, s
	}
	if source.State == nil {
		source.Stored, s.Memory = source.Store, source.Memory.View(s.serial)
	} else {
		s.Memory = source.Memory.EmptyView(source.State)
	}
	s.Reset(source.Stored)
	s.Source, s.Now, s.State, s.Viewer = source, now, s.Memory.State(), Viewer{Filters: graph.NoFilters}
	s.page.session, s.want, s.grew, s.Inbox.Active = nil, 0, false, false
	s.skipped, s.MaxSkipped, s.few.below, s.explaining = 0, 0, 0, false
	s.unfetched, s.guesses = false, 0
	return s
}

// End releases the reader, and reports any storage failure in *err.
func (s *Session) End(err *error) {
	if *err == nil && (s.frozen != nil || s.Source.State != nil) { // or else no body was left out
		s.wantPageBodies()
	}
	if s.frozen != nil {
		s.Fail(s.frozen.Err)
	}
	if s.guesses > 0 { // which drops the inbox that holds them
		s.Fail(ErrUnfetched)
	}
	switch {
	case s.Err != nil:
		*err = s.Err
	case s.unfetched:
		*err = ErrUnfetched
	default:
		s.Bodies.rounds = 0
	}
	if s.Inbox.release(); s.textSeq != 0 {
		s.text, s.textSeq = words.Text{}, 0
	}
	if s.cold {
		s.cold = false
		<-s.Source.coldReads
	}
	if *err != nil || s.page.session == nil { // no page needs the snapshot
		s.unfreeze()
	}
	if s.grew {
		s.Memory.Trim()
	}
}

// Grew notes that the read has added to its reader's memory.
func (s *Session) Grew() { s.grew = true }

// pausesPerTurn keeps a cold read's turn to a few milliseconds.
const pausesPerTurn = 128

// takeTurns now and then lets in the cold reads that wait.
func (s *Session) takeTurns() {
	if s.pauses++; s.cold && s.pauses%pausesPerTurn == 0 {
		<-s.Source.coldReads
		s.Source.coldReads <- struct{}{}
	}
}

// Frozen returns the store as it was at the first call, for the rest of the read and for writing its reply.
func (s *Session) Frozen() *schema.Reader {
	if s.Source.State != nil { // it does not change
		return &s.Reader
	}
	if s.frozen == nil {
		snapshot := s.Source.Store.Snapshot()
		s.frozen, s.thaw = &schema.Reader{State: s.State, Now: s.Now}, snapshot.Close
		s.frozen.Reset(snapshot)
	}
	return s.frozen
}

func (s *Session) unfreeze() {
	if s.frozen != nil {
		_ = s.thaw() // all has been read, and closing only frees it
		s.frozen, s.thaw = nil, nil
	}
}

// skipsPerPause is how many posts a read passes over between two looks at the clock.
const skipsPerPause = 128

// Skip counts a post that the read passes over, and reports whether the read may go on.
func (s *Session) Skip(at schema.Position) bool {
	if s.skipped, s.lastSkipped = s.skipped+1, at; s.skipped%skipsPerPause == 0 {
		s.Pause()
	}
	return s.MaxSkipped == 0 || s.skipped < s.MaxSkipped
}

// Cut reports whether the read stopped for having skipped too many posts, and the last of them.
func (s *Session) Cut() (last schema.Position, cut bool) {
	return s.lastSkipped, s.MaxSkipped > 0 && s.skipped >= s.MaxSkipped
}
