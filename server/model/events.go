package model

import (
	"slices"
	"strings"
)

// MustHear returns the messages that a subscriber of reader's timeline is owed
// for the one write that turned before into m. A `reload` stands in for any.
func (m *Model) MustHear(reader string, before *Model) []string {
	was, is := view{Model: before, reader: reader}.timeline(), view{Model: m, reader: reader}.timeline()
	var messages []string
	for _, p := range is {
		switch old := before.find(p.id); {
		case old == nil:
			messages = append(messages, "post "+p.id)
		case !slices.Contains(was, old):
			if m.Reshaped(reader, before) {
				return []string{"reload"}
			}
		case before.entry(old).diff(m.entry(p)) != "":
			messages = append(messages, "edit "+p.id)
		}
	}
	for _, old := range was {
		if m.deleted[old.id] {
			messages = append(messages, "delete "+old.id)
		} else if !slices.Contains(is, m.find(old.id)) && m.Reshaped(reader, before) {
			return []string{"reload"}
		}
	}
	return messages
}

// Reshaped reports whether reader's sources or filters were written to since before.
func (m *Model) Reshaped(reader string, before *Model) bool {
	return m.reshaped[reader] > before.writes
}

// MayHear reports whether `post <id>`, `edit <id>` or `delete <id>` is true of
// reader's timeline, even if it is redundant.
func (m *Model) MayHear(reader, message string) bool {
	word, id, _ := strings.Cut(message, " ")
	home, p := view{Model: m, reader: reader}, m.find(id)
	switch {
	case p == nil:
		return false
	case word == "delete":
		return m.deleted[id] && p.reaches(home.subscribed)
	}
	return (word == "post" || word == "edit" && m.content(p).edited != 0) && home.obstacle(p) == ""
}

// Notified reports whether user has a notification to see that they did not have before.
func (m *Model) Notified(user string, before *Model) bool {
	groups := m.groups(user)
	return len(groups) > 0 && groups[0][0].write > before.writes
}
