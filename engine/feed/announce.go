package feed

import (
	"errors"
	"math"
	"slices"
)

const (
	// messagesPerPass is some milliseconds of sending, after which new events get their turn.
	messagesPerPass = 1 << 15
	// maxSmallAudience is the most subscribers that an event can have and never wait in a lane.
	maxSmallAudience = 64
)

// dispatch sends events until none is left, or stop is closed.
func (ws *watchers) dispatch(sv *Service, now func() int64, stop <-chan struct{}) (err error) {
	for first := true; !closed(stop); first = false {
		events, lost := ws.backlog.take(ws.lanes.count, ws.lanes.oldest())
		if !first && !lost && len(events)+ws.lanes.count == 0 {
			break
		}
		p := pass{watchers: ws, service: sv, now: now(), stop: stop}
		p.run(events, lost || ws.lanes.count > maxPendingEvents)
		err = errors.Join(err, p.err)
	}
	return err
}

func closed(stop <-chan struct{}) bool {
	select {
	case <-stop:
		return true
	default:
		return false
	}
}

// pass is one hold of the subscribers' lock.
type pass struct {
	*watchers
	service  *Service
	now      int64
	stop     <-chan struct{}
	messages int
	err      error
}

func (p *pass) run(events Events, lost bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pass++; lost {
		p.reloadAll()
	}
	if p.now >= p.nextExpiry {
		p.expireMutes()
	}
	// Follows and filters go first: the reload that they cause covers every post here.
	for i := range events {
		if e := &events[i]; e.post == nil && e.user.kind != notified && !closed(p.stop) {
			p.reshape(e)
		}
	}
	for i := 0; i < len(events) && !closed(p.stop); i++ {
		switch e := &events[i]; {
		case e.post == nil:
			if w := p.byName[e.user.name]; w != nil && e.user.kind == notified && !w.viewer.filters.hidden.Has(e.user.ids[0]) {
				w.send(NotificationsChannel, notifyMessage)
			}
		case p.mustWait(e.post):
			p.lanes.add(*e)
		default:
			p.note(p.sendPost(e.post))
		}
	}
	for p.messages = 0; p.lanes.count > 0 && p.messages < messagesPerPass; {
		p.note(p.sendPost(p.lanes.next().post))
	}
}

func (p *pass) note(err error) {
	if p.pacer.Step(); p.err == nil {
		p.err = err
	}
}

// mustWait reports whether an event goes to its author's lane.
func (p *pass) mustWait(c *change) bool {
	if p.messages < messagesPerPass && p.lanes.count == 0 {
		return false
	}
	audience := 0
	eachFeed(&c.item, c.to, func(feed uint32) {
		if set := p.byFeed.get(feed); set != nil {
			audience += set.Len()
		}
	})
	return audience > maxSmallAudience || p.lanes.byAuthor[c.item.author] != nil
}

// reload tells a watcher's subscribers to read their first page again, once in a pass.
func (p *pass) reload(w *watcher) {
	if w.reloaded != p.pass {
		w.reloaded = p.pass
		w.send(TimelineChannel, reloadMessage)
	}
}

func (p *pass) reloadAll() {
	p.lanes = lanes{byAuthor: map[uint32][]event{}}
	for _, w := range p.byName {
		if closed(p.stop) {
			return
		}
		p.note(p.load(p.service, w, p.now))
		p.reload(w)
		w.send(NotificationsChannel, notifyMessage)
	}
}

func (p *pass) expireMutes() {
	p.nextExpiry = math.MaxInt64
	for _, w := range p.byName {
		if p.now >= w.viewer.filters.expires {
			p.note(p.refilter(p.service, w, nil, p.now))
			p.reload(w)
		}
		p.nextExpiry = min(p.nextExpiry, w.viewer.filters.expires)
	}
}

// reshape applies a change of follows or filters, or an erasure, to the watchers that it concerns.
func (p *pass) reshape(e *event) {
	user := &e.user
	if user.kind == erased {
		for _, w := range slices.Collect(p.following(user.id)) {
			if p.reload(w); e.seq > w.loadedAt {
				p.editSources(w, []uint32{user.id}, false)
			}
		}
	}
	w := p.byName[user.name]
	if w == nil {
		return
	}
	w.viewer.life.id = user.id // it may have subscribed before it had an account
	switch p.reload(w); {
	case e.seq <= w.loadedAt:
	case user.kind == erased || len(user.ids) > maxEditedFollows:
		p.note(p.load(p.service, w, p.now))
	case user.kind == filtersEdited:
		p.note(p.refilter(p.service, w, user.ids, p.now))
	default:
		p.editSources(w, user.ids, user.kind == sourcesAdded)
	}
}

// sendPost tells the subscribers in whose timelines a post is, or was.
func (p *pass) sendPost(c *change) (err error) {
	s := &p.session
	s.begin(p.service, p.now)
	defer s.end(&err)
	p.round++
	p.messages++
	p.message = append(append(append(p.message[:0], changeWords[c.kind]...), ' '), c.id...)
	eachFeed(&c.item, c.to, func(feed uint32) {
		for w := range p.following(feed) {
			if w.round == p.round {
				continue
			}
			w.round, s.viewer = p.round, w.viewer
			// A deleted post can no longer be compared with its copies.
			shown := c.kind == changeDelete && s.viewer.screen(&c.item, c.to, true) == verdictShown ||
				c.kind != changeDelete && s.judge(&c.item, c.to, true) == verdictShown
			p.messages++
			if s.pause(); shown {
				w.send(TimelineChannel, p.message)
			}
		}
	})
	return nil
}
