package model

import (
	"slices"
	"strings"
)

// everyone stands for all users where a name is expected.
const everyone = ""

// reshape notes that the users' sources or filters changed, if changes is not 0.
func (m *Model) reshape(changes int, users ...string) Reply {
	if changes > 0 {
		for _, user := range users {
			m.reshaped[user] = m.writes
		}
	}
	return integer(changes)
}

// allowReload notes a write that a server may tell the users of with either events or a reload.
func (m *Model) allowReload(users ...string) {
	for _, user := range users {
		m.reloadAllowed[user] = m.writes
	}
}

// lastReload is the last write for which reader may be told to reload.
func (m *Model) lastReload(reader string) int64 {
	return max(m.reshaped[reader], m.reloadAllowed[reader], m.reloadAllowed[everyone])
}

// MayReload reports whether reader may be told to reload for what has happened since before.
func (m *Model) MayReload(reader string, before *Model) bool {
	return m.lastReload(reader) > before.writes || m.ranOut(reader) > before.now
}

// Unheard returns the messages that a subscriber of reader's timeline is owed for
// the one step that turned before into m, and that are not among those they heard.
func (m *Model) Unheard(reader string, before *Model, heard []string) []string {
	if slices.Contains(heard, "reload") {
		return nil
	}
	then, now := before.home(reader), m.home(reader)
	was, is := then.timeline(), now.timeline()
	reshaped := m.reshaped[reader] > before.writes // otherwise nothing is owed when duplicates shift
	var unheard []string
	owe := func(id string, words ...string) {
		if !slices.ContainsFunc(words, func(word string) bool { return slices.Contains(heard, word+" "+id) }) {
			unheard = append(unheard, words[0]+" "+id)
		}
	}
	for _, p := range is {
		switch old := before.find(p.id); {
		case old == nil:
			owe(p.id, "post")
		case !slices.Contains(was, old):
			if reshaped || then.obstacle(old) != "" {
				owe(p.id, "post", "edit")
			}
		case before.entry(old).diff(m.entry(p)) == "":
		case m.content(p).retagged:
			owe(p.id, "edit", "post")
		default:
			owe(p.id, "edit")
		}
	}
	for _, old := range was {
		if p := m.find(old.id); !slices.Contains(is, p) && (reshaped || m.deleted[p.id] || now.obstacle(p) != "") {
			owe(p.id, "delete")
		}
	}
	return unheard
}

// MayHear reports whether `post <id>`, `edit <id>` or `delete <id>` is true of
// reader's timeline, even if it is redundant.
func (m *Model) MayHear(reader, message string) bool {
	word, id, _ := strings.Cut(message, " ")
	home := m.home(reader)
	return home.mayHear(word, id) && (word != "delete" || m.deleted[id] || home.obstacle(m.find(id)) != "")
}

func (v view) mayHear(word, id string) bool {
	p := v.find(id)
	switch {
	case p == nil:
		return false
	case word == "delete": // a retag may have taken it out of a timeline that is narrowed by label
		return (v.deleted[id] || v.obstacle(p) != "" || v.content(p).retagged) && v.mayHaveHeld(p)
	}
	content := v.content(p)
	return (word == "post" || word == "edit" && (content.edited != 0 || content.retagged)) && v.obstacle(p) == ""
}

// mayHaveHeld is false for a post that the reader has no business knowing of.
func (v view) mayHaveHeld(p *post) bool {
	mayHaveLeftAudience := p.audience == public || p.audience == inherited || v.authorErased(p) || !p.arrivedAfter(v.reloadAllowed[v.reader])
	leftList := v.list != "" && v.authorErased(p)
	return p.retagged || leftList || p.reaches(v.subscribed) && (mayHaveLeftAudience || v.inAudience(v.reader, p))
}

// Notified reports whether user's notifications, or their states, differ from what they were before.
func (m *Model) Notified(user string, before *Model) bool {
	return arrayOf(m.groups(user), m.groupReply).String() != arrayOf(before.groups(user), before.groupReply).String()
}
