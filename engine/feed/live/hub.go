// Package live tells subscribers of changes to their timelines and notifications.
//
// Subscribed users are indexed by the feeds that they follow, so a post costs as
// much as it has subscribed followers, however many others it has. One goroutine
// sends, once a write is durable. No read or write ever waits for it.
package live

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/slab"
	"feedline/engine/feed/timeline"
	"feedline/engine/pace"
)

// Channel is a kind of live update.
type Channel byte

// The channels that a user has.
const (
	Timeline Channel = iota
	Notifications
)

// Hub is the subscribers of one node.
type Hub struct {
	count, bytes atomic.Int64
	backlog      backlog

	// joining lets one subscription at a time compete for mu, so that a crowd of them delays no event.
	joining sync.Mutex
	mu      sync.Mutex
	index   index
}

// index is reached only under the hub's lock.
type index struct {
	hub    *Hub
	source timeline.Source
	byName map[string]*watcher
	byFeed slab.Table[idset.Set] // of slots
	slots  slab.Slots[watcher]
	// nextExpiry is no later than the end of any watcher's timed mute.
	nextExpiry int64
	session    timeline.Session
	pacer      pace.Pacer
}

// watcher is a user with subscribers.
type watcher struct {
	name        string
	slot        uint32
	viewer      timeline.Viewer
	subscribers [2][]*subscriber // by channel
	round       uint64           // the last post that reached it, since one can come by several feeds
	reloaded    uint64           // the last pass that told it to reload
	loadedAt    uint64           // the viewer reflects every write up to here
}

type subscriber struct{ deliver func([]byte) }

// NewHub reads subscribers' follows and filters from a node.
func NewHub(node *timeline.Node) *Hub {
	h := &Hub{backlog: backlog{wake: make(chan struct{}, 1)}}
	h.index = index{hub: h, source: timeline.Source{Node: node}, byName: map[string]*watcher{}}
	return h
}

// look makes the watcher a session's viewer.
func (w *watcher) look(s *timeline.Session) {
	s.Viewer = w.viewer
	s.Viewer.Follows, s.Viewer.HasFollows = w.viewer.Sources, true
}

// join runs a change of subscriptions under the lock.
func (h *Hub) join(change func(*index)) {
	h.joining.Lock()
	defer h.joining.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.index)
}

// Watch calls deliver, from another goroutine, with each message of a user's
// channel for writes after it returns. deliver must not block or keep the message.
func (h *Hub) Watch(channel Channel, user string, now int64, deliver func(message []byte)) (cancel func(), err error) {
	var w *watcher
	sub := &subscriber{deliver}
	h.count.Add(1) // before loading, so that a write is either loaded or announced
	h.join(func(x *index) {
		if w = x.byName[user]; w == nil {
			w = &watcher{name: user, viewer: timeline.Viewer{Filters: graph.NoFilters}}
			w.slot, x.byName[user] = x.slots.Take(w), w
			err = x.load(w, now)
		}
		if w.subscribers[channel] = append(w.subscribers[channel], sub); err != nil {
			x.remove(w, channel, sub)
		}
	})
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { h.join(func(x *index) { x.remove(w, channel, sub) }) }), nil
}

func (x *index) remove(w *watcher, channel Channel, sub *subscriber) {
	x.hub.count.Add(-1)
	w.subscribers[channel] = slices.DeleteFunc(w.subscribers[channel], func(other *subscriber) bool { return other == sub })
	if len(w.subscribers[Timeline])+len(w.subscribers[Notifications]) == 0 {
		x.setSources(w, idset.Set{})
		x.setFilters(w, graph.NoFilters)
		delete(x.byName, w.name)
		x.slots.Release(w.slot)
	}
}

// charge counts the index's memory, which the caches make room for.
func (x *index) charge(bytes int64) {
	x.hub.bytes.Add(bytes)
	x.source.Memory.Lent.Add(bytes)
}

// load reads a watcher's sources and filters, and indexes it by them.
func (x *index) load(w *watcher, now int64) (err error) {
	s := x.session.Begin(x.source, now)
	defer s.End(&err)
	a := schema.Accounts.Named(&s.Reader, []byte(w.name))
	w.viewer.Incarnation, w.loadedAt = a.Incarnation, s.State.Seq
	x.setFilters(w, graph.LoadFilters(&s.Reader, &a))
	sources, _ := graph.Follows.Sources(&s.Reader, a.Incarnation)
	x.setSources(w, sources)
	return nil
}

// refilter brings a watcher's filters up to date, after a change that concerns some others or, with none, anyone.
func (x *index) refilter(w *watcher, others []uint32, now int64) (err error) {
	s := x.session.Begin(x.source, now)
	defer s.End(&err)
	x.setFilters(w, w.viewer.Filters.Refreshed(&s.Reader, w.viewer.ID, others))
	return nil
}

func (x *index) setFilters(w *watcher, f *graph.Filters) {
	x.charge(f.Bytes() - w.viewer.Filters.Bytes())
	w.viewer.Filters, x.nextExpiry = f, min(x.nextExpiry, f.Expires)
}

// setSources lists a watcher under exactly these feeds.
func (x *index) setSources(w *watcher, sources idset.Set) {
	old := w.viewer.Sources
	for feed := range old.All() {
		if !sources.Has(feed) {
			x.list(w, feed, false)
		}
	}
	for feed := range sources.All() {
		if !old.Has(feed) {
			x.list(w, feed, true)
		}
	}
	x.charge(int64(sources.Bytes() - old.Bytes()))
	w.viewer.Sources = sources
}

// editSources applies a follow or an unfollow to a watcher.
func (x *index) editSources(w *watcher, feeds []uint32, add bool) {
	sources := &w.viewer.Sources
	before := sources.Bytes()
	for _, feed := range feeds {
		if sources.Has(feed) != add {
			sources.Put(feed, add)
			x.list(w, feed, add)
		}
	}
	x.charge(int64(sources.Bytes() - before))
}

const watchedFeedBytes = 32 + slab.TableEntryBytes

// list puts a watcher under a feed, or takes it out.
func (x *index) list(w *watcher, feed uint32, add bool) {
	set, bytes := x.byFeed.Get(feed), 0
	if set == nil {
		set, bytes = x.byFeed.Add(feed), watchedFeedBytes
	}
	bytes -= set.Bytes()
	if set.Put(w.slot, add); set.Len() > 0 {
		bytes += set.Bytes()
	} else {
		x.byFeed.Remove(feed)
		bytes -= watchedFeedBytes
	}
	x.charge(int64(bytes))
	x.pacer.Step()
}

// following yields the watchers who have a feed as a source.
func (x *index) following(feed uint32) iter.Seq[*watcher] {
	return func(yield func(*watcher) bool) {
		if set := x.byFeed.Get(feed); set != nil {
			for slot := range set.All() {
				if !yield(x.slots.All[slot]) {
					return
				}
			}
		}
	}
}

func (w *watcher) send(channel Channel, message []byte) {
	for _, sub := range w.subscribers[channel] {
		sub.deliver(message)
	}
}
