package hot

import (
	"hash/maphash"
	"runtime"

	"feedline/engine/feed/schema"
)

// A warm read spends most of its time waiting for memory, one cache miss after another. The
// processor can wait for many at once, if they come in a short loop in which none depends on
// the last. The loops here read ahead of the work, and change nothing.

func (m *memory) prefetchRows(handles []schema.Handle) {
	var flags schema.Flags
	for _, h := range handles {
		if r := m.posts.at(h); r != nil {
			flags |= r.Flags
		}
	}
	runtime.KeepAlive(flags)
}

// prefetchContents spreads five reads over each, which reaches every cache line of a short post.
func prefetchContents(posts []Post) {
	var sum byte
	for i := range posts {
		if c := posts[i].Shown; len(c) > 0 {
			step := (len(c) - 1) / 4
			sum += c[0] + c[step] + c[2*step] + c[3*step] + c[4*step]
		}
	}
	runtime.KeepAlive(sum)
}

func prefetchTails(tails []Tail) {
	var sum int64
	for i := range tails {
		if items := tails[i].Items; len(items) > 0 {
			sum += items[len(items)-1].Time
		}
	}
	runtime.KeepAlive(sum)
}

// MaxPrefetch is about how many cache misses a processor can wait for at once.
const MaxPrefetch = 16

// PrefetchReaders is for up to MaxPrefetch users who are about to read.
func (v View) PrefetchReaders(users [][]byte) {
	var hashes [MaxPrefetch]uint64
	for i, name := range users {
		hashes[i] = maphash.Bytes(nameSeed, name)
	}
	v.shard.RLock()
	defer v.shard.RUnlock()
	var found [MaxPrefetch]*Reader
	for i, hash := range hashes[:len(users)] {
		found[i] = v.m.readers[hash]
	}
	var sum uint32
	for _, r := range found {
		if r != nil {
			sum += uint32(r.shortName[0]) + uint32(r.Home.Skipped) + uint32(r.queued) + uint32(r.firstKept[10]) + uint32(r.firstKept[20]) + uint32(r.User.ID) + uint32(v.m.rings.heads[r.slot].next) + uint32(*v.m.rings.entry(r.slot, 0))
		}
	}
	runtime.KeepAlive(sum)
}
