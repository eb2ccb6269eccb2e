package feed

import (
	"hash/maphash"
	"unsafe"

	"feedline/engine/preload"
)

// The functions here run ahead of the work, and change nothing.

// Preload touches the inboxes of up to preload.Max users who are about to read.
func (sv *Service) Preload(s *Session, users [][]byte) {
	var hashes [preload.Max]uint64
	for i, name := range users {
		hashes[i] = maphash.Bytes(nameSeed, name)
	}
	s.attach(sv)
	m := s.memory()
	defer s.unlock()
	var found [preload.Max]*reader
	for i, hash := range hashes[:len(users)] {
		found[i] = m.readers[hash]
	}
	var touched byte
	for _, r := range found {
		if r != nil {
			touched += preload.Touch(r)
		}
	}
	for _, r := range found {
		if r != nil {
			touched += preload.Touch(&m.slots.heads[r.slot]) + preload.Touch(&m.slots.slabs[r.slot/ringsPerSlab][ringIndex(r.slot, 0)])
		}
	}
	s.touched = touched
}

// preloadedEntries is a page of the default size, and the entry after it.
const preloadedEntries = 21

// preloadPosts touches posts' rows and those of reposts' originals, and then the contents if they will be sent.
// Each loop of misses does nothing else, since the processor looks only some 250 instructions ahead.
func (s *Session) preloadPosts(posts []handle) {
	m := s.memory()
	rows := make([]*row, 0, preloadedEntries)
	for _, h := range posts {
		if r := m.posts.at(h); r != nil {
			rows = append(rows, r)
		}
	}
	var flags itemFlags
	for _, r := range rows {
		flags |= r.flags
	}
	touched := byte(flags)
	for i := 0; flags&isRepost != 0 && i < len(rows); i++ {
		if original := m.posts.at(rows[i].original); original != nil {
			touched += byte(original.flags)
		}
	}
	contents := make([][]byte, 0, preloadedEntries-1)
	for i := 0; s.sendsEntries && i < min(len(rows), cap(contents)); i++ {
		if c := m.bodies.get(rows[i].content); len(c) > 0 {
			contents = append(contents, c)
		}
	}
	for _, c := range contents {
		touched += touchFive(c)
	}
	s.touched = touched
}

// touchFive spreads five reads over some bytes, which reaches every cache line of a short post. They need no bounds checks.
func touchFive(b []byte) byte {
	first, step := unsafe.Pointer(&b[0]), uint(len(b)-1)/4
	at := func(i uint) byte { return *(*byte)(unsafe.Add(first, i*step)) }
	return at(0) + at(1) + at(2) + at(3) + at(4)
}

// preloadFeeds touches up to stepsPerPause feeds, and then what part gives of each.
func (m *memory) preloadFeeds(high uint32, lows []uint16, part func(*feed) byte) (touched byte) {
	var found [stepsPerPause]*feed
	for i, low := range lows {
		found[i] = m.feeds.get(high | uint32(low))
	}
	for _, f := range found[:len(lows)] {
		if f != nil {
			touched += preload.Touch(f)
		}
	}
	for _, f := range found[:len(lows)] {
		if f != nil {
			touched += part(f)
		}
	}
	return touched
}

func (f *feed) touchLatest() byte {
	if len(f.tail) == 0 {
		return 0
	}
	return preload.Touch(&f.tail[len(f.tail)-1])
}

func (f *feed) touchFollowers() byte { return f.followers.Touch() }
