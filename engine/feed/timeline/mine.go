package timeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
)

// maxCachedReactions is how many posts a reader's own reactions are held for. Older ones are looked up in the store.
const maxCachedReactions = 256

var noKinds = redcon.AppendArray(nil, 0)

// Engagement returns what memory holds of the reader's.
func (b *Inbox) Engagement() *hot.Engagement {
	if b.Reader.Engagement == nil {
		b.Reader.Engagement, b.s.grew = &hot.Engagement{}, true
	}
	return b.Reader.Engagement
}

// mine returns the kinds that the viewer gave an entry's subject, as a RESP array.
func (s *Session) mine(e *Entry) []byte {
	if e.Counts.Sum() == 0 {
		return noKinds
	}
	post := e.Subject()
	var own *hot.Engagement
	if s.Inbox.Active {
		if own = s.Inbox.Engagement(); !own.HasReacted {
			s.loadReacted(own, 0, math.MaxUint64)
			s.grew = true
		}
	}
	if own == nil || post < own.ReactedFloor {
		own = &hot.Engagement{}
		s.loadReacted(own, post, post+1)
	}
	i, found := slices.BinarySearchFunc(own.Reacted, post, func(r hot.Reacted, post uint64) int { return cmp.Compare(post, r.Post) })
	if !found {
		return noKinds
	}
	return own.Kinds[own.Reacted[i].Start:own.Reacted[i].End]
}

// loadReacted reads the viewer's reactions to the newest posts in [from, to).
func (s *Session) loadReacted(own *hot.Engagement, from, to uint64) {
	var post uint64
	var kinds [][]byte
	flush := func() {
		if len(kinds) == 0 {
			return
		}
		start := len(own.Kinds)
		own.Kinds = redcon.AppendArray(own.Kinds, len(kinds))
		for _, kind := range slices.Backward(kinds) {
			own.Kinds = redcon.AppendBulk(own.Kinds, kind)
		}
		own.Reacted, kinds = append(own.Reacted, hot.Reacted{Post: post, Start: int32(start), End: int32(len(own.Kinds))}), kinds[:0]
	}
	schema.Reactions.EachByPost(&s.Reader, s.Viewer.User, from, to, func(next uint64, kind []byte) bool {
		if next != post {
			if flush(); len(own.Reacted) == maxCachedReactions {
				own.ReactedFloor = post
				return false
			}
			post = next
		}
		kinds = append(kinds, slices.Clone(kind))
		return true
	})
	flush()
	own.HasReacted = true
}
