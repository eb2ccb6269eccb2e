package feed

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/tidwall/redcon"
)

// taste caches a reader's own engagement: their latest reactions, and their
// affinity for authors. Each half is loaded at first need.
type taste struct {
	reacted      []reacted // newest post first
	kinds        []byte    // RESP arrays, one after another
	reactedFloor uint64    // reactions to older posts are in the store only
	hasReacted   bool

	authors     []uint32 // ascending
	affinities  []uint64
	authorBits  [4]uint64 // a bit for each of them, modulo 256
	hasAffinity bool
}

type reacted struct {
	post       uint64
	start, end int32 // in kinds
}

// Beyond these, a reader's engagement is looked up in the store.
const (
	maxCachedReactions  = 256
	maxCachedAffinities = 4096
)

func (t *taste) bytes() int64 {
	if t == nil {
		return 0
	}
	return int64(int(unsafe.Sizeof(*t)) + 16*cap(t.reacted) + cap(t.kinds) + 4*cap(t.authors) + 8*cap(t.affinities))
}

func (s *Session) taste() *taste {
	if s.held.taste == nil {
		s.held.taste, s.grew = &taste{}, true
	}
	return s.held.taste
}

var noKinds = redcon.AppendArray(nil, 0)

// mine returns the kinds that the viewer gave an entry's subject, as a RESP array.
func (s *Session) mine(e *entry) []byte {
	if e.counts.sum() == 0 {
		return noKinds
	}
	post := e.subject()
	var t *taste
	if s.keeps {
		if t = s.taste(); !t.hasReacted {
			s.loadReacted(t, 0, math.MaxUint64)
			s.grew = true
		}
	}
	if t == nil || post < t.reactedFloor {
		t = &taste{}
		s.loadReacted(t, post, post+1)
	}
	i, found := slices.BinarySearchFunc(t.reacted, post, func(r reacted, post uint64) int { return cmp.Compare(post, r.post) })
	if !found {
		return noKinds
	}
	return t.kinds[t.reacted[i].start:t.reacted[i].end]
}

// loadReacted reads the viewer's reactions to the newest posts in [from, to).
func (s *Session) loadReacted(t *taste, from, to uint64) {
	var post uint64
	var kinds [][]byte
	flush := func() {
		if len(kinds) == 0 {
			return
		}
		start := len(t.kinds)
		t.kinds = redcon.AppendArray(t.kinds, len(kinds))
		for _, kind := range slices.Backward(kinds) {
			t.kinds = redcon.AppendBulk(t.kinds, kind)
		}
		t.reacted, kinds = append(t.reacted, reacted{post, int32(start), int32(len(t.kinds))}), kinds[:0]
	}
	user := s.viewer.life
	s.each(user.key(ownReactions).u64(from), user.key(ownReactions).u64(to), descending, func(key []byte, _ *decoder) bool {
		rest := decode(key[lifeKeyBytes+1:])
		if next := rest.u64(); next != post {
			if flush(); len(t.reacted) == maxCachedReactions {
				t.reactedFloor = post
				return false
			}
			post = next
		}
		kinds = append(kinds, slices.Clone(rest.raw()))
		return true
	})
	flush()
	t.hasReacted = true
}

// affinity counts the held reader's engagement with an author.
func (s *Session) affinity(author uint32) uint64 {
	t := s.taste()
	if !t.hasAffinity {
		s.loadAffinities(t)
	}
	if len(t.authors) < maxCachedAffinities && t.authorBits[author/64%4]&(1<<(author%64)) == 0 {
		return 0
	}
	switch i, found := slices.BinarySearch(t.authors, author); {
	case found:
		return t.affinities[i]
	case i == maxCachedAffinities:
		return s.number(s.viewer.life.key(ownAffinity).u32(author))
	}
	return 0
}

func (s *Session) loadAffinities(t *taste) {
	s.under(s.viewer.life.key(ownAffinity), func(rest, d *decoder) bool {
		author := rest.u32()
		t.authors, t.affinities = append(t.authors, author), append(t.affinities, d.uint())
		t.authorBits[author/64%4] |= 1 << (author % 64)
		return len(t.authors) < maxCachedAffinities
	})
	t.hasAffinity, s.grew = true, true
}
