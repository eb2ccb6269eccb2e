// Package people answers what the follow graph says to one user: whom to follow, and whom they know among an account's followers.
//
// Both go only by the follows of accounts that the user follows, so those of a private account reach nobody but its followers.
// Both are exact, and leave out whom any list of names would: the suspended, and those whom the user has hidden.
package people

import (
	"cmp"
	"slices"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/timeline"
)

// followsOf makes a user the viewer, and returns all that they follow by ascending account.
func followsOf(s *timeline.Session, name []byte) (user schema.Account, follows []schema.Member) {
	if user = s.ViewAs(name); user.Following > 0 {
		follows = make([]schema.Member, 0, user.Following)
		graph.Follows.EachFollowing(&s.Reader, &user, func(m schema.Member) { follows = append(follows, m) })
	}
	return user, follows
}

// known keeps the follows whose own follows count.
func known(s *timeline.Session, follows []schema.Member) []schema.Member {
	return slices.DeleteFunc(follows, func(m schema.Member) bool { return m.ID == s.Viewer.ID || s.Shuns(m.ID) })
}

func newestFirst(a, b schema.Member) int {
	if a.Seq != b.Seq {
		return cmp.Compare(b.Seq, a.Seq)
	}
	return cmp.Compare(b.ID, a.ID)
}

func has(follows []schema.Member, id uint32) bool {
	_, found := slices.BinarySearchFunc(follows, id, func(m schema.Member, id uint32) int { return cmp.Compare(m.ID, id) })
	return found
}
