package feed

import (
	"errors"
	"slices"
)

// eventsOf copies what subscribers need of a commit, if there are any. The
// effects point into requests, which do not outlive their replies.
func (ws *watchers) eventsOf(e *effects) (events Events) {
	if ws.count.Load() == 0 {
		return nil
	}
	for _, user := range e.users {
		if user.kind != tasteChanged && user.kind != groupsChanged {
			events = append(events, event{user: user})
		}
	}
	for _, p := range e.posts {
		events = append(events, event{post: &change{kind: p.kind, item: p.post.item, id: slices.Clone(p.post.id), to: p.post.to}})
	}
	return events
}

// Announce passes durable commits' events on to subscribers. It does not wait.
func (sv *Service) Announce(events Events) {
	if len(events) == 0 {
		return
	}
	ws := &sv.watchers
	ws.pendingLock.Lock()
	defer ws.pendingLock.Unlock()
	if ws.pending = append(ws.pending, events...); len(ws.pending) > maxPendingEvents {
		ws.pending, ws.lost = nil, true
	}
	signal(ws.wake)
}

// lose has every subscriber told to reload.
func (ws *watchers) lose() {
	if ws.count.Load() == 0 {
		return // one who subscribes later has missed nothing
	}
	ws.pendingLock.Lock()
	defer ws.pendingLock.Unlock()
	ws.lost = true
	signal(ws.wake)
}

// dispatch sends the pending events, and reloads those whose timed mutes have run out.
func (ws *watchers) dispatch(sv *Service, now int64) (err error) {
	ws.pendingLock.Lock()
	events, lost := ws.pending, ws.lost
	ws.pending, ws.lost = nil, false
	ws.pendingLock.Unlock()

	ws.mu.Lock()
	defer ws.mu.Unlock()
	// Reloads go first and once each: loading gives the present, which covers every event here.
	for w := range ws.outdated(events, lost, now) {
		err = errors.Join(err, ws.load(sv, w, now))
		w.send(TimelineChannel, reloadMessage)
		if lost {
			w.send(NotificationsChannel, notifyMessage)
		}
	}
	for _, e := range events {
		if e.post != nil {
			err = errors.Join(err, ws.sendPost(sv, e.post, now))
		} else if w := ws.byName[e.user.name]; w != nil && e.user.kind == notified && !w.viewer.filters.hidden.Has(e.user.ids[0]) {
			w.send(NotificationsChannel, notifyMessage)
		}
	}
	return err
}

// outdated finds the watchers whose sources or filters have changed.
func (ws *watchers) outdated(events Events, all bool, now int64) map[*watcher]struct{} {
	outdated := map[*watcher]struct{}{}
	if all {
		for _, w := range ws.byName {
			outdated[w] = struct{}{}
		}
	}
	for w := range ws.timed {
		if now >= w.viewer.filters.expires {
			outdated[w] = struct{}{}
		}
	}
	for _, e := range events {
		if e.post != nil || e.user.kind == notified {
			continue
		}
		if w := ws.byName[e.user.name]; w != nil {
			outdated[w] = struct{}{}
		}
		if e.user.kind == erased {
			for w := range ws.following(e.user.id) {
				outdated[w] = struct{}{}
			}
		}
	}
	return outdated
}

// sendPost tells the subscribers in whose timelines a post is, or was.
func (ws *watchers) sendPost(sv *Service, c *change, now int64) (err error) {
	s := &ws.session
	s.begin(sv, now)
	defer s.end(&err)
	if viewers := ws.byFeed.get(c.item.author); viewers != nil && c.item.is(isRepost) && c.kind != changeDelete {
		s.copies = s.loadCopies(&c.item, viewers.Len())
		defer func() { s.copies = copies{} }()
	}
	ws.round++
	ws.message = append(append(append(ws.message[:0], changeWords[c.kind]...), ' '), c.id...)
	eachFeed(&c.item, c.to, func(feed uint32) {
		for w := range ws.following(feed) {
			if w.round == ws.round {
				continue
			}
			w.round, s.viewer = ws.round, w.viewer
			// A deleted post can no longer be compared with its copies.
			shown := c.kind == changeDelete && s.viewer.screen(&c.item, c.to, true) == verdictShown ||
				c.kind != changeDelete && s.judge(&c.item, c.to, true) == verdictShown
			if s.pause(); shown {
				w.send(TimelineChannel, ws.message)
			}
		}
	})
	return nil
}
