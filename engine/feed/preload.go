package feed

import (
	"hash/maphash"
	"unsafe"
)

// A warm read spends most of its time waiting for memory, one miss after another.
// The processor can wait for about 16 at once, if they come in a short loop in which none
// depends on the last. The functions here make such loops ahead of the work, and change
// nothing. What they read means nothing, but must be kept so that the compiler keeps the reads.

// MaxPreloaded is the most readers that Preload takes.
const MaxPreloaded = 16

const cacheLineBytes = 64

// touch reads a byte of each cache line of a value, which another goroutine may be changing.
//
//go:norace
func touch[T any](value *T) (touched byte) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
	for i := 0; i < len(bytes); i += cacheLineBytes {
		touched += bytes[i]
	}
	return touched + bytes[len(bytes)-1]
}

// Preload touches the inboxes of users who are about to read.
func (sv *Service) Preload(s *Session, users [][]byte) {
	var hashes [MaxPreloaded]uint64
	for i, name := range users {
		hashes[i] = maphash.Bytes(nameSeed, name)
	}
	s.attach(sv)
	m := s.memory()
	defer s.unlock()
	var found [MaxPreloaded]*reader
	for i, hash := range hashes[:len(users)] {
		found[i] = m.readers[hash]
	}
	var touched byte
	for _, r := range found {
		if r != nil {
			touched += touch(r)
		}
	}
	for _, r := range found {
		if r != nil {
			touched += touch(&m.slots.heads[r.slot]) + touch(&m.slots.slabs[r.slot/ringsPerSlab][ringIndex(r.slot, 0)])
		}
	}
	s.touched = touched
}

// preloadedEntries is a page of the default size, and the entry after it.
const preloadedEntries = 21

// preload touches posts' rows, and those of reposts' originals.
func (s *Session) preload(posts []handle, contents bool) {
	m := s.memory()
	var refs [preloadedEntries]arenaRef
	var originals [preloadedEntries]handle
	for i, h := range posts {
		if row := m.posts.at(h); row != nil {
			refs[i], originals[i] = row.content, row.original
		}
	}
	var touched byte
	for _, h := range originals[:len(posts)] {
		if row := m.posts.at(h); row != nil {
			touched += byte(row.flags)
		}
	}
	for i := 0; contents && i < len(posts); i++ {
		if c := m.bodies.get(refs[i]); len(c) > 0 {
			touched += c[0] + c[len(c)/4] + c[len(c)/2] + c[len(c)*3/4] + c[len(c)-1]
		}
	}
	s.touched = touched
}

// preloadFeeds touches up to stepsPerPause feeds, and then what part gives of each.
func (m *memory) preloadFeeds(high uint32, lows []uint16, part func(*feed) byte) (touched byte) {
	var found [stepsPerPause]*feed
	for i, low := range lows {
		found[i] = m.feeds.get(high | uint32(low))
	}
	for _, f := range found[:len(lows)] {
		if f != nil {
			touched += touch(f)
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
	return touch(&f.tail[len(f.tail)-1])
}

func (f *feed) touchFollowers() byte { return f.followers.Touch() }
