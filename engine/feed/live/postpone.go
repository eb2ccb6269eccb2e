package live

import (
	"feedline/engine/feed/hot"
	"feedline/engine/feed/timeline"
)

// maxPostponed bounds the events that wait for the archive. Past it, their subscribers are told to read again.
const maxPostponed = 256

// postponed is an event that some subscribers' word filters cannot judge without an archived body.
// The others have been sent it, and nobody's later events wait for it.
type postponed struct {
	bodies   timeline.Bodies
	err      error // of the fetch
	watchers []*watcher
	// retry sends the event to one of them, and fallBack tells them to read again.
	retry    func(*timeline.Session, *watcher) (judged bool)
	fallBack func(*watcher)
}

// postpone takes the bodies that the session has asked for, and fetches them on another goroutine.
func (s *Sender) postpone(p *postponed) {
	if p.bodies, s.session.Bodies = s.session.Bodies, (timeline.Bodies{}); s.fetching == maxPostponed {
		p.giveUp()
		return
	}
	s.fetching++
	archive := s.source.Archive
	go func() { // it ends with the archive at the latest
		p.err = p.bodies.Fetch(archive)
		s.fetched <- p
		hot.Signal(s.hub.backlog.wake)
	}()
}

func (p *postponed) giveUp() {
	p.bodies.Close()
	for _, w := range p.watchers {
		p.fallBack(w)
	}
}

// resume sends the postponed events whose fetches have ended.
func (s *Sender) resume() {
	for range len(s.fetched) {
		p := <-s.fetched
		if s.fetching--; p.err != nil {
			p.giveUp()
			continue
		}
		s.session.Bodies = p.bodies
		s.note(s.retry(p))
	}
}

func (s *Sender) retry(p *postponed) (err error) {
	session := s.session.Begin(s.source, s.now)
	defer session.Bodies.Close()
	defer s.end(&err)
	for _, w := range p.watchers {
		if w.look(session); !p.retry(session, w) { // the body has changed since
			p.fallBack(w)
		}
	}
	return nil
}

// end ends a read whose guesses have been dealt with.
func (s *Sender) end(err *error) {
	if s.session.End(err); *err == error(timeline.ErrUnfetched) { //nolint:errorlint // End does not wrap it
		*err = nil
	}
}
