package trends

import (
	"bytes"
	"math"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/matview"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
)

// The two spans.
const (
	current = iota
	previous
	spans
)

const (
	// maxExactPosts is the most that a feed has if every change has it counted again, which then takes under a millisecond.
	maxExactPosts = 4096
	// slackDivisor gives how far a larger one's count may drift for each of four causes: posts
	// that are written or withdrawn, that enter the span, that leave it, and that expire. That is 1.6% in all.
	slackDivisor = 250

	neverPublic = schema.Restricted&^schema.Inherits | schema.TakenDown
	never       = math.MaxInt64
)

// tally is one feed's counts, and what has happened since they were made.
type tally struct {
	due     int64 // when time will have outdated it, or 0 if writes have
	expires int64 // when too many of the posts that it counts will have expired
	feed    uint32
	authors [spans]uint32
	// drift is the posts noted since, by span, and withdrawals those of them that were taken away.
	drift       [spans]uint32
	withdrawals uint32
	pass        uint32 // of the index, in which it was counted
	traits      trait
}

type trait uint8

const (
	named           trait = 1 << iota // it is known to have the prefix
	large                             // it has over maxExactPosts
	countsInherited                   // it counts a reply whose audience is another post's
	omitsInherited                    // it leaves one out
	beingCounted
)

func (t *tally) slack(span int) uint32 {
	if t.traits&large == 0 {
		return 0
	}
	return t.authors[span] / slackDivisor
}

func (t *tally) drifted() bool {
	return t.drift[current] > t.slack(current) || t.drift[previous] > t.slack(previous)
}

// counter reads feeds' timelines for one piece of work.
type counter struct {
	*schema.Reader
	memory *hot.Cache // whose state it follows, or nil for a read as of one
	// work is in keys of a scan. Past mostWork, it stops.
	work, mostWork int64

	seen [spans]sightings
}

// sightings is the public posts of one span.
type sightings struct {
	authors  []uint32
	oldest   []int64 // the times of the first few
	expiries []int64
}

// maxOldest is enough for the slack of a million authors. With more, a feed is only counted sooner.
const maxOldest = 4096

func (s *sightings) add(it *schema.Item, expires int64) {
	if len(s.authors) == cap(s.authors) { // so that memory goes by authors, and not by posts
		s.authors = slices.Grow(s.authors[:s.distinct()], len(s.authors)/2)
	}
	if s.authors = append(s.authors, it.Author); len(s.oldest) < maxOldest {
		s.oldest = append(s.oldest, it.Time)
	}
	if expires != 0 {
		if s.expiries = append(s.expiries, expires); len(s.expiries) == 2*maxOldest {
			slices.Sort(s.expiries)
			s.expiries = s.expiries[:maxOldest]
		}
	}
}

func (s *sightings) distinct() int {
	slices.Sort(s.authors)
	s.authors = slices.Compact(s.authors)
	return len(s.authors)
}

// after returns, plus a delay, the time by which more than some of the first few times have come.
func after(times []int64, some uint32, delay int64) int64 {
	if len(times) == 0 {
		return never
	}
	return times[min(int(some), len(times)-1, maxOldest-1)] + delay
}

func (c *counter) stopped() bool { return c.Err != nil || c.work > c.mostWork }

// catchUp must come after the notes that a count is to cover were taken, and before its scan is opened.
func (c *counter) catchUp() {
	if c.memory != nil {
		c.State = c.memory.State()
	}
}

// count returns a new tally for the feed of an old one.
func (c *counter) count(scan *record.Scan, k key, old *tally) tally {
	t, start := tally{feed: old.feed, traits: named}, c.work
	if c.work += matview.LookUpWork; old.traits&named == 0 && !bytes.HasPrefix(schema.Accounts.Name(c.Reader, t.feed), []byte(k.prefix)) {
		return tally{feed: t.feed, due: never, expires: never}
	}
	for i := range c.seen {
		s := &c.seen[i]
		s.authors, s.oldest, s.expiries = s.authors[:0], s.oldest[:0], s.expiries[:0]
	}
	t.due = never
	schema.FeedTimeline(t.feed).Each(scan, schema.Position{Time: max(0, c.Now-2*k.spanMs)}, schema.Top, record.Ascending, func(it schema.Item) bool {
		if c.work++; it.Is(schema.HasTo) && !it.Is(neverPublic) {
			if public, expires := c.counts(it, &t); public && it.Time < c.Now-k.spanMs {
				c.seen[previous].add(&it, expires)
			} else if public {
				c.seen[current].add(&it, expires)
			}
		}
		return !c.stopped()
	})
	if c.work-start > maxExactPosts+matview.LookUpWork {
		t.traits |= large
	}
	t.expires = never
	for i := range c.seen {
		s := &c.seen[i]
		t.authors[i] = uint32(s.distinct())
		slices.Sort(s.expiries)
		t.expires = min(t.expires, after(s.expiries, t.slack(i), 0))
	}
	t.due = min(t.expires,
		after(c.seen[current].oldest, min(t.slack(current), t.slack(previous)), k.spanMs+1),
		after(c.seen[previous].oldest, t.slack(previous), 2*k.spanMs+1))
	return t
}

// counts reports whether an item of a tally's feed was sent to it, is live and may be seen by the public, and when it expires.
func (c *counter) counts(it schema.Item, t *tally) (public bool, expires int64) {
	var tags *schema.Tags
	if it.Is(schema.Inherits|schema.Expiring) || it.Author == t.feed {
		p := schema.Posts.Head(c.Reader, it.Seq)
		if p == nil || !slices.Contains(p.To, t.feed) || p.Expires != 0 && p.Expires <= c.Now {
			return false, 0
		}
		it, tags, expires = p.Item, &p.Tags, p.Expires
	}
	var everyone graph.Sight
	public = !c.State.Killed(&it) && !c.State.Removed(&it) && everyone.InAudience(c.Reader, &it, tags)
	if it.Is(schema.Inherits) && public {
		t.traits |= countsInherited
	} else if it.Is(schema.Inherits) {
		t.traits |= omitsInherited
	}
	return public, expires
}
