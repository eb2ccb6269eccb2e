package people

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"feedline/engine/feed/heap"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/timeline"
)

const (
	// MaxAsked is how many of a user's follows, newest first, a suggestion goes by.
	MaxAsked = 1000
	// maxEdges bounds a request's memory to 16 MiB. Past it those who follow the most are left out, since their follows say the least.
	maxEdges = 1 << 22
	// maxPooledEdges is the most that stays allocated between requests.
	maxPooledEdges = 1 << 18
	// windowIDs is how many accounts are counted at a time, so that their counters stay in the processor's cache.
	windowIDs = 1 << 16
	// edgesPerPause is about 50 microseconds of counting.
	edgesPerPause = 1 << 14
)

// Suggestion is an account, and how many of the user's follows follow it.
type Suggestion struct {
	Name    []byte
	Mutuals int64
}

type candidate struct {
	id      uint32
	mutuals uint16
}

func better(a, b *candidate) bool {
	return a.mutuals > b.mutuals || a.mutuals == b.mutuals && a.id < b.id
}

// census counts the accounts in some ascending lists.
type census struct {
	edges  []uint32
	lists  []span
	counts [windowIDs]uint16     // all 0 between windows
	seen   [windowIDs + 1]uint16 // the counters that are not
}

// span is what is left of one list among the edges.
type span struct{ next, end int }

var censuses = sync.Pool{New: func() any { return new(census) }}

// Suggest returns the accounts that most of a user's follows follow, and ends the session.
func Suggest(s *timeline.Session, name []byte, count int) (_ []Suggestion, err error) {
	defer s.End(&err)
	user, follows := followsOf(s, name)
	c := censuses.Get().(*census)
	c.load(s, asked(s, slices.Clone(follows), maxEdges))
	requested, best := graph.Requests.Of(&s.Reader, &user), heap.NewBest(count, better)
	c.count(s, best, func(id uint32) bool {
		_, waiting := slices.BinarySearch(requested, id)
		return id != user.ID && !waiting && !has(follows, id) && !s.Shuns(id)
	})
	if cap(c.edges) > maxPooledEdges {
		c.edges = nil
	}
	censuses.Put(c)
	var suggestions []Suggestion
	for _, found := range best.Sorted() {
		suggestions = append(suggestions, Suggestion{schema.Accounts.Name(&s.Reader, found.id), int64(found.mutuals)})
	}
	return suggestions, nil
}

// asked returns the accounts whose follows are counted, which are at most so many in all.
func asked(s *timeline.Session, follows []schema.Member, mostEdges int64) []schema.Account {
	if follows = known(s, follows); len(follows) > MaxAsked {
		slices.SortFunc(follows, newestFirst)
	}
	accounts, edges := make([]schema.Account, 0, min(len(follows), MaxAsked)), int64(0)
	for i := 0; i < len(follows) && len(accounts) < MaxAsked; i++ {
		if a := schema.Accounts.Get(&s.Reader, follows[i].ID); a.Following > 0 {
			accounts, edges = append(accounts, a), edges+a.Following
		}
	}
	if edges > mostEdges {
		slices.SortStableFunc(accounts, func(a, b schema.Account) int { return cmp.Compare(a.Following, b.Following) })
	}
	for ; edges > mostEdges; accounts = accounts[:len(accounts)-1] {
		edges -= accounts[len(accounts)-1].Following
	}
	return accounts
}

func (c *census) load(s *timeline.Session, accounts []schema.Account) {
	c.edges, c.lists = c.edges[:0], c.lists[:0]
	for i := range accounts {
		start := len(c.edges)
		c.edges = graph.Follows.AppendFollowing(&s.Reader, c.edges, &accounts[i])
		c.lists = append(c.lists, span{start, len(c.edges)})
	}
}

// count offers each account that is eligible to best. Each window starts at the lowest account that is left.
func (c *census) count(s *timeline.Session, best *heap.Best[candidate], eligible func(id uint32) bool) {
	for first, unpaused := uint64(0), 0; first <= math.MaxUint32; {
		seen, next := 0, uint64(math.MaxUint64)
		for i := range c.lists {
			list := &c.lists[i]
			rest, taken := c.edges[list.next:list.end], 0
			for ; taken < len(rest) && uint64(rest[taken])-first < windowIDs; taken++ {
				low := uint16(uint64(rest[taken]) - first)
				if c.seen[seen] = low; c.counts[low] == 0 {
					seen++
				}
				c.counts[low]++
			}
			if list.next += taken; taken < len(rest) {
				next = min(next, uint64(rest[taken]))
			}
			if unpaused += 1 + taken; unpaused > edgesPerPause {
				unpaused = 0
				s.Pause()
			}
		}
		for _, low := range c.seen[:seen] {
			found := candidate{uint32(first) + uint32(low), c.counts[low]}
			if last := best.Last(); (last == nil || better(&found, last)) && eligible(found.id) {
				best.Offer(found)
			}
			c.counts[low] = 0
		}
		first = next
	}
}
