package model

// OfFirstRelease is the model of data that the first release stored for a history, once it is migrated.
// That release had no may-see rule for writes, and kept nothing of what lies above a deleted post.
func OfFirstRelease(history []Command) *Model {
	m := New()
	m.firstRelease = true
	for _, write := range history {
		m.Apply(write)
	}
	m.firstRelease = false
	clear(m.erased)
	m.ForgetFollowOrder()
	for i := range m.posts {
		p := &m.posts[i]
		if parent := m.find(p.parent); parent != nil && m.deleted[parent.id] {
			p.placeBelow(&post{id: parent.id, author: parent.author}, false)
		} else if parent != nil {
			p.placeBelow(parent, false)
		}
	}
	for i := range m.posts {
		if m.deleted[m.posts[i].id] {
			m.posts[i].parent = ""
		}
	}
	return m
}

// ForgetReactorOrder makes each post's reactions so far tie, as they do in a dump of the first release.
func (m *Model) ForgetReactorOrder() { m.reactorsTieUpTo = m.writes }
