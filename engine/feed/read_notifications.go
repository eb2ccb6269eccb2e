package feed

import (
	"cmp"
	"slices"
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

// Groups is a page of notifications, latest activity first.
type Groups struct {
	Older, Newer []byte
	Groups       []Group
}

const (
	namedActors = 3
	// maxCountedActors is the largest group that is gone through to leave hidden actors out of its count.
	maxCountedActors = 1000
)

const stateUnseen = "unseen"

// Notifications reads a page of a user's groups.
func (sv *Service) Notifications(s *Session, now int64, user []byte, q NameQuery) (page Groups, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	below, newer := uint64(maxCursorNumber), uint64(0)
	if q.Cursor != nil {
		if err := parseCursor(q.Cursor, cursorGroups, &below); err != nil {
			return page, err
		}
		newer = below
	}
	a := s.viewAs(user)
	page.Groups = s.groups(&a, 0, below, q.Count+1, true)
	if len(page.Groups) > q.Count {
		page.Groups = page.Groups[:q.Count]
		page.Older = appendCursor(nil, cursorGroups, page.Groups[q.Count-1].latest)
	}
	if len(page.Groups) > 0 {
		newer = page.Groups[0].latest + 1
	}
	page.Newer = appendCursor(nil, cursorGroups, newer)
	return page, nil
}

// badge is an active reader's count of unseen groups, which apps ask for far more often than it changes.
type badge struct {
	// knownBelow is the first sequence number at which an erasure, which sets no flag, outdates it. 0 is never right.
	knownBelow uint64
	unseen     int64
}

// UnreadNotifications counts a user's unseen groups.
func (sv *Service) UnreadNotifications(s *Session, now int64, user []byte) (_ int64, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	b := &badge{}
	if s.memory().readerNamed(user) != nil && s.home(user) && s.keeps {
		b = &s.held.badge
	}
	if b.knownBelow <= s.memory().lastErasure {
		*b = badge{knownBelow: s.state.seq + 1}
		a := s.viewAs(user)
		for _, g := range s.groups(&a, a.notificationsSeen, maxCursorNumber, MaxUnread, false) {
			if g.State == stateUnseen {
				b.unseen++
			}
		}
	}
	return b.unseen, nil
}

// groups returns the latest groups whose visible activity is in [from, below).
//
// Groups are stored in order of their latest actor. If that one is hidden, the
// group belongs further down, never further up.
func (s *Session) groups(a *standing, from, below uint64, count int, withActors bool) (groups []Group) {
	if a.groups == 0 {
		return nil
	}
	s.freeze()
	actors := s.scan()
	defer actors.close()
	upper := below
	if s.filtersActors() {
		upper = maxCursorNumber
	}
	order := slices.Clip(a.key(ownGroupOrder))
	s.each(order.u64(max(from, a.oldestGroup)), order.u64(upper), descending, func(_ []byte, d *decoder) bool {
		stored := s.storedGroup(a.life, d.uint())
		if stored == nil || len(groups) == count && groups[count-1].latest > stored.latest {
			return false
		}
		if g := s.viewGroup(&actors, a, stored, withActors); g.latest != 0 && from <= g.latest && g.latest < below {
			i, _ := slices.BinarySearchFunc(groups, g.latest, func(g Group, latest uint64) int { return cmp.Compare(latest, g.latest) })
			groups = slices.Insert(groups, i, g)
			groups = groups[:min(len(groups), count)]
		}
		return true
	})
	return groups
}

// filtersActors reports whether any stored actor might have to be left out.
func (s *Session) filtersActors() bool {
	return s.viewer.filters.hidden.Len() > 0 || len(s.state.erasing) > 0
}

// viewGroup returns a group as the viewer has it. Its latest is 0 if all its actors are hidden.
func (s *Session) viewGroup(actors *scan, a *standing, stored *group, withActors bool) Group {
	g := Group{Verb: stored.verb, Object: stored.object, Count: stored.actors}
	countAll := s.filtersActors() && stored.actors <= maxCountedActors
	var named []uint32
	visit := func(act activity) bool {
		if s.viewer.filters.hidden.Has(act.actor.id) || s.state.ended(act.actor) {
			g.Count--
			return true
		}
		if g.latest == 0 {
			g.latest, g.Time = act.seq, act.time
		}
		if withActors && len(named) < namedActors {
			named = append(named, act.actor.id)
		}
		return withActors && (countAll || len(named) < namedActors)
	}
	if withActors || s.filtersActors() {
		actors.eachActivity(stored, visit)
	} else {
		g.latest = stored.latest
	}
	g.Actors = s.namesOf(named)
	switch {
	case g.latest <= stored.read:
		g.State = "read"
	case g.latest < a.notificationsSeen:
		g.State = "seen"
	default:
		g.State = stateUnseen
	}
	return g
}
