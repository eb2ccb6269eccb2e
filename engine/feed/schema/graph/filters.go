package graph

import (
	"math"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/words"
)

// Filters is a user's mutes, blocks and keywords, as they stand between two times. It is never changed.
type Filters struct {
	Hidden       idset.Set // muted, or blocked either way
	Muted        idset.Set
	RepostsMuted idset.Set
	Blocked      idset.Set
	Keywords     *KeywordSet // nil if there are none
	// The latest timed one that has run out, and the first that will.
	Expired, Expires int64
	Changed          uint64 // the latest erasure that lifted a block, or was of a hidden account
}

// KeywordSet is a user's keywords, ready for matching.
type KeywordSet struct {
	Words           words.Matcher
	Labels, Threads map[string]bool
	bytes           int
}

// NoFilters hides nobody.
var NoFilters = &Filters{Expires: math.MaxInt64}

// FewFilters is how many mutes and blocks are cheap enough to load for one read, or after one change.
const FewFilters = 64

// HasWords reports whether an edit can change what the filters hide.
func (f *Filters) HasWords() bool { return f.Keywords != nil && f.Keywords.Words.Len() > 0 }

// Bytes is the memory that the filters hold.
func (f *Filters) Bytes() int64 {
	const structBytes = 160
	if f == NoFilters {
		return 0
	}
	bytes := structBytes + f.Hidden.Bytes() + f.Muted.Bytes() + f.RepostsMuted.Bytes() + f.Blocked.Bytes()
	if f.Keywords != nil {
		bytes += f.Keywords.bytes
	}
	return int64(bytes)
}

// holds reports whether something timed is in force, and notes when that changes.
func (f *Filters) holds(until Until, now int64) bool {
	if until.Holds(now) {
		f.Expires = min(f.Expires, int64(until))
	} else {
		f.Expired = max(f.Expired, int64(until))
	}
	return until.Holds(now)
}

// LoadFilters reads a user's filters as they stand now.
func LoadFilters(r *schema.Reader, a *schema.Account) *Filters {
	if a.Mutes+a.Blocks+a.Blockers+a.Keywords == 0 {
		return NoFilters
	}
	f := &Filters{Expires: math.MaxInt64}
	var muted, repostsMuted, blocked []uint32
	Mutes.Each(r, a, 0, func(other uint32, m Mute) bool {
		if f.holds(m.All, r.Now) {
			muted = append(muted, other)
		}
		if f.holds(m.Reposts, r.Now) {
			repostsMuted = append(repostsMuted, other)
		}
		return true
	})
	Blocks.Each(r, a, 0, func(other uint32) bool {
		blocked = append(blocked, other)
		return true
	})
	Blocks.eachBlocker(r, a, func(blocker schema.Incarnation) {
		if r.State.Ended(blocker) {
			f.Changed = max(f.Changed, r.State.Erasing[blocker.ID].Seq)
		} else {
			blocked = append(blocked, blocker.ID)
		}
	})
	f.Muted, f.RepostsMuted, f.Blocked = idset.Of(muted), idset.Of(repostsMuted), idset.Of(schema.SortedSet(blocked))
	f.Hidden = idset.Of(schema.SortedSet(append(muted, blocked...)))
	for id := range f.Hidden.All() { // a mention of them hides a post no longer
		f.Changed = max(f.Changed, schema.Marks.ErasedAt(r, id))
	}
	for _, k := range Keywords.Of(r, a) {
		if f.holds(k.Until, r.Now) {
			f.addKeyword(k)
		}
	}
	return f
}

func (f *Filters) addKeyword(k Keyword) {
	const keywordBytes = 128
	if f.Keywords == nil {
		f.Keywords = &KeywordSet{Labels: map[string]bool{}, Threads: map[string]bool{}}
	}
	switch f.Keywords.bytes += keywordBytes + 2*len(k.Value); k.Kind {
	case ByLabel:
		f.Keywords.Labels[string(k.Value)] = true
	case ByThread:
		f.Keywords.Threads[string(k.Value)] = true
	case ByWord:
		f.Keywords.Words.Add(k.Value)
	}
}

// Refreshed returns a user's filters after a change that concerns some others or, with none, anything.
func (f *Filters) Refreshed(r *schema.Reader, user uint32, others []uint32) *Filters {
	a := schema.Accounts.Get(r, user)
	if len(others) == 0 || f.Hidden.Len()+f.RepostsMuted.Len() <= FewFilters*len(others) {
		return LoadFilters(r, &a)
	}
	next := *f
	next.Hidden, next.Muted, next.RepostsMuted, next.Blocked = f.Hidden.Clone(), f.Muted.Clone(), f.RepostsMuted.Clone(), f.Blocked.Clone()
	for _, id := range others {
		m, blocked := Mutes.Get(r, &a, id), Blocks.Between(r, &a, new(schema.Accounts.Get(r, id)))
		muted := next.holds(m.All, r.Now)
		next.Blocked.Put(id, blocked)
		next.Muted.Put(id, muted)
		if next.Hidden.Put(id, blocked || muted); blocked || muted {
			next.Changed = max(next.Changed, schema.Marks.ErasedAt(r, id))
		}
		next.RepostsMuted.Put(id, next.holds(m.Reposts, r.Now))
	}
	return &next
}
