package live

import (
	"slices"
	"sync"
	"time"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
)

// Events is what subscribers are told once a commit is durable.
type Events []event

// event is one of a change to a post, or an effect on a user.
type event struct {
	post *posting.Change
	user schema.UserEffect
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

// EventsOf copies what subscribers need of an installed commit, if there are any.
func (h *Hub) EventsOf(e *schema.Effects, seq uint64, now int64) (events Events) {
	if h.count.Load() == 0 {
		return nil
	}
	for _, user := range e.Users {
		if user.Kind != schema.EngagementChanged && user.Kind != schema.ListsEdited {
			user.Name = slices.Clone(user.Name)
			events = append(events, event{user: user, seq: seq, at: now})
		}
	}
	for _, p := range e.Posts {
		if p.Kind != schema.ChangeReload {
			c := posting.ChangeOf(p.Kind, p.Post)
			c.ID, c.Bound = slices.Clone(c.ID), p.Bound
			events = append(events, event{post: &c, seq: seq, at: now})
		}
	}
	for _, r := range e.Reloads { // as a post that is in that feed alone
		c := &posting.Change{Kind: r.Kind, Item: schema.Item{Author: r.Author, Flags: schema.IsOnly}, Tags: schema.Tags{To: []uint32{r.Feed}}}
		events = append(events, event{post: c, seq: seq, at: now})
	}
	return events
}

// Announce passes durable commits' events on to subscribers. It does not wait.
func (h *Hub) Announce(events Events) {
	if len(events) > 0 {
		h.backlog.add(events, false)
	}
}

// AnnounceReload stands in for events that were not announced: it has every subscriber told to reload.
func (h *Hub) AnnounceReload() {
	if h.count.Load() > 0 { // one who subscribes later has missed nothing
		h.backlog.add(nil, true)
	}
}

func (b *backlog) add(events Events, lost bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pending = append(b.pending, events...); lost || len(b.pending) > maxPendingEvents {
		b.pending, b.lost = nil, true
	}
	hot.Signal(b.wake)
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

// SubscriberBytes is the size of the index, which cannot be evicted.
func (h *Hub) SubscriberBytes() int64 { return h.bytes.Load() }

// Stats is a reading of a hub.
type Stats struct {
	Subscriptions, SubscriberBytes int64
	LiveBacklog                    int64 // events that subscribers have yet to be sent
	LiveLag                        time.Duration
}

// Stats takes a reading.
func (h *Hub) Stats(now int64) Stats {
	b, since := &h.backlog, now
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.taken > 0 {
		since = b.takenSince
	} else if len(b.pending) > 0 {
		since = b.pending[0].at
	}
	return Stats{h.count.Load(), h.bytes.Load(), b.taken + int64(len(b.pending)), time.Duration(max(0, now-since)) * time.Millisecond}
}

// lanes holds the events with large audiences that had to wait, by author. Authors take turns
// (round robin), so that one's burst delays nobody else, and each one's events keep their order.
type lanes struct {
	byAuthor map[uint32][]event
	turns    []uint32
	count    int
}

func (l *lanes) add(e event) {
	author := e.post.Item.Author
	if l.byAuthor == nil {
		l.byAuthor = map[uint32][]event{}
	}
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
