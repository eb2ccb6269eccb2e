package hot

import (
	"hash/maphash"
	"runtime"

	"feedline/engine/bytemap"
	"feedline/engine/feed/schema"
)

// PrefetchReaders touches the memory of up to bytemap.MaxPrefetch users who are about to read, and changes nothing.
//
// A warm read spends most of its time on one cache miss after another. The processor can wait for many at once, if they come
// in a short loop in which none depends on the last. A page in a pipeline of 16, among 50,000 readers, then takes 1,130 ns in
// the engine and not 1,240.
func (v View) PrefetchReaders(users [][]byte) {
	var hashes [bytemap.MaxPrefetch]uint64
	for i, name := range users {
		hashes[i] = maphash.Bytes(nameSeed, name)
	}
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	var found [bytemap.MaxPrefetch]listedReader
	for i, hash := range hashes[:len(users)] {
		found[i] = v.m.readers[hash]
	}
	for _, r := range found {
		if r.Reader != nil {
			v.m.prefetchReaderRLocked(r)
		}
	}
}

// prefetchReaderRLocked lacks the reader's lock, and makes no use of what it reads.
//
//go:norace
func (m *memory) prefetchReaderRLocked(r listedReader) {
	runtime.KeepAlive(uint32(r.queued) + r.Home.Skipped + uint32(r.shortName[0]) + uint32(r.firstKept[10]) + uint32(r.firstKept[20]) + r.Epoch +
		uint32(r.reacted[1]) + m.rings.Touch(r.slot))
}

// prefetchRowsRLocked and prefetchContents do the same for the posts of one page. A page with
// counts and bodies of 1,000 bytes, among 20,000 readers, gains about 10%.
func (m *memory) prefetchRowsRLocked(handles []schema.Handle) {
	var sum arenaRef
	for _, h := range handles {
		if r := m.posts.at(h); r != nil {
			sum += r.content
		}
	}
	runtime.KeepAlive(sum)
}

// prefetchContents reads only the start of a long body. Copying it has the processor fetch the rest, and no later than a loop would.
func prefetchContents(posts []Post) {
	const shortBytes = 384
	for i := range posts {
		bytemap.Touch(posts[i].Counts)
		if shown := posts[i].Shown; len(shown) <= shortBytes {
			bytemap.Touch(shown)
		} else {
			runtime.KeepAlive(shown[0] + shown[1])
		}
	}
}
