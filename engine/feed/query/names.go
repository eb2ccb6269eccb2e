package query

import (
	"math"
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

// Listing asks for a page of a list that is read one way.
type Listing struct {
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
	*timeline.Session
	from  uint32
	count int
	ids   []uint32
	next  uint32
}

// offer adds an id, or skips it, and reports whether to go on.
func (p *namePager) offer(id uint32, listed bool) bool {
	if listed && len(p.ids) == p.count || !listed && !p.Skip(schema.Bottom) {
		p.next = id
		return false
	}
	if listed {
		p.ids = append(p.ids, id)
	}
	return true
}

func (p *namePager) offerLiving(user schema.Incarnation) bool {
	return p.offer(user.ID, !p.State.Ended(user))
}

func (p *namePager) account(name []byte) *schema.Account {
	return new(schema.Accounts.Named(&p.Reader, name))
}

func readNames(s *timeline.Session, q Listing, list func(*namePager)) (page Names, err error) {
	defer s.End(&err)
	var from uint64
	if err := cursor.Parse(q.Cursor, cursor.Names, &from); err != nil || from > math.MaxUint32 {
		return page, cursor.ErrInvalid
	}
	p := namePager{Session: s, from: uint32(from), count: q.Count}
	s.MaxSkipped = MaxSkipped
	if list(&p); p.next != 0 {
		page.Next = cursor.Append(nil, cursor.Names, uint64(p.next))
	}
	page.Names = schema.Accounts.Names(&s.Reader, p.ids)
	return page, nil
}

// Following lists the feeds that a user follows.
func Following(s *timeline.Session, user []byte, q Listing) (Names, error) {
	return readNames(s, q, func(p *namePager) {
		schema.Follows.EachFollowing(&s.Reader, p.account(user).Incarnation, p.from, p.offer)
	})
}

// Followers lists a feed's followers.
func Followers(s *timeline.Session, feed []byte, q Listing) (Names, error) {
	return readNames(s, q, func(p *namePager) {
		schema.Follows.EachFollower(&s.Reader, p.account(feed).Incarnation, p.from, p.offerLiving)
	})
}

// Muted lists those whom a user mutes, wholly or for reposts.
func Muted(s *timeline.Session, user []byte, q Listing) (Names, error) {
	return readNames(s, q, func(p *namePager) {
		schema.Mutes.Each(&s.Reader, p.account(user), p.from, func(other uint32, m schema.Mute) bool { return p.offer(other, m.Holds(s.Now)) })
	})
}

// Blocked lists those whom a user blocks.
func Blocked(s *timeline.Session, user []byte, q Listing) (Names, error) {
	return readNames(s, q, func(p *namePager) {
		schema.Blocks.Each(&s.Reader, p.account(user), p.from, func(other uint32) bool { return p.offer(other, true) })
	})
}

// Reactors lists those who gave a post a kind of reaction, or reposted it.
func Reactors(s *timeline.Session, id, kind []byte, q Listing) (Names, error) {
	return readNames(s, q, func(p *namePager) {
		var post hot.Post
		if live, _ := s.OpenID(id, &post); live {
			schema.Reactions.EachReactor(&s.Reader, post.Subject(), kind, p.from, p.offerLiving)
		}
	})
}

// Lists returns, sorted, a user's list names or, given one, its members.
func Lists(s *timeline.Session, user, list []byte) (names []string, err error) {
	defer s.End(&err)
	a := schema.Accounts.Named(&s.Reader, user)
	if list == nil {
		return schema.Lists.Names(&s.Reader, &a), nil
	}
	names = schema.Accounts.Names(&s.Reader, schema.Lists.Members(&s.Reader, a.Incarnation, list))
	slices.Sort(names)
	return names, nil
}

// ListSize counts the members of a user's list.
func ListSize(s *timeline.Session, user, list []byte) (_ int64, err error) {
	defer s.End(&err)
	return schema.Lists.Size(&s.Reader, schema.Accounts.Named(&s.Reader, user).Incarnation, list), nil
}
