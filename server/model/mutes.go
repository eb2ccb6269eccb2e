package model

import (
	"math"
	"slices"
	"time"

	"feedline/server/model/msg"
)

// forever is the end of a mute or filter without EX.
const forever = math.MaxInt64

// mute holds when each of the two mutes ends, or 0 for one that was never set.
type mute struct{ all, reposts int64 }

func (m *Model) mutesAll(user, other string) bool { return m.Now < m.Mutes[Pair{user, other}].all }

// mutesReposts reports whether either mute is in force.
func (m *Model) mutesReposts(user, other string) bool {
	return m.mutesAll(user, other) || m.Now < m.Mutes[Pair{user, other}].reposts
}

func (m *Model) hidden(reader, other string) bool {
	return m.mutesAll(reader, other) || m.blockBetween(reader, other)
}

// ranOut is the last time at which a mute or filter of a user, or of everyone, ended.
func (m *Model) ranOut(user string) int64 {
	var last int64
	note := func(owner string, until int64) {
		if (user == owner || user == everyone) && until <= m.Now {
			last = max(last, until)
		}
	}
	for p, mute := range m.Mutes {
		note(p.User, mute.all)
		note(p.User, mute.reposts)
	}
	for _, f := range m.Filters {
		note(f.User, f.until)
	}
	return last
}

// LastExpiry is the last time at which a post, mute or filter ran out.
func (m *Model) LastExpiry() time.Time { return time.UnixMilli(max(m.lastExpiry, m.ranOut(everyone))) }

func (m *Model) mute(r msg.Request) msg.Reply {
	key := Pair{r.Args[0], r.Args[1]}
	if key.User == key.Other {
		return msg.Refused("ERR")
	}
	next := m.Mutes[key]
	if m.firstRelease {
		next = mute{}
	}
	if r.Has("REPOSTS") {
		next.reposts = expiryOf(r, m.Now)
	} else {
		next.all = expiryOf(r, m.Now)
	}
	if m.Mutes[key] == next {
		return msg.Int(0)
	}
	m.Mutes[key] = next
	return m.reshape(1, key.User)
}

func (m *Model) unmute(r msg.Request) msg.Reply {
	if !m.mutesReposts(r.Args[0], r.Args[1]) {
		return msg.Int(0)
	}
	delete(m.Mutes, Pair{r.Args[0], r.Args[1]})
	return m.reshape(1, r.Args[0])
}

func expiryReply(until int64) msg.Reply {
	if until == forever {
		return msg.Int(0)
	}
	return msg.Int(until)
}

func (m *Model) mutedNames(r msg.Request) msg.Reply {
	user := r.Args[0]
	muted := slices.DeleteFunc(others(m.Mutes, user), func(other string) bool { return !m.mutesReposts(user, other) })
	return m.namesPage(r, rowsOf(muted, func(other string) row {
		switch ends := m.Mutes[Pair{user, other}]; {
		case !r.Has("DETAILS"):
			return nameRow(other, 0)
		case m.mutesAll(user, other):
			return row{name: other, reply: msg.List(msg.Text(other), msg.Text("all"), expiryReply(ends.all))}
		default:
			return row{name: other, reply: msg.List(msg.Text(other), msg.Text("reposts"), expiryReply(ends.reposts))}
		}
	}))
}

// expiryOf is when a request's EX ends, if it starts at from.
func expiryOf(r msg.Request, from int64) int64 {
	if !r.Has("EX") {
		return forever
	}
	return from + 1000*int64(r.Number("EX", 0))
}
