package feed

import (
	"slices"
	"sync"
)

// Events is what subscribers are told once a commit is durable.
type Events []event

// event is one of a change to a post, or an effect on a user.
type event struct {
	post *change
	user userEffect
	seq  uint64 // the end of its commit
	at   int64
}

// maxPendingEvents bounds the backlog of subscribers' events. Past it, all are told to reload.
const maxPendingEvents = 1 << 16

// backlog is the events that have been announced and not yet sent.
type backlog struct {
	mu      sync.Mutex
	pending Events
	lost    bool
	wake    chan struct{}

	// These describe the events that the sender has taken.
	taken, takenSince int64
}

// eventsOf copies what subscribers need of a commit, if there are any. The
// effects point into requests, which do not outlive their replies.
func (ws *watchers) eventsOf(e *effects, seq uint64, now int64) (events Events) {
	if ws.count.Load() == 0 {
		return nil
	}
	for _, user := range e.users {
		if user.kind != tasteChanged && user.kind != groupsChanged {
			events = append(events, event{user: user, seq: seq, at: now})
		}
	}
	for _, p := range e.posts {
		c := &change{kind: p.kind, item: p.post.item, id: slices.Clone(p.post.id), to: p.post.to}
		events = append(events, event{post: c, seq: seq, at: now})
	}
	return events
}

// Announce passes durable commits' events on to subscribers. It does not wait.
func (sv *Service) Announce(events Events) {
	if len(events) == 0 {
		return
	}
	b := &sv.watchers.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pending = append(b.pending, events...); len(b.pending) > maxPendingEvents {
		b.pending, b.lost = nil, true
	}
	signal(b.wake)
}

// lose has every subscriber told to reload.
func (ws *watchers) lose() {
	if ws.count.Load() == 0 {
		return // one who subscribes later has missed nothing
	}
	b := &ws.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lost = true
	signal(b.wake)
}

// take empties the backlog. The sender still holds some events from before, the oldest from a time.
func (b *backlog) take(held int, since int64) (events Events, lost bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	events, lost = b.pending, b.lost
	b.pending, b.lost = nil, false
	if held == 0 && len(events) > 0 {
		since = events[0].at
	}
	b.taken, b.takenSince = int64(held+len(events)), since
	return events, lost
}

// measure returns how many events wait, and for how many milliseconds the oldest has.
func (b *backlog) measure(now int64) (events, lagMs int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.taken > 0:
		return b.taken + int64(len(b.pending)), max(0, now-b.takenSince)
	case len(b.pending) > 0:
		return int64(len(b.pending)), max(0, now-b.pending[0].at)
	}
	return 0, 0
}

// lanes holds the events with large audiences that had to wait, by author. Authors
// take turns, so that one's burst delays nobody else, and each one's events keep their order.
type lanes struct {
	byAuthor map[uint32][]event
	turns    []uint32
	count    int
}

func (l *lanes) add(e event) {
	author := e.post.item.author
	if l.byAuthor[author] == nil {
		l.turns = append(l.turns, author)
	}
	l.byAuthor[author] = append(l.byAuthor[author], e)
	l.count++
}

func (l *lanes) next() event {
	author := l.turns[0]
	lane := l.byAuthor[author]
	if l.turns, l.count = l.turns[1:], l.count-1; len(lane) == 1 {
		delete(l.byAuthor, author)
	} else {
		l.byAuthor[author], l.turns = lane[1:], append(l.turns, author)
	}
	return lane[0]
}

// oldest is the time of the event that has waited longest.
func (l *lanes) oldest() (at int64) {
	for _, lane := range l.byAuthor {
		if at == 0 || lane[0].at < at {
			at = lane[0].at
		}
	}
	return at
}
