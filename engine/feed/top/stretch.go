package top

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sort"

	"feedline/engine/feed/heap"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/kv"
)

// entry is a post in an order: by its key, which is the sum of its counts or its score, and then newest first.
type entry struct {
	key uint64
	schema.Position
}

const entryBytes = 24

// first comes before every post.
var first = entry{math.MaxUint64, schema.Top}

func compare(a, b entry) int {
	if a.key != b.key {
		return cmp.Compare(b.key, a.key)
	}
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.Seq, a.Seq))
}

func before(a, b *entry) bool { return compare(*a, *b) < 0 }

// stretch is a part of a feed's order, without gaps: every post since a time that comes after a
// ceiling, down to a floor. It may also have posts that have gone. Its entries are never changed.
type stretch struct {
	entries []entry
	from    int64
	ceiling entry
	floor   *entry // nil if it goes to the end
}

func (st stretch) after(e entry) []entry {
	return st.entries[sort.Search(len(st.entries), func(i int) bool { return before(&e, &st.entries[i]) }):]
}

// extent says which stretch a scan is for.
type extent struct {
	feed    uint32
	from    int64
	ceiling entry
	depth   int
}

// scan reads a stretch from a store. It reports false if the span has more than so many items. Reposts have no counts of their own, and are left out.
func scan(r *schema.Reader, store kv.Reader, x extent, most int) (_ stretch, whole bool) {
	items, counts := r.Scan(), newSeeker(r, store)
	defer items.Close()
	defer counts.close()
	best, found := heap.NewBest(x.depth, before), 0
	schema.FeedTimeline(x.feed).Each(&items, schema.Position{Time: max(0, x.from)}, schema.Top, record.Ascending, func(it schema.Item) bool {
		if !it.Is(schema.IsRepost) {
			if e := (entry{counts.sum(it.Seq), it.Position}); before(&x.ceiling, &e) {
				best.Offer(e)
				found++
			}
		}
		most--
		return most >= 0 && counts.Err == nil
	})
	st := stretch{entries: best.Sorted(), from: x.from, ceiling: x.ceiling}
	if found > x.depth {
		st.floor = new(st.entries[x.depth-1])
	}
	return st, most >= 0
}

// change is a post's new place in a feed's order, or that it has left.
type change struct {
	entry
	gone bool
}

// with returns the stretch after some changes, oldest first, without what is older than a time or past a depth.
func (st stretch) with(changes []change, from int64, depth int) stretch {
	latest := make(map[uint64]change, len(changes))
	for _, c := range changes {
		latest[c.Seq] = c
	}
	var moved []entry
	for _, c := range latest {
		if !c.gone && c.Time >= from && before(&st.ceiling, &c.entry) && (st.floor == nil || !before(st.floor, &c.entry)) {
			moved = append(moved, c.entry)
		}
	}
	slices.SortFunc(moved, compare)
	merged := make([]entry, 0, len(st.entries)+len(moved))
	for _, e := range st.entries {
		if _, changed := latest[e.Seq]; !changed && e.Time >= from {
			for ; len(moved) > 0 && compare(moved[0], e) < 0; moved = moved[1:] {
				merged = append(merged, moved[0])
			}
			merged = append(merged, e)
		}
	}
	merged = append(merged, moved...)
	if st.entries, st.from = merged, from; len(st.entries) > depth {
		st.entries, st.floor = slices.Clone(st.entries[:depth]), new(st.entries[depth-1])
	}
	return st
}

// seeker reads tables by moving one iterator. For keys that mostly ascend, that is several times as
// quick as looking each up, and it leaves the row cache to the posts that are being read and liked.
type seeker struct {
	schema.Reader
	parent *schema.Reader
	keys   seekingStore
}

func newSeeker(parent *schema.Reader, store kv.Reader) *seeker {
	s := &seeker{Reader: schema.Reader{State: parent.State, Now: parent.Now}, parent: parent, keys: seekingStore{Reader: store}}
	s.Reset(&s.keys)
	s.OnPause = func() { s.Fail(parent.Err) }
	return s
}

func (s *seeker) sum(post uint64) uint64 {
	counts := engagement.Counts.Get(&s.Reader, post)
	return counts.Sum()
}

// close leaves any failure in the parent.
func (s *seeker) close() {
	if s.parent.Fail(s.Err); s.keys.it != nil {
		s.parent.Fail(s.keys.it.Close())
	}
}

// seekingStore gives look-ups of one kind of key.
type seekingStore struct {
	kv.Reader
	it kv.Iterator
}

func (s *seekingStore) Get(key, dst []byte) (value []byte, found bool, err error) {
	if s.it == nil {
		it, err := s.Scan(key[:1], kv.End(key[:1]))
		if err != nil {
			return dst, false, err
		}
		s.it = it
	}
	if !s.it.SeekGE(key) || !bytes.Equal(s.it.Key(), key) {
		return dst, false, s.it.Error()
	}
	value, err = s.it.ValueAndErr()
	return append(dst, value...), err == nil, err
}
