package feed

import (
	"math"
	"slices"
)

// NameQuery asks for a page of names.
type NameQuery struct {
	Count  int
	Cursor []byte
}

// Names is a page of names, in the order in which their accounts were first used.
type Names struct {
	Next  []byte // nil at the end
	Names []string
}

// namePager fills a page of names from ascending account ids.
type namePager struct {
	*Session
	from  uint32
	count int
	ids   []uint32
	next  uint32
}

// offer adds an id, or skips it, and reports whether to go on.
func (p *namePager) offer(id uint32, listed bool) bool {
	if listed && len(p.ids) == p.count || !listed && !p.skip(bottom) {
		p.next = id
		return false
	}
	if listed {
		p.ids = append(p.ids, id)
	}
	return true
}

// offerLives lists the accounts in keys that end with a life.
func (p *namePager) offerLives(prefix record) {
	p.underFrom(prefix, record{}.u32(p.from), func(rest, d *decoder) bool {
		l := rest.life()
		d.raw()
		return p.offer(l.id, !p.state.ended(l))
	})
}

func (sv *Service) readNames(s *Session, now int64, q NameQuery, list func(*namePager)) (page Names, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	var from uint64
	if q.Cursor != nil {
		if err := parseCursor(q.Cursor, cursorNames, &from); err != nil || from > math.MaxUint32 {
			return page, errCursor
		}
	}
	p := namePager{Session: s, from: uint32(from), count: q.Count}
	s.maxSkipped = MaxSkipped
	list(&p)
	if p.next != 0 {
		page.Next = appendCursor(nil, cursorNames, uint64(p.next))
	}
	page.Names = s.namesOf(p.ids)
	return page, nil
}

func (s *Session) namesOf(ids []uint32) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		if names[i] = s.account(id).name; i%stepsPerPause == stepsPerPause-1 {
			s.pause()
		}
	}
	return names
}

// Following lists the feeds that a user follows.
func (sv *Service) Following(s *Session, now int64, user []byte, q NameQuery) (Names, error) {
	return sv.readNames(s, now, q, func(p *namePager) {
		a := s.find(user)
		s.eachMember(a.key(ownFollowing), p.from, func(id uint32) bool { return p.offer(id, !s.followEnded(s.state, a.life, id)) })
	})
}

// Followers lists a feed's followers.
func (sv *Service) Followers(s *Session, now int64, feed []byte, q NameQuery) (Names, error) {
	return sv.readNames(s, now, q, func(p *namePager) { p.offerLives(s.find(feed).key(ownFollowers)) })
}

// Muted lists those whom a user mutes, wholly or for reposts.
func (sv *Service) Muted(s *Session, now int64, user []byte, q NameQuery) (Names, error) {
	return sv.readNames(s, now, q, func(p *namePager) {
		s.underFrom(s.find(user).key(ownMutes), record{}.u32(p.from), func(rest, d *decoder) bool {
			return p.offer(rest.u32(), d.mute().holds(now))
		})
	})
}

// Blocked lists those whom a user blocks.
func (sv *Service) Blocked(s *Session, now int64, user []byte, q NameQuery) (Names, error) {
	return sv.readNames(s, now, q, func(p *namePager) {
		s.underFrom(s.find(user).key(ownBlocks), record{}.u32(p.from), func(rest, _ *decoder) bool {
			return p.offer(rest.u32(), true)
		})
	})
}

// Reactors lists those who gave a post a kind of reaction, or reposted it.
func (sv *Service) Reactors(s *Session, now int64, id, kind []byte, q NameQuery) (Names, error) {
	return sv.readNames(s, now, q, func(p *namePager) {
		if live, _ := s.openID(id); live {
			p.offerLives(reactorsKey(s.entry().subject(), kind))
		}
	})
}

// ListSize counts the members of a user's list.
func (sv *Service) ListSize(s *Session, now int64, user, list []byte) (members int64, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	s.read(s.find(user).key(ownListNames).digest(list), func(d *decoder) {
		members = d.int()
		d.raw()
	})
	return members, nil
}

// Lists returns, sorted, a user's list names or, given one, its members.
func (sv *Service) Lists(s *Session, now int64, user, list []byte) (names []string, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	a := s.find(user)
	if list != nil {
		members, _ := s.members(listKey(a.life, list))
		names = s.namesOf(members)
		s.unlock()
		slices.Sort(names)
		return names, nil
	}
	return s.listNames(a.life), nil
}

// Reacted reads the posts that a user gave a kind of reaction, latest reaction first.
func (sv *Service) Reacted(s *Session, now int64, user, kind []byte, q NameQuery, style Style) (_ *Page, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	below := uint64(maxCursorNumber)
	if q.Cursor != nil {
		if err := parseCursor(q.Cursor, cursorReacted, &below); err != nil {
			return nil, err
		}
	}
	if err := checkKind(kind); err != nil {
		return nil, err
	}
	page := s.newPage(style)
	s.maxSkipped = MaxSkipped
	s.viewer.life = s.find(user).life
	prefix := slices.Clip(s.viewer.life.key(ownReacted).text(kind))
	s.each(prefix, prefix.u64(below), descending, func(key []byte, d *decoder) bool {
		listed := s.open(d.uint(), 0, s.entry()) && s.inAudience(&s.entry().item)
		if listed && page.Len() == q.Count || !listed && !s.skip(bottom) {
			page.Next = appendCursor(page.cursors[0][:0], cursorReacted, decode(key[len(prefix):]).u64()+1)
			return false
		}
		if listed {
			page.add()
		}
		return true
	})
	return page, nil
}
