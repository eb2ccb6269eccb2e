// Package notify reads a user's grouped notifications and their badge.
//
// Hidden and erased actors are left out as groups are read, so a mute or a block
// applies at once and is undone whole.
package notify

import (
	"cmp"
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

// Group is a user's notifications with one verb and object, without hidden actors.
type Group struct {
	Verb, Object []byte
	Count        int64
	Actors       []string // the latest few
	Time         int64
	State        string

	latest uint64
}

// Page is some groups, latest activity first.
type Page struct {
	Older, Newer []byte
	Groups       []Group
}

const (
	namedActors = 3
	// maxCountedActors is the largest group that is gone through to leave hidden actors out of its count.
	maxCountedActors = 1000

	stateUnseen = "unseen"
)

// Read reads up to count of a user's groups from a cursor, and ends the session.
func Read(s *timeline.Session, user, from []byte, count int) (page Page, err error) {
	defer s.End(&err)
	below, newer := uint64(cursor.MaxNumber), uint64(0)
	if err := cursor.Parse(from, cursor.Groups, &below); err != nil {
		return page, err
	} else if from != nil {
		newer = below
	}
	page.Groups = groups(s, new(s.ViewAs(user)), 0, below, count+1, true)
	if len(page.Groups) > count {
		page.Groups = page.Groups[:count]
		page.Older = cursor.Append(nil, cursor.Groups, page.Groups[count-1].latest)
	}
	if len(page.Groups) > 0 {
		newer = page.Groups[0].latest + 1
	}
	page.Newer = cursor.Append(nil, cursor.Groups, newer)
	return page, nil
}

// Unseen counts a user's unseen groups, and ends the session.
func Unseen(s *timeline.Session, user []byte) (_ int64, err error) {
	defer s.End(&err)
	b := &hot.Badge{}
	if s.Memory.IsActive(user) && s.Home(user) && s.Inbox.Active {
		b = &s.Inbox.Badge
	}
	if b.KnownBelow <= s.Memory.LastErasure() {
		*b = hot.Badge{KnownBelow: s.State.Seq + 1}
		a := s.ViewAs(user)
		for _, g := range groups(s, &a, a.NotificationsSeen, cursor.MaxNumber, schema.MaxGroups, false) {
			if g.State == stateUnseen {
				b.Unseen++
			}
		}
	}
	return b.Unseen, nil
}

// groups returns the latest groups whose visible activity is in [from, below).
//
// Groups are stored in order of their latest actor. If that one is hidden, the
// group belongs further down, never further up.
func groups(s *timeline.Session, a *schema.Account, from, below uint64, count int, withActors bool) (groups []Group) {
	stored := s.Frozen()
	actors := stored.Scan()
	defer actors.Close()
	upper := below
	if filtersActors(s) {
		upper = cursor.MaxNumber
	}
	schema.Notifications.Each(stored, a, from, upper, func(next *schema.Group) bool {
		if len(groups) == count && groups[count-1].latest > next.Latest {
			return false
		}
		if g := view(s, &actors, a, next, withActors); g.latest != 0 && from <= g.latest && g.latest < below {
			i, _ := slices.BinarySearchFunc(groups, g.latest, func(g Group, latest uint64) int { return cmp.Compare(latest, g.latest) })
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
func view(s *timeline.Session, actors *record.Scan, a *schema.Account, stored *schema.Group, withActors bool) Group {
	g := Group{Verb: stored.Verb, Object: stored.Object, Count: stored.Actors}
	countAll := filtersActors(s) && stored.Actors <= maxCountedActors
	var named []uint32
	visit := func(act schema.Activity) bool {
		if s.Viewer.Filters.Hidden.Has(act.Actor.ID) || s.State.Ended(act.Actor) {
			g.Count--
			return true
		}
		if g.latest == 0 {
			g.latest, g.Time = act.Seq, act.Time
		}
		if withActors && len(named) < namedActors {
			named = append(named, act.Actor.ID)
		}
		return withActors && (countAll || len(named) < namedActors)
	}
	if withActors || filtersActors(s) {
		stored.EachActivity(actors, visit)
	} else {
		g.latest = stored.Latest
	}
	g.Actors = schema.Accounts.Names(&s.Reader, named)
	switch {
	case g.latest <= stored.Read:
		g.State = "read"
	case g.latest < a.NotificationsSeen:
		g.State = "seen"
	default:
		g.State = stateUnseen
	}
	return g
}
