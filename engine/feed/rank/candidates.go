package rank

import (
	"cmp"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

// Limits that clients can see.
const (
	MaxFrom = 100
	// MaxCandidates bounds the window times the number of sources, and so a ranking's time and memory.
	MaxCandidates = 100_000
)

// Candidates is the most posts that the query can score.
func (q *Query) Candidates() int {
	if q.NoHome {
		return q.Window * len(q.From)
	}
	return q.Window * (len(q.From) + 1)
}

// admit has large rankings take turns, since each holds about 100 bytes for a candidate, and more of them than there are
// processors would finish no sooner. It reports whether the caller must leave. Scripts run one at a time, and writers wait for them.
func (orders *Orders) admit(q *Query) bool {
	large := q.Candidates() > timeline.MaxWindow && q.Cursor == nil && !q.Once
	if large {
		orders.large <- struct{}{}
	}
	return large
}

func (orders *Orders) leave() { <-orders.large }

// sources is where a ranking's posts come from.
type sources struct {
	home  bool
	feeds []uint32
}

// begin makes the user the viewer. One who has no account yet sees what the public does.
func begin(s *timeline.Session, user []byte, q *Query) (from sources) {
	var sel timeline.Selection
	if !q.NoHome { // which would spend one of the reader's side inboxes on nothing
		sel.Labels = q.Labels
	}
	from.home = s.Select(user, &sel) && !q.NoHome
	s.Viewer.Named = true
	s.Narrow(q.Labels)
	for _, name := range q.From {
		if id := schema.Accounts.Named(&s.Reader, name).ID; id != 0 && !slices.Contains(from.feeds, id) {
			from.feeds = append(from.feeds, id)
		}
	}
	return from
}

// show reports whether a candidate still passes the rule of one of the sources.
func (from *sources) show(s *timeline.Session, it *schema.Item) bool {
	return len(from.feeds) > 0 && s.ScreenFrom(from.feeds, it) == timeline.Shown || from.home && s.Screen(it, false) == timeline.Shown
}

// gather adds the newest posts of each source.
func (sc *Scorer) gather(s *timeline.Session, from *sources, window int, kept *sieves) {
	if from.home {
		s.Memory.PrefetchRanking(s.Inbox.Reader)
		if sc.posts = s.Inbox.AppendNewest(sc.posts, window); len(sc.posts) > 0 {
			sc.block.newest = sc.posts[0].Time
		}
	}
	sc.block.followed = len(from.feeds) == 0
	for _, feed := range from.feeds {
		kept.walk(s, feed, window, &sc.sieve, sc.Add)
		s.Pause()
	}
}

// dropDuplicates keeps each post once, and applies the timeline's rule for copies across the sources.
func (sc *Scorer) dropDuplicates(s *timeline.Session, from *sources) {
	if len(from.feeds) == 0 {
		return
	}
	slices.SortFunc(sc.posts, func(a, b hot.Brief) int {
		if a.Subject != b.Subject {
			return cmp.Compare(b.Subject, a.Subject)
		}
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Seq, b.Seq))
	})
	sc.posts = slices.CompactFunc(sc.posts, func(a, b hot.Brief) bool {
		return a.Subject == b.Subject && (a.Seq == b.Seq || s.SamePeriod(a.Subject, a.Position, b.Position))
	})
}

// narrow leaves the gathered posts that are to be ranked.
func (sc *Scorer) narrow(s *timeline.Session, from *sources, q *Query, viewed *views) {
	if sc.dropDuplicates(s, from); q.Unviewed {
		sc.dropViewed(s, viewed)
	}
}
