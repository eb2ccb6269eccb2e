package model

import (
	"maps"
	"math"
	"slices"
	"time"
)

// pair is a user and the one they follow, mute or block.
type pair struct{ user, other string }

type member struct{ user, list, feed string }

type mute struct {
	repostsOnly bool
	until       int64
}

func (m *Model) blockBetween(a, b string) bool { return m.blocks[pair{a, b}] || m.blocks[pair{b, a}] }

// muteOf returns user's mute of other, if one is in force.
func (m *Model) muteOf(user, other string) (mute, bool) {
	found, ok := m.mutes[pair{user, other}]
	return found, ok && m.now < found.until
}

// MuteRanOut is the last time at which one of user's timed mutes ended.
func (m *Model) MuteRanOut(user string) time.Time {
	var last int64
	for p, mute := range m.mutes {
		if p.user == user && mute.until <= m.now {
			last = max(last, mute.until)
		}
	}
	return time.UnixMilli(last)
}

func (m *Model) mutesAll(user, other string) bool {
	found, ok := m.muteOf(user, other)
	return ok && !found.repostsOnly
}

func (m *Model) hidden(reader, other string) bool {
	return m.mutesAll(reader, other) || m.blockBetween(reader, other)
}

// reshape notes that the users' sources or filters changed, if changes is not 0.
func (m *Model) reshape(changes int, users ...string) Reply {
	if changes > 0 {
		for _, user := range users {
			m.reshaped[user] = m.writes
		}
	}
	return integer(changes)
}

func (m *Model) follow(r request) Reply {
	if slices.ContainsFunc(r.args[1:], func(feed string) bool { return m.blockBetween(r.args[0], feed) }) {
		return refused("BLOCKED")
	}
	return m.setFollows(r.args[0], r.args[1:], true)
}

func (m *Model) unfollow(r request) Reply { return m.setFollows(r.args[0], r.args[1:], false) }

func (m *Model) setFollows(user string, feeds []string, present bool) Reply {
	changes := 0
	for _, feed := range feeds {
		changes += put(m.follows, pair{user, feed}, present)
	}
	return m.reshape(changes, user)
}

func (m *Model) mute(r request) Reply {
	user, other := r.args[0], r.args[1]
	if user == other {
		return refused("ERR")
	}
	next := mute{repostsOnly: r.has("REPOSTS"), until: math.MaxInt64}
	if r.has("EX") {
		next.until = m.now + 1000*int64(r.number("EX", 0))
	}
	if m.mutes[pair{user, other}] == next {
		return integer(0)
	}
	m.mutes[pair{user, other}] = next
	return m.reshape(1, user)
}

func (m *Model) unmute(r request) Reply {
	key := pair{r.args[0], r.args[1]}
	_, inForce := m.muteOf(key.user, key.other)
	if !inForce {
		return integer(0)
	}
	delete(m.mutes, key)
	return m.reshape(1, key.user)
}

func (m *Model) block(r request) Reply {
	user, other := r.args[0], r.args[1]
	if user == other {
		return refused("ERR")
	}
	delete(m.follows, pair{user, other})
	delete(m.follows, pair{other, user})
	return m.reshape(put(m.blocks, pair{user, other}, true), user, other)
}

func (m *Model) unblock(r request) Reply {
	return m.reshape(put(m.blocks, pair{r.args[0], r.args[1]}, false), r.args...)
}

func (m *Model) editList(r request) Reply {
	changes := 0
	for _, feed := range r.args[2:] {
		changes += put(m.members, member{r.args[0], r.args[1], feed}, r.name == "FLISTADD")
	}
	return integer(changes)
}

func (m *Model) lists(r request) Reply {
	names := map[string]bool{}
	for entry := range m.members {
		switch {
		case entry.user != r.args[0]:
		case len(r.args) == 1:
			names[entry.list] = true
		case entry.list == r.args[1]:
			names[entry.feed] = true
		}
	}
	return arrayOf(slices.Sorted(maps.Keys(names)), text)
}

// others lists those whom user is paired with.
func others[V any](pairs map[pair]V, user string) []string {
	var names []string
	for p := range pairs {
		if p.user == user {
			names = append(names, p.other)
		}
	}
	return names
}

func (m *Model) followersOf(feed string) []string {
	var names []string
	for p := range m.follows {
		if p.other == feed {
			names = append(names, p.user)
		}
	}
	return names
}

func (m *Model) following(r request) Reply    { return m.namesPage(r, others(m.follows, r.args[0])) }
func (m *Model) followers(r request) Reply    { return m.namesPage(r, m.followersOf(r.args[0])) }
func (m *Model) blockedNames(r request) Reply { return m.namesPage(r, others(m.blocks, r.args[0])) }

func (m *Model) mutedNames(r request) Reply {
	return m.namesPage(r, slices.DeleteFunc(others(m.mutes, r.args[0]), func(other string) bool {
		_, inForce := m.muteOf(r.args[0], other)
		return !inForce
	}))
}

func (m *Model) relation(r request) Reply {
	user := r.args[0]
	return arrayOf(r.args[1:], func(other string) Reply {
		_, muted := m.muteOf(user, other)
		holds := []bool{
			m.follows[pair{user, other}], m.follows[pair{other, user}], muted,
			m.blocks[pair{user, other}], m.blocks[pair{other, user}],
		}
		words := array()
		for i, word := range []string{"following", "follower", "muted", "blocking", "blocked"} {
			if holds[i] {
				words.Items = append(words.Items, text(word))
			}
		}
		return words
	})
}

func (m *Model) stats(r request) Reply {
	user := r.args[0]
	return Reply{Kind: mapping, Items: []Reply{
		text("followers"), m.onceSwept(integer(len(m.followersOf(user)))),
		text("following"), m.onceSwept(integer(len(others(m.follows, user)))),
		text("posts"), m.onceSwept(integer(len(m.livePosts(func(p *post) bool { return p.author == user })))),
		text("active"), oneOf(integer(0), integer(1)),
		text("delivery"), oneOf(text("push"), text("queue"), text("pull")),
	}}
}

// onceSwept expects a count only if the server has no background work left.
func (m *Model) onceSwept(count Reply) Reply {
	if m.Sweeping {
		return Reply{Kind: anything}
	}
	return count
}

func (m *Model) erase(r request) Reply {
	user := r.args[0]
	for _, p := range m.livePosts(func(p *post) bool { return p.author == user }) {
		m.remove(p.id)
	}
	m.reshape(1, slices.Concat(m.followersOf(user), others(m.blocks, user), r.args)...)
	maps.DeleteFunc(m.follows, func(p pair, _ bool) bool { return p.user == user || p.other == user })
	maps.DeleteFunc(m.blocks, func(p pair, _ bool) bool { return p.user == user })
	maps.DeleteFunc(m.mutes, func(p pair, _ mute) bool { return p.user == user })
	maps.DeleteFunc(m.members, func(entry member, _ bool) bool { return entry.user == user })
	m.reactions = slices.DeleteFunc(m.reactions, func(x reaction) bool { return x.user == user })
	m.notices = slices.DeleteFunc(m.notices, func(n notice) bool { return n.user == user || n.actor == user })
	delete(m.marks, user)
	delete(m.noticesSeen, user)
	return text("OK")
}
