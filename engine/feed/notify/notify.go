// Package notify reads a user's grouped notifications and their badge.
//
// Hidden, suspended and erased actors, and groups that are tied to a post that does not
// show, are left out as groups are read. So a mute, a block or a takedown applies at once and is undone whole. An active reader keeps their badge and
// their first page, encoded, until a write changes them. When groups have only gained actors, just those are read again.
package notify

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/timeline"
)

const (
	namedActors = 3
	// fewGroups is room for a page of the default size, on the stack.
	fewGroups = 24
	// maxCountedActors is the largest group that is gone through to leave hidden actors out of its count.
	maxCountedActors = 1000
	// maxKeptBytes keeps a page of long names, or of many groups, out of memory.
	maxKeptBytes = 8 << 10
)

// group is a user's notifications with one verb and object, without hidden actors.
type group struct {
	id           uint64
	verb, object []byte
	count, time  int64
	latest, read uint64
	actors       [namedActors]uint32 // the latest, then zeros
}

func (g *group) named() []uint32 {
	if i := slices.Index(g.actors[:], 0); i >= 0 {
		return g.actors[:i]
	}
	return g.actors[:]
}

// kept returns what memory holds of a user's notifications, which is nothing if they are not active, or ask for some verbs.
func kept(s *timeline.Session, user []byte, verbs [][]byte) *hot.Groups {
	if len(verbs) > 0 || !s.Memory.IsActive(user) || !s.Home(user) || !s.Inbox.Active {
		return &hot.Groups{}
	}
	k := &s.Inbox.Groups
	if k.KnownBelow <= s.Memory.LastAltered() || s.Now >= k.Until {
		*k = hot.Groups{KnownBelow: s.State.Seq + 1, Until: math.MaxInt64}
	}
	return k
}

// Read passes up to count of a user's groups from a cursor to send, which must not wait, and ends the session.
func Read(s *timeline.Session, user, from []byte, count int, verbs [][]byte, send func(Page)) (err error) {
	defer s.End(&err)
	below, newer := uint64(cursor.MaxNumber), uint64(0)
	if err := cursor.Parse(from, cursor.Groups, &below); err != nil {
		return err
	} else if from != nil {
		newer = below
	}
	k, known := kept(s, user, verbs), &hot.GroupPage{}
	if from == nil && int(k.First.Count) == count {
		if known = &k.First; !k.Joined {
			send(pageOf(s, known, newer))
			return nil
		}
	}
	a := s.ViewAs(user)
	var few [fewGroups]group
	groups := (&search{s, k, verbs, true, known.AsOf}).latest(few[:0], &a, 0, below, count+1)
	page := drafts.Get().(*hot.GroupPage)
	compose(page, s, &a, groups, known, count)
	if send(pageOf(s, page, newer)); len(page.Encoded) > maxKeptBytes {
		return nil
	} else if from == nil && s.Inbox.Active {
		k.First.Set(page)
		k.Joined = false
		s.Grew()
	}
	drafts.Put(page)
	return nil
}

// Unseen counts a user's unseen groups, and ends the session.
func Unseen(s *timeline.Session, user []byte, verbs [][]byte) (_ int64, err error) {
	defer s.End(&err)
	k := kept(s, user, verbs)
	if !k.Counted {
		a := s.ViewAs(user)
		for _, g := range (&search{s, k, verbs, false, 0}).latest(nil, &a, a.NotificationsSeen, cursor.MaxNumber, schema.MaxGroups) {
			if g.latest > g.read {
				k.Unseen++
			}
		}
		k.Counted = true
	}
	return int64(k.Unseen), nil
}

// search goes through a user's groups.
type search struct {
	*timeline.Session
	kept       *hot.Groups
	verbs      [][]byte // nil for all
	withActors bool
	after      uint64 // groups with no actor after this are left out
}

// shows reports whether a group has one of the verbs, and is tied to no post that does not show.
func (s *search) shows(g *engagement.Group) bool {
	if len(s.verbs) > 0 && !slices.ContainsFunc(s.verbs, func(verb []byte) bool { return bytes.Equal(verb, g.Verb) }) {
		return false
	}
	shows, until := s.Notifies(g.Post)
	if until != 0 {
		s.kept.Until = min(s.kept.Until, until)
	}
	return shows
}

// latest appends to an empty slice the latest groups whose visible activity is in [from, below).
//
// Groups are stored in order of their latest actor. If that one is hidden, the
// group belongs further down, never further up.
func (s *search) latest(groups []group, a *schema.Account, from, below uint64, count int) []group {
	upper := below
	if filtersActors(s.Session) {
		upper = cursor.MaxNumber
	}
	engagement.Notifications.Each(&s.Reader, a.Incarnation, s.after, upper, func(next *engagement.Group) bool {
		if latest := next.Latest(&s.Reader); latest < from || latest <= s.after || len(groups) == count && groups[count-1].latest > latest {
			return false
		}
		if g := view(s.Session, next, s.withActors); g.latest != 0 && from <= g.latest && g.latest < below && s.shows(next) {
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
	return s.Viewer.Filters.Hidden.Len() > 0 || len(s.State.Erasing) > 0 || s.State.Suspended().Len() > 0
}

// view returns a group as the viewer has it. Its latest is 0 if all its actors are hidden.
func view(s *timeline.Session, stored *engagement.Group, withActors bool) group {
	g := group{id: stored.ID(), verb: stored.Verb, object: stored.Object, count: stored.Actors, read: stored.Read}
	countAll, named := filtersActors(s) && stored.Actors <= maxCountedActors, 0
	stored.EachActivity(&s.Reader, math.MaxUint64, func(act engagement.Activity) bool {
		if s.Shuns(act.Actor.ID) || s.State.Ended(act.Actor) {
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
