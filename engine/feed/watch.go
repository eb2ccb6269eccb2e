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

// Events is what subscribers are told once a commit is durable.
type Events []event

// event is one of a change to a post, or an effect on a user.
type event struct {
	post *change
	user userEffect
}

// maxPendingEvents bounds the backlog of subscribers' events. Past it, all are told to reload.
const maxPendingEvents = 1 << 16

var (
	reloadMessage = []byte("reload")
	notifyMessage = []byte("notify")
)

// watchers indexes subscribed users by the feeds that they follow, so that a
// post costs as much as it has subscribed followers, however many others it has.
type watchers struct {
	count atomic.Int64
	bytes atomic.Int64 // of the index, which the caches make room for

	pendingLock sync.Mutex
	pending     Events
	lost        bool
	wake        chan struct{}

	mu      sync.Mutex // guards the rest; no read or write ever takes it
	byName  map[string]*watcher
	byFeed  table[idset.Set] // of slots
	slots   []*watcher       // nil where free
	free    []uint32
	timed   map[*watcher]struct{} // those with a timed mute
	session Session
	round   uint64
	message []byte
}

// watcher is a user with subscribers.
type watcher struct {
	name        string
	slot        uint32
	viewer      viewer
	subscribers [2][]*subscriber // by channel
	round       uint64           // the last post that reached it, since one can come by several feeds
}

type subscriber struct{ deliver func([]byte) }

func (ws *watchers) init() {
	ws.wake = make(chan struct{}, 1)
	ws.byName, ws.timed = map[string]*watcher{}, map[*watcher]struct{}{}
}

// Watch calls deliver, from another goroutine, with each message of a user's
// channel for writes after it returns. deliver must not block or keep the message.
func (sv *Service) Watch(channel Channel, user string, now int64, deliver func(message []byte)) (cancel func(), err error) {
	ws, sub := &sv.watchers, &subscriber{deliver}
	ws.mu.Lock()
	defer ws.mu.Unlock()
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
		ws.mu.Lock()
		defer ws.mu.Unlock()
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
		ws.index(w, false)
		delete(ws.byName, w.name)
		ws.slots[w.slot], ws.free = nil, append(ws.free, w.slot)
	}
}

// load reads a watcher's sources and filters, and indexes it by them.
func (ws *watchers) load(sv *Service, w *watcher, now int64) (err error) {
	s := &ws.session
	s.begin(sv, now)
	defer s.end(&err)
	s.unlock()
	ws.index(w, false)
	a := s.viewAs([]byte(w.name))
	w.viewer = s.viewer
	w.viewer.sources, _ = s.loadFollows(&a, new(uint64))
	s.unlock()
	ws.index(w, true)
	return nil
}

const watchedFeedBytes = int(unsafe.Sizeof(idset.Set{})) + tableEntryBytes

// index lists a watcher under each of its sources, or takes it out.
func (ws *watchers) index(w *watcher, add bool) {
	var pacer pace.Pacer
	bytes := w.viewer.sources.Bytes() + int(w.viewer.filters.bytes())
	if delete(ws.timed, w); !add {
		bytes = -bytes
	} else if w.viewer.filters.expires != noFilters.expires {
		ws.timed[w] = struct{}{}
	}
	for feed := range w.viewer.sources.All() {
		set := ws.byFeed.get(feed)
		if set == nil {
			set, bytes = ws.byFeed.add(feed), bytes+watchedFeedBytes
		}
		bytes -= set.Bytes()
		if set.Put(w.slot, add); set.Len() > 0 {
			bytes += set.Bytes()
		} else {
			ws.byFeed.remove(feed)
			bytes -= watchedFeedBytes
		}
		pacer.Step()
	}
	ws.bytes.Add(int64(bytes))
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
