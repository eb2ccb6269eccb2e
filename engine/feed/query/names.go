package query

import (
	"math"
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/heap"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/timeline"
)

// Listing asks for a page of a list that is read one way.
type Listing struct {
	Count  int
	Cursor []byte
	As     []byte // the viewer, if any
	timeline.Style
}

// Names is a page of names.
type Names struct {
	Next  []byte // nil at the end
	Names []string
	Mutes []graph.Mute // for Muted, of each name
}

// place is where a name lies in its list, which is ordered by major and then by minor.
type place struct{ major, minor uint64 }

// usualNames is room for a page of the default size.
const usualNames = 32

// namePager fills a page of names.
type namePager struct {
	*timeline.Session
	from  place // the first that the page may have
	count int
	ids   []uint32
	next  *place
}

// offer adds an account, or skips it, and reports whether to go on.
func (p *namePager) offer(at place, id uint32, listed bool) bool {
	if listed = listed && !p.Shuns(id); listed && len(p.ids) == p.count || !listed && !p.Skip(schema.Bottom) {
		p.next = &at
		return false
	}
	if listed {
		p.ids = append(p.ids, id)
	}
	return true
}

func (p *namePager) account(name []byte) *schema.Account {
	return new(schema.Accounts.Named(&p.Reader, name))
}

// fromID is the minor part of the first place, as an account.
func (p *namePager) fromID() uint32 { return uint32(min(p.from.minor, math.MaxUint32)) }

// newest is the first place of a list that is newest first.
var newest = place{cursor.MaxNumber - 1, cursor.MaxNumber - 1}

func readNames(s *timeline.Session, q Listing, first place, list func(*namePager)) (page Names, err error) {
	defer s.End(&err)
	p := namePager{Session: s, from: first, count: q.Count, ids: make([]uint32, 0, min(q.Count, usualNames))}
	if err := cursor.Parse(q.Cursor, cursor.Names, &p.from.major, &p.from.minor); err != nil {
		return page, err
	}
	s.ViewAs(q.As)
	s.MaxSkipped = MaxSkipped
	if list(&p); p.next != nil {
		page.Next = cursor.Append(nil, cursor.Names, p.next.major, p.next.minor)
	}
	page.Names = schema.Accounts.Names(&s.Reader, p.ids)
	return page, nil
}

// Following lists the feeds that a user follows, newest first.
func Following(s *timeline.Session, user []byte, q Listing) (Names, error) {
	newer := func(a, b *schema.Member) bool { return a.Seq > b.Seq || a.Seq == b.Seq && a.ID > b.ID }
	return readNames(s, q, newest, func(p *namePager) {
		a, first := p.account(user), schema.Member{ID: p.fromID(), Seq: p.from.major}
		rest := make([]schema.Member, 0, a.Following)
		graph.Follows.EachFollowing(&s.Reader, a, func(m schema.Member) {
			if !newer(&m, &first) {
				rest = append(rest, m)
			}
		})
		heap.Init(rest, newer) // a page is a small part of them
		for len(rest) > 0 && p.offer(place{rest[0].Seq, uint64(rest[0].ID)}, rest[0].ID, true) {
			rest = heap.Pop(rest, newer)
		}
	})
}

// Followers lists a feed's followers, newest first.
func Followers(s *timeline.Session, feed []byte, q Listing) (Names, error) {
	return readNames(s, q, newest, func(p *namePager) {
		graph.Follows.EachFollower(&s.Reader, p.account(feed).Incarnation, p.from.major, p.fromID(), p.offerFollower)
	})
}

// Requests lists those who have asked to follow a feed, newest first.
func Requests(s *timeline.Session, feed []byte, q Listing) (Names, error) {
	return readNames(s, q, newest, func(p *namePager) {
		graph.Requests.Each(&s.Reader, p.account(feed).Incarnation, p.from.major, p.fromID(), p.offerFollower)
	})
}

func (p *namePager) offerFollower(f schema.Follower) bool {
	return p.offer(place{f.Seq, uint64(f.User.ID)}, f.User.ID, !p.State.Ended(f.User))
}

// Muted lists those whom a user mutes, wholly or for reposts, in the order in which their names were first used.
func Muted(s *timeline.Session, user []byte, q Listing) (Names, error) {
	var mutes []graph.Mute
	page, err := readNames(s, q, place{}, func(p *namePager) {
		graph.Mutes.Each(&s.Reader, p.account(user), p.fromID(), func(other uint32, m graph.Mute) bool {
			more := p.offer(place{minor: uint64(other)}, other, m.Ends().Holds(s.Now))
			if len(mutes) < len(p.ids) {
				mutes = append(mutes, m)
			}
			return more
		})
	})
	page.Mutes = mutes
	return page, err
}

// Actors lists those in one of a user's notification groups, newest first.
func Actors(s *timeline.Session, user, verb, object []byte, q Listing) (Names, error) {
	q.As = user
	return readNames(s, q, newest, func(p *namePager) {
		g := engagement.Notifications.Find(&s.Reader, s.Viewer.Incarnation, verb, object)
		if g == nil {
			return
		} else if shows, _ := s.Notifies(g.Post); shows {
			g.EachActivity(&s.Reader, p.from.major, func(part engagement.Activity) bool {
				return p.offer(place{major: part.Seq}, part.Actor.ID, !s.State.Ended(part.Actor))
			})
		}
	})
}

// Blocked lists those whom a user blocks, in the same order.
func Blocked(s *timeline.Session, user []byte, q Listing) (Names, error) {
	return readNames(s, q, place{}, func(p *namePager) {
		graph.Blocks.Each(&s.Reader, p.account(user), p.fromID(), func(other uint32) bool {
			return p.offer(place{minor: uint64(other)}, other, true)
		})
	})
}

// Reactors lists those who gave a post a kind of reaction, or reposted it, newest first.
func Reactors(s *timeline.Session, id, kind []byte, q Listing) (Names, error) {
	return readNames(s, q, newest, func(p *namePager) {
		var post hot.Post
		switch live, _ := s.OpenID(id, &post); {
		case !live || !s.MaySee(&post.Item):
		case string(kind) == string(engagement.KindReposts):
			scan := s.Scan()
			defer scan.Close()
			above := schema.Position{Time: int64(p.from.major), Seq: p.from.minor + 1}
			schema.RepostsOf(post.Subject()).Each(&scan, schema.Bottom, above, record.Descending, func(it schema.Item) bool {
				return p.offer(place{uint64(it.Time), it.Seq}, it.Author, !s.State.Killed(&it) && s.MaySee(&it))
			})
		case new(engagement.Counts.Get(&s.Reader, post.Subject())).Of(kind) > 0:
			wanted := engagement.Kinds.Number(&s.Reader, kind)
			engagement.Reactions.EachReactor(&s.Reader, post.Subject(), p.from.major+1, func(seq uint64, user schema.Incarnation, kind uint32) bool {
				return p.offer(place{major: seq}, user.ID, kind == wanted && !s.State.Ended(user))
			})
		}
	})
}

// Lists returns, sorted, a user's list names or, given one, its members.
func Lists(s *timeline.Session, user, list []byte) (names []string, err error) {
	defer s.End(&err)
	a := schema.Accounts.Named(&s.Reader, user)
	if list == nil {
		return graph.Lists.Names(&s.Reader, &a), nil
	}
	members, _ := graph.Lists.Members(&s.Reader, a.Incarnation, list)
	names = schema.Accounts.Names(&s.Reader, slices.DeleteFunc(members, s.Shuns))
	slices.Sort(names)
	return names, nil
}

// ListSize counts the members of a user's list.
func ListSize(s *timeline.Session, user, list []byte) (_ int64, err error) {
	defer s.End(&err)
	return graph.Lists.Size(&s.Reader, schema.Accounts.Named(&s.Reader, user).Incarnation, list), nil
}
