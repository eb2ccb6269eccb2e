package model

import "feedline/server/model/msg"

// OfFirstRelease is the model of data that the first release stored for a history, once it is migrated.
// That release had no may-see rule for writes, and kept nothing of what lies above a deleted post.
func OfFirstRelease(history []msg.Command) *Model {
	m := New()
	m.firstRelease = true
	for _, write := range history {
		m.Apply(write)
	}
	m.firstRelease = false
	clear(m.erased)
	m.ForgetFollowOrder()
	for i := range m.Posts {
		p := &m.Posts[i]
		if parent := m.Find(p.Parent); parent != nil && m.Deleted[parent.ID] {
			p.placeBelow(&Post{ID: parent.ID, Author: parent.Author}, false)
		} else if parent != nil {
			p.placeBelow(parent, false)
		}
	}
	for i := range m.Posts {
		if m.Deleted[m.Posts[i].ID] {
			m.Posts[i].Parent = ""
		}
	}
	return m
}

// ForgetReactorOrder makes each post's reactions so far tie, as they do in a dump of the first release.
func (m *Model) ForgetReactorOrder() { m.reactorsTieUpTo = m.writes }
