package model

import "slices"

// viewed is a post that a user has viewed.
type viewed struct{ user, id string }

const maxViews = 10_000

func (m *Model) viewsOf(user string) (ids []string) {
	for _, x := range m.views {
		if x.user == user {
			ids = append(ids, x.id)
		}
	}
	return ids[max(len(ids)-maxViews, 0):]
}

func (m *Model) noteViews(r request) Reply {
	user := r.args[0]
	if objections := m.suspension(user); len(objections) > 0 {
		return refused(objections...)
	}
	known, added := m.viewsOf(user), 0
	for _, id := range r.args[1:] {
		if !m.MaySee(user, id) {
			continue
		}
		view := viewed{user, m.content(m.find(id)).id}
		drop(&m.views, func(x viewed) bool { return x == view })
		if m.views = append(m.views, view); !slices.Contains(known, view.id) {
			known, added = append(known, view.id), added+1
		}
	}
	return integer(added)
}
