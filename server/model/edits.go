package model

import (
	"slices"

	"feedline/server/model/msg"
)

// objectionsToChanging lists the errors that stop an edit or retag of p, which may be nil.
func (m *Model) objectionsToChanging(p *Post, wellFormed bool) []string {
	var objections []string
	if p != nil {
		objections = m.suspension(p.Author)
	}
	if !wellFormed || p != nil && p.Original != "" {
		objections = append(objections, "ERR")
	}
	return objections
}

func (m *Model) edit(r msg.Request) msg.Reply {
	p := m.live(r.Args[0])
	now := m.Now
	if p != nil {
		now = max(now, p.Edited)
	}
	at, ok := m.timeOf(r, now)
	switch objections := m.objectionsToChanging(p, ok); {
	case p == nil || ok && at < p.Edited:
		return repeated(msg.Int(0), objections)
	case len(objections) > 0:
		return msg.Refused(objections...)
	}
	p.body, p.passages, p.Edited = r.Args[1], passages(r.Args[1]), at
	for _, f := range m.Filters {
		if f.Kind == "word" {
			m.allowReload(f.User)
		}
	}
	return msg.Int(1)
}

func (m *Model) retag(r msg.Request) msg.Reply {
	p, old := m.live(r.Args[0]), defaults
	if p != nil {
		old = p.tags
	}
	next, ok := m.tagsOf(r, old)
	switch objections := m.objectionsToChanging(p, ok); {
	case p == nil:
		return repeated(msg.Int(0), objections)
	case len(objections) > 0:
		return msg.Refused(objections...)
	}
	for _, user := range p.mentions {
		if p.notify && !slices.Contains(next.mentions, user) {
			m.dropNotice(topic{user, "mention", p.ID}, p.Author)
		}
	}
	p.tags, p.Retagged = next, true
	m.allowReload(everyone)
	return msg.Int(1)
}

// Pin is a post that is pinned to a feed.
type Pin struct{ Feed, ID string }

func (m *Model) pin(r msg.Request) msg.Reply {
	wanted, objections := Pin{r.Args[0], r.Args[1]}, m.suspension(r.Args[0])
	if p := m.live(wanted.ID); p == nil || !p.isIn(wanted.Feed) {
		objections = append(objections, "NOPOST")
	}
	switch {
	case slices.Contains(m.Pins, wanted):
		return repeated(msg.Int(0), objections)
	case len(objections) > 0:
		return msg.Refused(objections...)
	}
	m.Pins = append(m.Pins, wanted)
	return msg.Int(1)
}

func (m *Model) unpin(r msg.Request) msg.Reply {
	return msg.Bool(drop(&m.Pins, func(x Pin) bool { return x == Pin{r.Args[0], r.Args[1]} }))
}
