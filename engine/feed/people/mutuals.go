package people

import (
	"math"
	"slices"

	"feedline/engine/feed/matview"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/timeline"
)

// Mutuals counts those whom a user follows and who follow another, names the user's newest follows among them, and ends the session.
func (f *Followers) Mutuals(s *timeline.Session, name, otherName []byte, count int) (total int64, names []string, err error) {
	defer s.End(&err)
	_, follows := followsOf(s, name)
	other := schema.Accounts.Named(&s.Reader, otherName)
	if other.Followers == 0 || s.Viewer.Filters.Blocked.Has(other.ID) || s.State.Suspended().Has(other.ID) {
		return 0, nil, nil
	}
	follows = slices.DeleteFunc(known(s, follows), func(m schema.Member) bool { return m.ID == other.ID })
	mutuals := f.among(s, follows, &other)
	slices.SortFunc(mutuals, newestFirst)
	ids := make([]uint32, min(count, len(mutuals)))
	for i := range ids {
		ids[i] = mutuals[i].ID
	}
	return int64(len(mutuals)), schema.Accounts.Names(&s.Reader, ids), nil
}

// among keeps the accounts that follow a feed. Without a bitmap, it goes through whichever side is cheaper.
func (f *Followers) among(s *timeline.Session, accounts []schema.Member, feed *schema.Account) []schema.Member {
	work := min(feed.Followers, int64(len(accounts))*matview.LookUpWork)
	if s.Source.State == nil {
		if kept, held := f.filter(accounts, feed, work, s.Now); held {
			return kept
		}
	}
	if work < feed.Followers {
		return slices.DeleteFunc(accounts, func(m schema.Member) bool {
			return !graph.Follows.Has(&s.Reader, new(schema.Accounts.Get(&s.Reader, m.ID)), feed.ID)
		})
	}
	found := map[uint32]bool{}
	eachFollower(&s.Reader, feed.Incarnation, func(id uint32) {
		if has(accounts, id) {
			found[id] = true
		}
	})
	return slices.DeleteFunc(accounts, func(m schema.Member) bool { return !found[m.ID] })
}

func eachFollower(r *schema.Reader, feed schema.Incarnation, visit func(id uint32)) {
	graph.Follows.EachFollower(r, feed, math.MaxUint64, math.MaxUint32, func(f schema.Follower) bool {
		if !r.State.Ended(f.User) {
			visit(f.User.ID)
		}
		return true
	})
}
