package live

import (
	"context"
	"math"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
	"feedline/engine/feed/timeline"
)

const (
	// messagesPerPass is some milliseconds of sending, after which new events get their turn.
	messagesPerPass = 1 << 12
	// maxSmallAudience is the most subscribers that an event can have and never wait in a lane.
	maxSmallAudience = 64
)

var (
	reloadMessage = []byte("reload")
	notifyMessage = []byte("notify")
)

// Sender is the state of the one goroutine that sends a hub's events.
type Sender struct {
	*index // it is used only in a pass, which is one hold of the hub's lock
	// Wake is signalled when there are events.
	Wake <-chan struct{}

	lanes       lanes
	pass, round uint64
	now         int64
	messages    int
	message     []byte
	err         error

	fetching int // how many events are postponed
	fetched  chan *postponed
}

// NewSender returns the hub's sender.
func (h *Hub) NewSender() *Sender {
	return &Sender{index: &h.index, Wake: h.backlog.wake, fetched: make(chan *postponed, maxPostponed)}
}

// Send sends events until none is left or ctx ends, and reloads those whose timed mutes have run out.
func (s *Sender) Send(ctx context.Context, now func() int64) error {
	s.err = nil
	for first := true; ctx.Err() == nil; first = false {
		events, lost := s.hub.backlog.take(s.lanes.count, s.lanes.oldest())
		if !first && !lost && len(events)+s.lanes.count+len(s.fetched) == 0 {
			break
		}
		s.now = now()
		s.runPass(ctx, events, lost || s.lanes.count > maxPendingEvents)
	}
	return s.err
}

func (s *Sender) runPass(ctx context.Context, events Events, lost bool) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if s.pass, s.messages = s.pass+1, 0; lost {
		s.reloadAll(ctx)
	}
	if s.now >= s.nextExpiry {
		s.expireMutes()
	}
	// Follows and filters go first: the reload that they cause covers every post here.
	for i := range events {
		if e := &events[i]; e.post == nil && !e.isOfGroups() && ctx.Err() == nil {
			s.reshape(e)
		}
	}
	s.resume()
	for i := 0; i < len(events) && ctx.Err() == nil; i++ {
		switch e := &events[i]; {
		case e.post == nil:
			if w := s.byName[string(e.user.Name)]; w != nil && e.isOfGroups() && len(w.subscribers[Notifications]) > 0 {
				s.note(s.notify(w, &e.user))
			}
		case s.mustWait(e.post):
			s.lanes.add(*e)
		default:
			s.note(s.sendPost(e.post))
		}
	}
	for s.messages = 0; s.lanes.count > 0 && s.messages < messagesPerPass; {
		s.note(s.sendPost(s.lanes.next().post))
	}
}

func (e *event) isOfGroups() bool {
	return e.user.Kind == schema.Notified || e.user.Kind == schema.GroupsChanged
}

// notify tells a watcher of a change to their groups, unless it is a new actor whom they are not shown.
func (s *Sender) notify(w *watcher, e *schema.UserEffect) (err error) {
	tell := func(w *watcher) { w.send(Notifications, notifyMessage) }
	if w.viewer.ID = e.ID; e.Kind == schema.GroupsChanged {
		tell(w)
		return nil
	}
	session := s.session.Begin(s.source, s.now)
	defer s.end(&err)
	w.look(session)
	if !tellOfActor(session, w, e.Post, e.IDs[0]) {
		post, actor := e.Post, e.IDs[0]
		s.postpone(&postponed{watchers: []*watcher{w}, fallBack: tell,
			retry: func(session *timeline.Session, w *watcher) bool { return tellOfActor(session, w, post, actor) }})
	}
	return nil
}

// tellOfActor reports false, having sent nothing, if it lacks an archived body.
func tellOfActor(session *timeline.Session, w *watcher, post uint64, actor uint32) (judged bool) {
	shows, _ := session.Notifies(post)
	if judged = session.Guesses() == 0; judged && shows && !session.Shuns(actor) {
		w.send(Notifications, notifyMessage)
	}
	return judged
}

func (s *Sender) note(err error) {
	if s.pacer.Step(); s.err == nil {
		s.err = err
	}
}

// mustWait reports whether an event goes to its author's lane.
func (s *Sender) mustWait(c *posting.Change) bool {
	if s.messages < messagesPerPass && s.lanes.count == 0 {
		return false
	} else if c.Item.Is(schema.IsRepost) { // those of a viral post each have a small audience, and together a large one
		return true
	}
	audience := 0
	schema.EachFeed(&c.Item, c.To, func(feed uint32) {
		if set := s.byFeed.Get(feed); set != nil {
			audience += set.Len()
		}
	})
	return audience > maxSmallAudience || s.lanes.byAuthor[c.Item.Author] != nil
}

// reload tells a watcher's subscribers to read their first page again, once in a pass.
func (s *Sender) reload(w *watcher) {
	if w.reloaded != s.pass {
		w.reloaded = s.pass
		w.send(Timeline, reloadMessage)
	}
}

func (s *Sender) reloadAll(ctx context.Context) {
	s.lanes = lanes{}
	for _, w := range s.byName {
		if ctx.Err() != nil {
			return
		}
		s.note(s.load(w, s.now))
		s.reload(w)
		w.send(Notifications, notifyMessage)
	}
}

func (s *Sender) expireMutes() {
	s.nextExpiry = math.MaxInt64
	for _, w := range s.byName {
		if s.now >= w.viewer.Filters.Expires {
			s.note(s.refilter(w, nil, s.now))
			s.reload(w)
			w.send(Notifications, notifyMessage)
		}
		s.nextExpiry = min(s.nextExpiry, w.viewer.Filters.Expires)
	}
}

// reshape applies a change of follows or filters, or an erasure, to the watchers that it concerns.
func (s *Sender) reshape(e *event) {
	user := &e.user
	if user.Kind == schema.Suspension || user.Kind == schema.Erased { // nothing says in whose groups they are
		for _, w := range s.byName {
			if user.Kind == schema.Suspension {
				w.send(Notifications, notifyMessage)
			} else if w.viewer.Filters.Hidden.Has(user.ID) { // a mention of them hides a post no longer
				s.reload(w)
			}
		}
	}
	if user.Kind == schema.Erased {
		for _, w := range slices.Collect(s.following(user.ID)) {
			w.send(Notifications, notifyMessage)
			if s.reload(w); e.seq > w.loadedAt {
				s.editSources(w, []uint32{user.ID}, false)
			}
		}
	}
	w := s.byName[string(user.Name)]
	if w == nil || user.Kind == schema.Suspension {
		return
	}
	w.send(Notifications, notifyMessage) // it may hide an actor, or a post that a group is tied to
	w.viewer.ID = user.ID                // it may have subscribed before it had an account
	switch s.reload(w); {
	case e.seq <= w.loadedAt:
	case user.Kind == schema.Erased || len(user.IDs) > hot.MaxEditedFollows:
		s.note(s.load(w, s.now))
	case user.Kind == schema.FiltersEdited:
		s.note(s.refilter(w, user.IDs, s.now))
	default:
		s.editSources(w, user.IDs, user.Kind == schema.SourcesAdded)
	}
}

// sendPost tells the subscribers in whose timelines a post is, or was.
func (s *Sender) sendPost(c *posting.Change) (err error) {
	session := s.session.Begin(s.source, s.now)
	defer s.end(&err)
	s.round++
	s.messages++
	var p hot.Post
	var unjudged []*watcher
	schema.EachFeed(&c.Item, c.To, func(feed uint32) {
		for w := range s.following(feed) {
			if w.round == s.round {
				continue
			}
			w.round, s.messages = s.round, s.messages+1
			w.look(session)
			session.Pause()
			if !s.tellOfPost(session, w, c, &p) {
				unjudged = append(unjudged, w)
			}
		}
	})
	if unjudged != nil {
		s.postpone(&postponed{watchers: unjudged, fallBack: s.reload, retry: func(session *timeline.Session, w *watcher) bool {
			follows := false
			schema.EachFeed(&c.Item, c.To, func(feed uint32) { follows = follows || w.viewer.Sources.Has(feed) })
			return !follows || s.tellOfPost(session, w, c, new(hot.Post))
		}})
	}
	return nil
}

// tellOfPost reports false, having sent nothing, if it lacks an archived body.
func (s *Sender) tellOfPost(session *timeline.Session, w *watcher, c *posting.Change, p *hot.Post) (judged bool) {
	guesses := session.Guesses()
	switch kind, told := session.EventOf(c, p); {
	case session.Guesses() > guesses:
		return false
	case told && kind == schema.ChangeReload:
		s.reload(w)
	case told:
		s.message = append(append(append(s.message[:0], kind.String()...), ' '), c.ID...)
		w.send(Timeline, s.message)
	}
	return true
}
