package model

import (
	"maps"
	"slices"
)

// pair is a user and the one they follow, mute or block, or one of their lists.
type pair struct{ user, other string }

type member struct{ user, list, feed string }

func has[K comparable, V any](m map[K]V, key K) bool {
	_, ok := m[key]
	return ok
}

func (m *Model) isFollowing(user, feed string) bool { return has(m.follows, pair{user, feed}) }

func (m *Model) blockBetween(a, b string) bool { return m.blocks[pair{a, b}] || m.blocks[pair{b, a}] }

// ForgetFollowOrder makes the follows so far tie, as those do that were stored without an order.
func (m *Model) ForgetFollowOrder() {
	for p := range m.follows {
		m.follows[p] = 0
	}
}

func (m *Model) follow(r request) Reply {
	user, feeds := r.args[0], r.args[1:]
	objections := m.suspension(user)
	if slices.ContainsFunc(feeds, func(feed string) bool { return m.blockBetween(user, feed) }) {
		objections = append(objections, "BLOCKED")
	}
	if !slices.ContainsFunc(feeds, func(feed string) bool { return !m.isFollowing(user, feed) && !m.isWaiting(user, feed) }) {
		return repeated(integer(0), objections)
	}
	if len(objections) > 0 {
		return refused(objections...)
	}
	added := 0
	for _, feed := range feeds {
		switch {
		case m.isFollowing(user, feed) || m.isWaiting(user, feed):
		case m.private[feed] && feed != user:
			m.requests[pair{user, feed}] = m.writes
			m.allowReload(user)
		default:
			m.addFollow(user, feed)
			added++
		}
	}
	return integer(added)
}

// isWaiting reports whether user has asked to follow a feed that is still private.
func (m *Model) isWaiting(user, feed string) bool {
	return m.private[feed] && has(m.requests, pair{user, feed})
}

func (m *Model) addFollow(user, feed string) {
	delete(m.requests, pair{user, feed})
	m.follows[pair{user, feed}] = m.writes
	m.reshape(1, user)
}

// endFollow ends a follow or a request, and returns 1 if there was either.
func (m *Model) endFollow(user, feed string) int {
	key := pair{user, feed}
	if !has(m.follows, key) && !has(m.requests, key) {
		return 0
	}
	delete(m.follows, key)
	delete(m.requests, key)
	return 1
}

func (m *Model) acceptRequests(r request) Reply {
	feed, objections := r.args[0], m.suspension(r.args[0])
	waiting := slices.DeleteFunc(towards(m.requests, feed), func(user string) bool { return !slices.Contains(r.args[1:], user) })
	switch {
	case len(waiting) == 0:
		return repeated(integer(0), objections)
	case len(objections) > 0:
		return refused(objections...)
	}
	for _, user := range waiting {
		m.addFollow(user, feed)
	}
	return integer(len(waiting))
}

func (m *Model) unfollow(r request) Reply {
	changes := 0
	for _, feed := range r.args[1:] {
		changes += m.endFollow(r.args[0], feed)
	}
	return m.reshape(changes, r.args[0])
}

func (m *Model) block(r request) Reply {
	user, other := r.args[0], r.args[1]
	if user == other {
		return refused("ERR")
	}
	m.endFollow(user, other)
	m.endFollow(other, user)
	changes := put(m.blocks, pair{user, other}, true)
	if changes > 0 && !m.firstRelease {
		maps.DeleteFunc(m.members, func(entry member, _ bool) bool {
			return entry.user == user && entry.feed == other || entry.user == other && entry.feed == user
		})
	}
	return m.reshape(changes, user, other)
}

func (m *Model) unblock(r request) Reply {
	return m.reshape(put(m.blocks, pair{r.args[0], r.args[1]}, false), r.args...)
}

func (m *Model) editList(r request) Reply {
	user, list, adding := r.args[0], r.args[1], r.name == "FLISTADD"
	if adding && m.suspended[user] {
		if slices.ContainsFunc(r.args[2:], func(feed string) bool { return !m.members[member{user, list, feed}] }) {
			return refused("SUSPENDED")
		}
		return repeated(integer(0), m.suspension(user))
	}
	changes := 0
	for _, feed := range r.args[2:] {
		if put(m.members, member{user, list, feed}, adding) > 0 {
			m.allowReload(user, feed)
			changes++
		}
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
		case entry.list == r.args[1] && !m.suspended[entry.feed]:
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

// towards lists those who are paired with other.
func towards(pairs map[pair]int64, other string) []string {
	var names []string
	for p := range pairs {
		if p.other == other {
			names = append(names, p.user)
		}
	}
	return names
}

func (m *Model) following(r request) Reply {
	return m.namesPage(r, rowsOf(others(m.follows, r.args[0]), func(feed string) row {
		return nameRow(feed, m.follows[pair{r.args[0], feed}])
	}))
}

func (m *Model) followers(r request) Reply  { return m.pageTowards(r, m.follows) }
func (m *Model) requesters(r request) Reply { return m.pageTowards(r, m.requests) }

func (m *Model) pageTowards(r request, pairs map[pair]int64) Reply {
	return m.namesPage(r, rowsOf(towards(pairs, r.args[0]), func(user string) row {
		return nameRow(user, pairs[pair{user, r.args[0]}])
	}))
}

func (m *Model) blockedNames(r request) Reply {
	return m.namesPage(r, rowsOf(others(m.blocks, r.args[0]), func(other string) row { return nameRow(other, 0) }))
}

func (m *Model) relation(r request) Reply {
	user := r.args[0]
	return arrayOf(r.args[1:], func(other string) Reply {
		holds := []bool{
			m.isFollowing(user, other), m.isFollowing(other, user), m.mutesReposts(user, other),
			m.blocks[pair{user, other}], m.blocks[pair{other, user}],
			has(m.requests, pair{user, other}), has(m.requests, pair{other, user}),
		}
		words := array()
		for i, word := range []string{"following", "follower", "muted", "blocking", "blocked", "requested", "requester"} {
			if holds[i] {
				words.Items = append(words.Items, text(word))
			}
		}
		return words
	})
}
