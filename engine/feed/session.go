package feed

import (
	"feedline/engine/kv"
	"feedline/engine/pace"
)

// Session is one client's state for reading. It holds every buffer that a read
// needs, so that a warm read allocates nothing. The zero value is ready, and
// serves one read at a time. The caller releases a Page before the next read.
type Session struct {
	facts
	service *Service
	m       *memory
	serial  uint32
	shard   *lockShard
	locked  bool
	// state is the moment that the read answers for. Posts after it are left out.
	state *state
	now   int64

	viewer viewer
	held   *reader
	keeps  bool // the held reader is active, so that their inbox is worth filling
	cold   bool // the read has a place in coldReads
	grew   bool // the read has added to memory
	// sendsEntries is set if every entry that the read visits is likely to be sent.
	sendsEntries bool

	skipped     int
	maxSkipped  int // 0 for a read that cannot come back short
	pauses      int
	lastSkipped position
	snapshot    kv.Snapshot

	touched  byte // keeps the compiler from dropping preload's reads
	page     Page
	handles  []handle
	arrivals []item
	audience []uint32
	few      fewCopies
	merge    merge
	ranked   []candidate
	boosts   *[2]boosts
}

const (
	// maxIdleEntries is the largest buffer that a connection keeps between reads.
	maxIdleEntries = 1024
	// stepsPerPause is how many posts or feeds a long read goes through in one hold of the memory lock.
	stepsPerPause = 128
)

// begin starts a read, which the caller ends with a deferred end.
func (s *Session) begin(service *Service, now int64) {
	s.page.Release()
	s.page.session = nil
	s.attach(service)
	s.now, s.reader, s.err = now, service.reader, nil
	s.state = s.memory().state
	s.viewer = viewer{filters: noFilters}
	s.keeps, s.grew, s.sendsEntries = false, false, false
	s.skipped, s.maxSkipped, s.few.below, s.pacer = 0, 0, 0, pace.Pacer{}
}

// attach gives the session its part of a service's memory lock.
func (s *Session) attach(service *Service) {
	if s.onPause == nil {
		s.onPause, s.serial = s.makeWay, service.sessions.Add(1)
	}
	s.service, s.m = service, service.memory.Load()
	s.shard = &s.m.shards[s.serial%uint32(len(s.m.shards))]
}

// end releases the locks, and reports any storage failure in *err.
func (s *Session) end(err *error) {
	if s.err != nil {
		*err = s.err
	}
	if r := s.held; r != nil {
		if s.err != nil {
			s.exclusive(func(m *memory) { m.retire(r) }) // what it loaded may be incomplete
		} else if s.keeps && s.grew {
			s.m.recharge(r)
		}
		s.letGo()
	}
	s.unlock()
	if s.cold {
		s.cold = false
		<-s.service.coldReads
	}
	if *err != nil || s.page.session == nil { // no page needs the snapshot
		s.thaw()
	}
	if s.grew {
		s.m.trim()
	}
}

// Release ends the use of a page.
func (p *Page) Release() {
	if p.session != nil {
		p.session.thaw()
	}
	p.entries = recycle(p.entries[:min(len(p.entries)+1, cap(p.entries))]) // and the one that was open
}

func (s *Session) thaw() {
	if s.snapshot != nil {
		_ = s.snapshot.Close() // all has been read, and closing only frees it
		s.snapshot = nil
	}
}

// recycle empties a buffer, dropping its references, or gives it up if it is large.
func recycle[T any](buffer []T) []T {
	if cap(buffer) > maxIdleEntries {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}

// memory returns memory under the session's part of the lock. Any access to the
// store releases the lock, so a pointer into memory is good only until then.
func (s *Session) memory() *memory {
	if !s.locked {
		s.lock()
	}
	return s.m
}

//go:noinline
func (s *Session) lock() { // so that memory is small enough to be inlined
	s.shard.RLock()
	s.locked = true
}

func (s *Session) unlock() {
	if s.locked {
		s.shard.RUnlock()
		s.locked = false
	}
}

// pausesPerTurn keeps a cold read's turn to a few milliseconds.
const pausesPerTurn = 1024

// makeWay lets a write in and, now and then, the cold reads that wait for a turn.
func (s *Session) makeWay() {
	s.unlock()
	if s.pauses++; s.cold && s.pauses%pausesPerTurn == 0 {
		<-s.service.coldReads
		s.service.coldReads <- struct{}{}
	}
}

func (s *Session) exclusive(change func(*memory)) {
	s.unlock()
	s.grew = true
	s.m.exclusive(func() { change(s.m) })
}

// cache runs put unless the key may have been written since the read began.
func (s *Session) cache(kind stampKind, id uint64, put func(*memory)) {
	if s.err == nil {
		s.exclusive(func(m *memory) {
			if !m.stamps.after(kind, id, s.state.seq) {
				put(m)
			}
		})
	}
}

// freeze makes the rest of the read, and writing its reply, see the store as it is now.
func (s *Session) freeze() {
	if s.snapshot == nil && s.service == s.service.main { // a view does not change under a read
		s.unlock()
		s.snapshot = s.service.store.Snapshot()
		s.reader = s.snapshot
	}
}

// skip counts a post that the read passes over, and reports whether the read may go on.
func (s *Session) skip(at position) bool {
	s.skipped++
	s.lastSkipped = at
	if s.skipped%stepsPerPause == 0 {
		s.pause()
	}
	return !s.cut()
}

// cut reports whether the read stopped for having skipped too many posts.
func (s *Session) cut() bool { return s.maxSkipped > 0 && s.skipped >= s.maxSkipped }
