package feed

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"feedline/engine/feed/idset"
	"feedline/engine/pace"
)

// Channel is a kind of live update.
type Channel byte

// The channels that a user has.
const (
	TimelineChannel Channel = iota
	NotificationsChannel
)

var (
	reloadMessage = []byte("reload")
	notifyMessage = []byte("notify")
)

// watchers indexes subscribed users by the feeds that they follow, so that a
// post costs as much as it has subscribed followers, however many others it has.
type watchers struct {
	count atomic.Int64
	bytes atomic.Int64 // of the index, which the caches make room for

	backlog backlog

	// joining lets one subscription at a time compete for mu, so that a crowd of them delays no event.
	joining sync.Mutex
	mu      sync.Mutex // guards the rest; no read or write ever takes it
	byName  map[string]*watcher
	byFeed  table[idset.Set] // of slots
	slots   []*watcher       // nil where free
	free    []uint32
	// nextExpiry is no later than the end of any watcher's timed mute.
	nextExpiry int64
	session    Session
	pacer      pace.Pacer
	lanes      lanes
	round      uint64
	pass       uint64
	message    []byte
}

// watcher is a user with subscribers.
type watcher struct {
	name        string
	slot        uint32
	viewer      viewer
	subscribers [2][]*subscriber // by channel
	round       uint64           // the last post that reached it, since one can come by several feeds
	reloaded    uint64           // the last pass that told it to reload
	loadedAt    uint64           // the viewer reflects every write up to here
}

type subscriber struct{ deliver func([]byte) }

func (ws *watchers) init() {
	ws.backlog.wake = make(chan struct{}, 1)
	ws.byName, ws.lanes.byAuthor = map[string]*watcher{}, map[uint32][]event{}
}

// join takes the lock for a change of subscriptions, and returns what releases it.
func (ws *watchers) join() (leave func()) {
	ws.joining.Lock()
	ws.mu.Lock()
	return func() {
		ws.mu.Unlock()
		ws.joining.Unlock()
	}
}

// Watch calls deliver, from another goroutine, with each message of a user's
// channel for writes after it returns. deliver must not block or keep the message.
func (sv *Service) Watch(channel Channel, user string, now int64, deliver func(message []byte)) (cancel func(), err error) {
	ws, sub := &sv.watchers, &subscriber{deliver}
	defer ws.join()()
	ws.count.Add(1) // before loading, so that a write is either loaded or announced
	w := ws.byName[user]
	if w == nil {
		w = ws.add(user)
		err = ws.load(sv.main, w, now)
	}
	w.subscribers[channel] = append(w.subscribers[channel], sub)
	if err != nil {
		ws.remove(w, channel, sub)
		return nil, err
	}
	return sync.OnceFunc(func() {
		defer ws.join()()
		ws.remove(w, channel, sub)
	}), nil
}

func (ws *watchers) add(name string) *watcher {
	w := &watcher{name: name, slot: uint32(len(ws.slots)), viewer: viewer{filters: noFilters}}
	if n := len(ws.free); n > 0 {
		w.slot, ws.free = ws.free[n-1], ws.free[:n-1]
	} else {
		ws.slots = append(ws.slots, nil)
	}
	ws.slots[w.slot], ws.byName[name] = w, w
	return w
}

func (ws *watchers) remove(w *watcher, channel Channel, sub *subscriber) {
	ws.count.Add(-1)
	w.subscribers[channel] = slices.DeleteFunc(w.subscribers[channel], func(other *subscriber) bool { return other == sub })
	if len(w.subscribers[TimelineChannel])+len(w.subscribers[NotificationsChannel]) == 0 {
		ws.setSources(w, idset.Set{})
		ws.setFilters(w, noFilters)
		delete(ws.byName, w.name)
		ws.slots[w.slot], ws.free = nil, append(ws.free, w.slot)
	}
}

// load reads a watcher's sources and filters, and indexes it by them.
func (ws *watchers) load(sv *Service, w *watcher, now int64) (err error) {
	s := &ws.session
	s.begin(sv, now)
	defer s.end(&err)
	a := s.find([]byte(w.name))
	w.viewer.life, w.loadedAt = a.life, s.state.seq
	ws.setFilters(w, s.loadFilters(a))
	sources, _ := s.loadFollows(&a, new(uint64))
	s.unlock()
	ws.setSources(w, sources)
	return nil
}

// refilter brings a watcher's filters up to date, after a change that concerns some others or, with none, anyone.
func (ws *watchers) refilter(sv *Service, w *watcher, others []uint32, now int64) (err error) {
	s := &ws.session
	s.begin(sv, now)
	defer s.end(&err)
	ws.setFilters(w, s.refreshFilters(w.viewer.filters, s.standing(w.viewer.life.id), others))
	return nil
}

func (ws *watchers) setFilters(w *watcher, f *filters) {
	ws.bytes.Add(f.bytes() - w.viewer.filters.bytes())
	w.viewer.filters, ws.nextExpiry = f, min(ws.nextExpiry, f.expires)
}

// setSources lists a watcher under exactly these feeds.
func (ws *watchers) setSources(w *watcher, sources idset.Set) {
	old := w.viewer.sources
	for feed := range old.All() {
		if !sources.Has(feed) {
			ws.index(w, feed, false)
		}
	}
	for feed := range sources.All() {
		if !old.Has(feed) {
			ws.index(w, feed, true)
		}
	}
	ws.bytes.Add(int64(sources.Bytes() - old.Bytes()))
	w.viewer.sources = sources
}

// editSources applies a follow or an unfollow to a watcher.
func (ws *watchers) editSources(w *watcher, feeds []uint32, add bool) {
	sources := &w.viewer.sources
	ws.bytes.Add(-int64(sources.Bytes()))
	for _, feed := range feeds {
		if sources.Has(feed) != add {
			sources.Put(feed, add)
			ws.index(w, feed, add)
		}
	}
	ws.bytes.Add(int64(sources.Bytes()))
}

const watchedFeedBytes = int(unsafe.Sizeof(idset.Set{})) + tableEntryBytes

// index lists a watcher under a feed, or takes it out.
func (ws *watchers) index(w *watcher, feed uint32, add bool) {
	set, bytes := ws.byFeed.get(feed), 0
	if set == nil {
		set, bytes = ws.byFeed.add(feed), watchedFeedBytes
	}
	bytes -= set.Bytes()
	if set.Put(w.slot, add); set.Len() > 0 {
		bytes += set.Bytes()
	} else {
		ws.byFeed.remove(feed)
		bytes -= watchedFeedBytes
	}
	ws.bytes.Add(int64(bytes))
	ws.pacer.Step()
}

// following yields the watchers who have a feed as a source.
func (ws *watchers) following(feed uint32) iter.Seq[*watcher] {
	return func(yield func(*watcher) bool) {
		if set := ws.byFeed.get(feed); set != nil {
			for slot := range set.All() {
				if !yield(ws.slots[slot]) {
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
