package feed

import (
	"slices"
	"sync"
	"sync/atomic"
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

	pendingLock sync.Mutex
	pending     Events
	lost        bool
	wake        chan struct{}

	mu      sync.Mutex // guards the rest; no read or write ever takes it
	byName  map[string]*watcher
	byFeed  map[uint32]map[*watcher]struct{}
	timed   map[*watcher]struct{} // those with a timed mute
	session Session
	round   uint64
	message []byte
}

// watcher is a user with subscribers.
type watcher struct {
	name        string
	viewer      viewer
	subscribers [2][]*subscriber // by channel
	round       uint64           // the last post that reached it, since one can come by several feeds
}

type subscriber struct{ deliver func([]byte) }

func (ws *watchers) init() {
	ws.wake = make(chan struct{}, 1)
	ws.byName, ws.byFeed, ws.timed = map[string]*watcher{}, map[uint32]map[*watcher]struct{}{}, map[*watcher]struct{}{}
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
		w = &watcher{name: user}
		ws.byName[user] = w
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

func (ws *watchers) remove(w *watcher, channel Channel, sub *subscriber) {
	ws.count.Add(-1)
	w.subscribers[channel] = slices.DeleteFunc(w.subscribers[channel], func(other *subscriber) bool { return other == sub })
	if len(w.subscribers[TimelineChannel])+len(w.subscribers[NotificationsChannel]) == 0 {
		ws.unindex(w)
		delete(ws.byName, w.name)
	}
}

// load reads a watcher's sources and filters, and indexes it by them.
func (ws *watchers) load(sv *Service, w *watcher, now int64) (err error) {
	s := &ws.session
	s.begin(sv, now)
	defer s.end(&err)
	ws.unindex(w)
	a := s.viewAs([]byte(w.name))
	w.viewer = s.viewer
	w.viewer.sources = s.loadFollows(&a, new(uint64))
	s.unlock()
	for feed := range w.viewer.sources.All() {
		if ws.byFeed[feed] == nil {
			ws.byFeed[feed] = map[*watcher]struct{}{}
		}
		ws.byFeed[feed][w] = struct{}{}
	}
	if w.viewer.filters.expires != noFilters.expires {
		ws.timed[w] = struct{}{}
	}
	return nil
}

func (ws *watchers) unindex(w *watcher) {
	for feed := range w.viewer.sources.All() {
		if delete(ws.byFeed[feed], w); len(ws.byFeed[feed]) == 0 {
			delete(ws.byFeed, feed)
		}
	}
	delete(ws.timed, w)
}

func (w *watcher) send(channel Channel, message []byte) {
	for _, sub := range w.subscribers[channel] {
		sub.deliver(message)
	}
}
