package model

import (
	"slices"

	"feedline/server/model/msg"
)

// Viewed is a post that a user has viewed.
type Viewed struct{ User, id string }

const maxViews = 10_000

func (m *Model) viewsOf(user string) (ids []string) {
	for _, x := range m.Views {
		if x.User == user {
			ids = append(ids, x.id)
		}
	}
	return ids[max(len(ids)-maxViews, 0):]
}

func (m *Model) noteViews(r msg.Request) msg.Reply {
	user := r.Args[0]
	if objections := m.suspension(user); len(objections) > 0 {
		return msg.Refused(objections...)
	}
	known, added := m.viewsOf(user), 0
	for _, id := range r.Args[1:] {
		if !m.MaySee(user, id) {
			continue
		}
		view := Viewed{user, m.content(m.Find(id)).ID}
		drop(&m.Views, func(x Viewed) bool { return x == view })
		if m.Views = append(m.Views, view); !slices.Contains(known, view.id) {
			known, added = append(known, view.id), added+1
		}
	}
	return msg.Int(added)
}
