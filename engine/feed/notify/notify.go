// Package notify reads a user's grouped notifications and their badge.
//
// Hidden and erased actors are left out as groups are read, so a mute or a block
// applies at once and is undone whole. An active reader keeps their badge and
// their first page, encoded, until a write changes them.
package notify

import (
	"cmp"
	"slices"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

// Page is some groups, latest activity first. Nothing in it is ever changed.
type Page = hot.GroupPage

const (
	namedActors = 3
	// maxCountedActors is the largest group that is gone through to leave hidden actors out of its count.
	maxCountedActors = 1000
	// maxKeptBytes keeps a page of long names, or of many groups, out of memory.
	maxKeptBytes = 8 << 10
)

// group is a user's notifications with one verb and object, without hidden actors.
type group struct {
	verb, object []byte
	count, time  int64
	latest, read uint64
	actors       [namedActors]uint32 // the latest, then zeros
}

// kept returns what memory holds of a user's notifications, which is nothing if they are not active.
func kept(s *timeline.Session, user []byte) *hot.Groups {
	if !s.Memory.IsActive(user) || !s.Home(user) || !s.Inbox.Active {
		return &hot.Groups{}
	}
	k := &s.Inbox.Groups
	if k.KnownBelow <= s.Memory.LastErasure() {
		*k = hot.Groups{KnownBelow: s.State.Seq + 1}
	}
	return k
}

// Read reads up to count of a user's groups from a cursor, and ends the session.
func Read(s *timeline.Session, user, from []byte, count int) (page Page, err error) {
	defer s.End(&err)
	below, newer := uint64(cursor.MaxNumber), uint64(0)
	if err := cursor.Parse(from, cursor.Groups, &below); err != nil {
		return page, err
	} else if from != nil {
		newer = below
	}
	k := kept(s, user)
	if from == nil && k.First != nil && k.First.Count == count {
		return *k.First, nil
	}
	a := s.ViewAs(user)
	groups := latestGroups(s, &a, 0, below, count+1, true)
	if page.Count = count; len(groups) > count {
		groups = groups[:count]
		page.Older = cursor.Append(nil, cursor.Groups, groups[count-1].latest)
	}
	if len(groups) > 0 {
		newer = groups[0].latest + 1
	}
	page.Newer, page.Groups = cursor.Append(nil, cursor.Groups, newer), encode(s, &a, groups)
	if from == nil && len(page.Groups) <= maxKeptBytes {
		k.First = new(page)
		s.Grew()
	}
	return page, nil
}

// Unseen counts a user's unseen groups, and ends the session.
func Unseen(s *timeline.Session, user []byte) (_ int64, err error) {
	defer s.End(&err)
	k := kept(s, user)
	if !k.Counted {
		a := s.ViewAs(user)
		for _, g := range latestGroups(s, &a, a.NotificationsSeen, cursor.MaxNumber, schema.MaxGroups, false) {
			if g.latest > g.read {
				k.Unseen++
			}
		}
		k.Counted = true
	}
	return int64(k.Unseen), nil
}

// latestGroups returns the latest groups whose visible activity is in [from, below).
//
// Groups are stored in order of their latest actor. If that one is hidden, the
// group belongs further down, never further up.
func latestGroups(s *timeline.Session, a *schema.Account, from, below uint64, count int, withActors bool) []group {
	upper := below
	if filtersActors(s) {
		upper = cursor.MaxNumber
	}
	groups := make([]group, 0, min(count, 32)+1)
	schema.Notifications.Each(&s.Reader, a.Incarnation, upper, func(next *schema.Group) bool {
		if latest := next.Latest(&s.Reader); latest < from || len(groups) == count && groups[count-1].latest > latest {
			return false
		}
		if g := view(s, next, withActors); g.latest != 0 && from <= g.latest && g.latest < below {
			i, _ := slices.BinarySearchFunc(groups, g.latest, func(g group, latest uint64) int { return cmp.Compare(latest, g.latest) })
			groups = slices.Insert(groups, i, g)
			groups = groups[:min(len(groups), count)]
		}
		return true
	})
	return groups
}

// filtersActors reports whether any stored actor might have to be left out.
func filtersActors(s *timeline.Session) bool {
	return s.Viewer.Filters.Hidden.Len() > 0 || len(s.State.Erasing) > 0
}

// view returns a group as the viewer has it. Its latest is 0 if all its actors are hidden.
func view(s *timeline.Session, stored *schema.Group, withActors bool) group {
	g := group{verb: stored.Verb, object: stored.Object, count: stored.Actors, read: stored.Read}
	countAll, named := filtersActors(s) && stored.Actors <= maxCountedActors, 0
	stored.EachActivity(&s.Reader, func(act schema.Activity) bool {
		if s.Viewer.Filters.Hidden.Has(act.Actor.ID) || s.State.Ended(act.Actor) {
			g.count--
			return true
		}
		if named == 0 {
			g.latest, g.time = act.Seq, act.Time
		}
		if named < namedActors {
			g.actors[named] = act.Actor.ID
			named++
		}
		return withActors && (countAll || named < namedActors)
	})
	return g
}

// encode returns groups as a RESP array of [verb, object, actor count, latest actors, time, state].
func encode(s *timeline.Session, a *schema.Account, groups []group) []byte {
	out := redcon.AppendArray(make([]byte, 0, 4096), len(groups))
	for i := range groups {
		g := &groups[i]
		out = redcon.AppendInt(redcon.AppendBulk(redcon.AppendBulk(redcon.AppendArray(out, 6), g.verb), g.object), g.count)
		actors := slices.DeleteFunc(g.actors[:], func(id uint32) bool { return id == 0 })
		out = redcon.AppendArray(out, len(actors))
		for _, id := range actors {
			out = redcon.AppendBulk(out, schema.Accounts.Name(&s.Reader, id))
		}
		state := "unseen"
		if g.latest <= g.read {
			state = "read"
		} else if g.latest < a.NotificationsSeen {
			state = "seen"
		}
		out = redcon.AppendBulkString(redcon.AppendInt(out, g.time), state)
	}
	return slices.Clone(out)
}
