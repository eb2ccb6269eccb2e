package model

import "slices"

// objectionsToChanging lists the errors that stop an edit or retag of p, which may be nil.
func (m *Model) objectionsToChanging(p *post, wellFormed bool) []string {
	var objections []string
	if p != nil {
		objections = m.suspension(p.author)
	}
	if !wellFormed || p != nil && p.original != "" {
		objections = append(objections, "ERR")
	}
	return objections
}

func (m *Model) edit(r request) Reply {
	p := m.live(r.args[0])
	now := m.now
	if p != nil {
		now = max(now, p.edited)
	}
	at, ok := m.timeOf(r, now)
	switch objections := m.objectionsToChanging(p, ok); {
	case p == nil || ok && at < p.edited:
		return repeated(integer(0), objections)
	case len(objections) > 0:
		return refused(objections...)
	}
	p.body, p.passages, p.edited = r.args[1], passages(r.args[1]), at
	for _, f := range m.filters {
		if f.kind == "word" {
			m.allowReload(f.user)
		}
	}
	return integer(1)
}

func (m *Model) retag(r request) Reply {
	p, old := m.live(r.args[0]), defaults
	if p != nil {
		old = p.tags
	}
	next, ok := m.tagsOf(r, old)
	switch objections := m.objectionsToChanging(p, ok); {
	case p == nil:
		return repeated(integer(0), objections)
	case len(objections) > 0:
		return refused(objections...)
	}
	for _, user := range p.mentions {
		if p.notify && !slices.Contains(next.mentions, user) {
			m.dropNotice(topic{user, "mention", p.id}, p.author)
		}
	}
	p.tags, p.retagged = next, true
	m.allowReload(everyone)
	return integer(1)
}

type pin struct{ feed, id string }

func (m *Model) pin(r request) Reply {
	wanted, objections := pin{r.args[0], r.args[1]}, m.suspension(r.args[0])
	if p := m.live(wanted.id); p == nil || !p.isIn(wanted.feed) {
		objections = append(objections, "NOPOST")
	}
	switch {
	case slices.Contains(m.pins, wanted):
		return repeated(integer(0), objections)
	case len(objections) > 0:
		return refused(objections...)
	}
	m.pins = append(m.pins, wanted)
	return integer(1)
}

func (m *Model) unpin(r request) Reply {
	return boolean(drop(&m.pins, func(x pin) bool { return x == pin{r.args[0], r.args[1]} }))
}
