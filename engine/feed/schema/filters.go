package schema

import (
	"math"

	"feedline/engine/feed/idset"
)

// Filters is a user's mutes and blocks, as they stand between two times. It is never changed.
type Filters struct {
	Hidden       idset.Set // muted, or blocked either way
	RepostsMuted idset.Set
	Blocked      idset.Set
	// The latest timed mute that has run out, and the first that will.
	Expired, Expires int64
	Changed          uint64 // the latest erasure that lifted a block
}

// NoFilters hides nobody.
var NoFilters = &Filters{Expires: math.MaxInt64}

// FewFilters is how many mutes and blocks are cheap enough to load for one read, or after one change.
const FewFilters = 64

// Bytes is the memory that the filters hold.
func (f *Filters) Bytes() int64 {
	const structBytes = 128
	if f == NoFilters {
		return 0
	}
	return int64(structBytes + f.Hidden.Bytes() + f.RepostsMuted.Bytes() + f.Blocked.Bytes())
}

// LoadFilters reads a user's filters as they stand now.
func LoadFilters(r *Reader, a *Account, now int64) *Filters {
	if a.Mutes == 0 && a.Blocks == 0 && a.Blockers == 0 {
		return NoFilters
	}
	f := &Filters{Expires: math.MaxInt64}
	var muted, repostsMuted, blocked []uint32
	Mutes.Each(r, a, 0, func(other uint32, m Mute) bool {
		switch {
		case !m.Holds(now):
			f.Expired = max(f.Expired, m.Until)
			return true
		case m.RepostsOnly:
			repostsMuted = append(repostsMuted, other)
		default:
			muted = append(muted, other)
		}
		if m.Until != 0 {
			f.Expires = min(f.Expires, m.Until)
		}
		return true
	})
	Blocks.Each(r, a, 0, func(other uint32) bool {
		blocked = append(blocked, other)
		return true
	})
	Blocks.eachBlocker(r, a, func(blocker Incarnation) {
		if r.State.Ended(blocker) {
			f.Changed = max(f.Changed, r.State.Erasing[blocker.ID].Seq)
		} else {
			blocked = append(blocked, blocker.ID)
		}
	})
	f.Hidden = idset.Of(sortedSet(append(muted, blocked...)))
	f.RepostsMuted, f.Blocked = idset.Of(repostsMuted), idset.Of(sortedSet(blocked))
	return f
}

// Refreshed returns a user's filters after a change that concerns some others or, with none, anyone.
func (f *Filters) Refreshed(r *Reader, user uint32, others []uint32, now int64) *Filters {
	a := Accounts.Get(r, user)
	if len(others) == 0 || f.Hidden.Len()+f.RepostsMuted.Len() <= FewFilters*len(others) {
		return LoadFilters(r, &a, now)
	}
	next := *f
	next.Hidden, next.RepostsMuted, next.Blocked = f.Hidden.Clone(), f.RepostsMuted.Clone(), f.Blocked.Clone()
	for _, id := range others {
		m, muted := Mutes.Get(r, &a, id)
		if !m.Holds(now) {
			return LoadFilters(r, &a, now)
		}
		if m.Until != 0 {
			next.Expires = min(next.Expires, m.Until)
		}
		blocked := Blocks.Between(r, &a, new(Accounts.Get(r, id)))
		next.Blocked.Put(id, blocked)
		next.Hidden.Put(id, blocked || muted && !m.RepostsOnly)
		next.RepostsMuted.Put(id, muted && m.RepostsOnly)
	}
	return &next
}
