package model

import (
	"fmt"
	"slices"
	"strings"

	"feedline/server/model/msg"
)

// everyone stands for all users where a name is expected.
const everyone = ""

// reshape notes that the users' sources or filters changed, if changes is not 0.
func (m *Model) reshape(changes int, users ...string) msg.Reply {
	if changes > 0 {
		for _, user := range users {
			m.reshaped[user] = m.writes
		}
	}
	return msg.Int(changes)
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

// Moment is a point in a history: the last write, and the clock.
type Moment struct{ write, time int64 }

// Moment returns the point that m has reached.
func (m *Model) Moment() Moment { return Moment{m.writes, m.Now} }

// MayReload reports whether reader may be told to reload for what has happened since a moment.
func (m *Model) MayReload(reader string, since Moment) bool {
	return m.lastReload(reader) > since.write || m.ranOut(reader) > since.time
}

// MayHaveTrimmed reports whether a server need no longer keep the changes since a moment.
func (m *Model) MayHaveTrimmed(since Moment) bool { return m.present()-since.time > 7*dayMs }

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
		switch old := before.Find(p.ID); {
		case old == nil:
			owe(p.ID, "post")
		case !slices.Contains(was, old):
			if reshaped || then.obstacle(old) != "" {
				owe(p.ID, "post", "edit")
			}
		case before.entry(old).Diff(m.entry(p)) == "":
		case m.content(p).Retagged:
			owe(p.ID, "edit", "post")
		default:
			owe(p.ID, "edit")
		}
	}
	for _, old := range was {
		if p := m.Find(old.ID); !slices.Contains(is, p) && (reshaped || m.Deleted[p.ID] || now.obstacle(p) != "") {
			owe(p.ID, "delete")
		}
	}
	return unheard
}

// MayHear reports whether `post <id>`, `edit <id>` or `delete <id>` is true of
// reader's timeline, even if it is redundant.
func (m *Model) MayHear(reader, message string) bool {
	word, id, _ := strings.Cut(message, " ")
	home := m.home(reader)
	return home.mayHear(word, id) && (word != "delete" || m.Deleted[id] || home.obstacle(m.Find(id)) != "")
}

// MayBeSent reports whether FCHANGES may give an event for the timeline that an FTIMELINE reads.
func (m *Model) MayBeSent(read msg.Command, word, id string) bool {
	return m.viewOf(msg.Parse(read, 1, msg.Reply{})).mayHear(word, id)
}

func (v view) mayHear(word, id string) bool {
	p := v.Find(id)
	switch {
	case p == nil:
		return false
	case word == "delete": // a retag may have taken it out of a timeline that is narrowed by label
		return (v.Deleted[id] || v.obstacle(p) != "" || v.content(p).Retagged) && v.mayHaveHeld(p)
	}
	content := v.content(p)
	return (word == "post" || word == "edit" && (content.Edited != 0 || content.Retagged)) && v.obstacle(p) == ""
}

// mayHaveHeld is false for a post that the reader has no business knowing of.
func (v view) mayHaveHeld(p *Post) bool {
	mayHaveLeftAudience := p.Audience == Public || p.Audience == Inherited || v.authorErased(p) || !p.arrivedAfter(v.reloadAllowed[v.reader])
	leftList := v.list != "" && v.authorErased(p)
	return p.Retagged || leftList || p.reaches(v.subscribed) && (mayHaveLeftAudience || v.inAudience(v.reader, p))
}

// Notified reports whether user's notifications, or their states, differ from what they were before.
func (m *Model) Notified(user string, before *Model) bool {
	return msg.ListOf(m.groups(user), m.groupReply).String() != msg.ListOf(before.groups(user), before.groupReply).String()
}

// CheckCopy compares the timeline that an FTIMELINE reads with the entries that a client has kept by FCHANGES since it loaded them.
// It allows only the differences that come of a repost later becoming, or ceasing to be, a duplicate.
func (m *Model) CheckCopy(read msg.Command, entries map[string]msg.Reply, loaded Moment) error {
	r, reader := msg.Parse(read, 1, msg.Reply{}), read[1]
	home, timeline := m.viewOf(r), m.timelineOf(r)
	shaken := m.lastReload(reader) > loaded.write // any copy may have come or gone
	for _, p := range timeline {
		_, held := entries[p.ID]
		if !held && !slices.ContainsFunc(m.Posts, func(q Post) bool { return m.shadows(&q, p) && (shaken || m.Deleted[q.ID]) }) {
			return fmt.Errorf("FCHANGES never gave %q the post %v", reader, m.entry(p))
		}
	}
	for id, entry := range entries {
		p := m.live(id)
		if p == nil || home.obstacle(p) != "" || len(m.narrow(r, []*Post{p})) == 0 {
			return fmt.Errorf("FCHANGES left %q holding %v", reader, entry)
		}
		if slices.Contains(timeline, p) {
			if diff := m.entry(p).Diff(entry); diff != "" {
				return fmt.Errorf("FCHANGES left %q with a stale entry: it%s", reader, diff)
			}
		} else if !slices.ContainsFunc(m.Posts, func(q Post) bool { return m.shadows(&q, p) && (shaken || q.order > p.order) }) {
			return fmt.Errorf("FCHANGES gave %q the duplicate %v", reader, entry)
		}
	}
	return nil
}
