package feed

import (
	"bytes"
	"hash/maphash"
	"sync/atomic"
)

// idHints remembers the rows of posts that were lately asked for by id. Nothing
// keeps it current: an id is used once, so a live post that has it is the right one.
//
//	| the id's hash: high 32 bits | handle: 32 |
type idHints [1 << 17]atomic.Uint64

// openID opens the post that has an id, and reports whether it is live and whether the id has been used.
func (s *Session) openID(id []byte) (live, used bool) {
	e, hash := s.entry(), maphash.Bytes(nameSeed, id)
	hint := &s.service.ids[hash%uint64(len(s.service.ids))]
	if h := hint.Load(); h>>32 == hash>>32 {
		if r := s.memory().posts.at(handle(h)); r != nil && s.open(r.seq, r.handle, e) && bytes.Equal(e.own.bareID(), id) {
			return true, true
		}
	}
	if use, used := s.idUse(id); !used || use.deleted || !s.open(use.seq, 0, e) {
		return false, used && !use.absent
	}
	hint.Store(hash>>32<<32 | uint64(e.handle))
	return true, true
}
