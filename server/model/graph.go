package model

import (
	"maps"
	"slices"

	"feedline/server/model/msg"
)

// Pair is a user and the one they follow, mute or block, or one of their lists.
type Pair struct{ User, Other string }

// Member is a feed in one of a user's lists.
type Member struct{ User, List, feed string }

func has[K comparable, V any](m map[K]V, key K) bool {
	_, ok := m[key]
	return ok
}

func (m *Model) isFollowing(user, feed string) bool { return has(m.Follows, Pair{user, feed}) }

func (m *Model) blockBetween(a, b string) bool { return m.Blocks[Pair{a, b}] || m.Blocks[Pair{b, a}] }

// ForgetFollowOrder makes the follows so far tie, as those do that were stored without an order.
func (m *Model) ForgetFollowOrder() {
	for p := range m.Follows {
		m.Follows[p] = 0
	}
}

func (m *Model) follow(r msg.Request) msg.Reply {
	user, feeds := r.Args[0], r.Args[1:]
	objections := m.suspension(user)
	if slices.ContainsFunc(feeds, func(feed string) bool { return m.blockBetween(user, feed) }) {
		objections = append(objections, "BLOCKED")
	}
	if !slices.ContainsFunc(feeds, func(feed string) bool { return !m.isFollowing(user, feed) && !m.isWaiting(user, feed) }) {
		return repeated(msg.Int(0), objections)
	}
	if len(objections) > 0 {
		return msg.Refused(objections...)
	}
	added := 0
	for _, feed := range feeds {
		switch {
		case m.isFollowing(user, feed) || m.isWaiting(user, feed):
		case m.Private[feed] && feed != user:
			m.Requests[Pair{user, feed}] = m.writes
			m.allowReload(user)
		default:
			m.addFollow(user, feed)
			added++
		}
	}
	return msg.Int(added)
}

// isWaiting reports whether user has asked to follow a feed that is still private.
func (m *Model) isWaiting(user, feed string) bool {
	return m.Private[feed] && has(m.Requests, Pair{user, feed})
}

func (m *Model) addFollow(user, feed string) {
	delete(m.Requests, Pair{user, feed})
	m.Follows[Pair{user, feed}] = m.writes
	m.reshape(1, user)
}

// endFollow ends a follow or a request, and returns 1 if there was either.
func (m *Model) endFollow(user, feed string) int {
	key := Pair{user, feed}
	if !has(m.Follows, key) && !has(m.Requests, key) {
		return 0
	}
	delete(m.Follows, key)
	delete(m.Requests, key)
	return 1
}

func (m *Model) acceptRequests(r msg.Request) msg.Reply {
	feed, objections := r.Args[0], m.suspension(r.Args[0])
	waiting := slices.DeleteFunc(towards(m.Requests, feed), func(user string) bool { return !slices.Contains(r.Args[1:], user) })
	switch {
	case len(waiting) == 0:
		return repeated(msg.Int(0), objections)
	case len(objections) > 0:
		return msg.Refused(objections...)
	}
	for _, user := range waiting {
		m.addFollow(user, feed)
	}
	return msg.Int(len(waiting))
}

func (m *Model) unfollow(r msg.Request) msg.Reply {
	changes := 0
	for _, feed := range r.Args[1:] {
		changes += m.endFollow(r.Args[0], feed)
	}
	return m.reshape(changes, r.Args[0])
}

func (m *Model) block(r msg.Request) msg.Reply {
	user, other := r.Args[0], r.Args[1]
	if user == other {
		return msg.Refused("ERR")
	}
	m.endFollow(user, other)
	m.endFollow(other, user)
	changes := put(m.Blocks, Pair{user, other}, true)
	if changes > 0 && !m.firstRelease {
		maps.DeleteFunc(m.Members, func(entry Member, _ bool) bool {
			return entry.User == user && entry.feed == other || entry.User == other && entry.feed == user
		})
	}
	return m.reshape(changes, user, other)
}

func (m *Model) unblock(r msg.Request) msg.Reply {
	return m.reshape(put(m.Blocks, Pair{r.Args[0], r.Args[1]}, false), r.Args...)
}

func (m *Model) editList(r msg.Request) msg.Reply {
	user, list, adding := r.Args[0], r.Args[1], r.Name == "FLISTADD"
	if adding && m.Suspended[user] {
		if slices.ContainsFunc(r.Args[2:], func(feed string) bool { return !m.Members[Member{user, list, feed}] }) {
			return msg.Refused("SUSPENDED")
		}
		return repeated(msg.Int(0), m.suspension(user))
	}
	changes := 0
	for _, feed := range r.Args[2:] {
		if put(m.Members, Member{user, list, feed}, adding) > 0 {
			m.allowReload(user, feed)
			changes++
		}
	}
	return msg.Int(changes)
}

func (m *Model) lists(r msg.Request) msg.Reply {
	names := map[string]bool{}
	for entry := range m.Members {
		switch {
		case entry.User != r.Args[0]:
		case len(r.Args) == 1:
			names[entry.List] = true
		case entry.List == r.Args[1] && !m.Suspended[entry.feed]:
			names[entry.feed] = true
		}
	}
	return msg.ListOf(slices.Sorted(maps.Keys(names)), msg.Text)
}

// others lists those whom user is paired with.
func others[V any](pairs map[Pair]V, user string) []string {
	var names []string
	for p := range pairs {
		if p.User == user {
			names = append(names, p.Other)
		}
	}
	return names
}

// towards lists those who are paired with other.
func towards(pairs map[Pair]int64, other string) []string {
	var names []string
	for p := range pairs {
		if p.Other == other {
			names = append(names, p.User)
		}
	}
	return names
}

func (m *Model) following(r msg.Request) msg.Reply {
	return m.namesPage(r, rowsOf(others(m.Follows, r.Args[0]), func(feed string) row {
		return nameRow(feed, m.Follows[Pair{r.Args[0], feed}])
	}))
}

func (m *Model) followers(r msg.Request) msg.Reply  { return m.pageTowards(r, m.Follows) }
func (m *Model) requesters(r msg.Request) msg.Reply { return m.pageTowards(r, m.Requests) }

func (m *Model) pageTowards(r msg.Request, pairs map[Pair]int64) msg.Reply {
	return m.namesPage(r, rowsOf(towards(pairs, r.Args[0]), func(user string) row {
		return nameRow(user, pairs[Pair{user, r.Args[0]}])
	}))
}

func (m *Model) blockedNames(r msg.Request) msg.Reply {
	return m.namesPage(r, rowsOf(others(m.Blocks, r.Args[0]), func(other string) row { return nameRow(other, 0) }))
}

func (m *Model) relation(r msg.Request) msg.Reply {
	user := r.Args[0]
	return msg.ListOf(r.Args[1:], func(other string) msg.Reply {
		holds := []bool{
			m.isFollowing(user, other), m.isFollowing(other, user), m.mutesReposts(user, other),
			m.Blocks[Pair{user, other}], m.Blocks[Pair{other, user}],
			has(m.Requests, Pair{user, other}), has(m.Requests, Pair{other, user}),
		}
		words := msg.List()
		for i, word := range []string{"following", "follower", "muted", "blocking", "blocked", "requested", "requester"} {
			if holds[i] {
				words.Items = append(words.Items, msg.Text(word))
			}
		}
		return words
	})
}
