package model

import (
	"math"
	"slices"
	"time"
)

// forever is the end of a mute or filter without EX.
const forever = math.MaxInt64

// mute holds when each of the two mutes ends, or 0 for one that was never set.
type mute struct{ all, reposts int64 }

func (m *Model) mutesAll(user, other string) bool { return m.now < m.mutes[pair{user, other}].all }

// mutesReposts reports whether either mute is in force.
func (m *Model) mutesReposts(user, other string) bool {
	return m.mutesAll(user, other) || m.now < m.mutes[pair{user, other}].reposts
}

func (m *Model) hidden(reader, other string) bool {
	return m.mutesAll(reader, other) || m.blockBetween(reader, other)
}

// ranOut is the last time at which a mute or filter of a user, or of everyone, ended.
func (m *Model) ranOut(user string) int64 {
	var last int64
	note := func(owner string, until int64) {
		if (user == owner || user == everyone) && until <= m.now {
			last = max(last, until)
		}
	}
	for p, mute := range m.mutes {
		note(p.user, mute.all)
		note(p.user, mute.reposts)
	}
	for _, f := range m.filters {
		note(f.user, f.until)
	}
	return last
}

// LastExpiry is the last time at which a post, mute or filter ran out.
func (m *Model) LastExpiry() time.Time { return time.UnixMilli(max(m.lastExpiry, m.ranOut(everyone))) }

func (m *Model) mute(r request) Reply {
	key := pair{r.args[0], r.args[1]}
	if key.user == key.other {
		return refused("ERR")
	}
	next := m.mutes[key]
	if m.firstRelease {
		next = mute{}
	}
	if r.has("REPOSTS") {
		next.reposts = r.expiry(m.now)
	} else {
		next.all = r.expiry(m.now)
	}
	if m.mutes[key] == next {
		return integer(0)
	}
	m.mutes[key] = next
	return m.reshape(1, key.user)
}

func (m *Model) unmute(r request) Reply {
	if !m.mutesReposts(r.args[0], r.args[1]) {
		return integer(0)
	}
	delete(m.mutes, pair{r.args[0], r.args[1]})
	return m.reshape(1, r.args[0])
}

func expiryReply(until int64) Reply {
	if until == forever {
		return integer(0)
	}
	return integer(until)
}

func (m *Model) mutedNames(r request) Reply {
	user := r.args[0]
	muted := slices.DeleteFunc(others(m.mutes, user), func(other string) bool { return !m.mutesReposts(user, other) })
	return m.namesPage(r, rowsOf(muted, func(other string) row {
		switch ends := m.mutes[pair{user, other}]; {
		case !r.has("DETAILS"):
			return nameRow(other, 0)
		case m.mutesAll(user, other):
			return row{name: other, reply: array(text(other), text("all"), expiryReply(ends.all))}
		default:
			return row{name: other, reply: array(text(other), text("reposts"), expiryReply(ends.reposts))}
		}
	}))
}
