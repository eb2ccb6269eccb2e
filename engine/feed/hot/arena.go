package hot

// arena is a log of byte strings that loses its oldest chunk
// under pressure. A string that is still wanted is loaded again at the young end.
//
// A chunk is never written twice, so a slice of it stays right without the lock.
type arena struct {
	chunks [][]byte // not pointers to arrays, whose nil check would touch each chunk
	first  uint64   // the number of chunks[0]
	used   int      // of the last chunk
}

const (
	chunkBytes = 1 << 16
	// maxCachedBytes keeps large bodies from flushing out many small ones. They
	// are read from the store, whose block cache holds the hot ones.
	maxCachedBytes = 1<<14 - 1
	// MaxBodyBytes is the largest body that memory holds. It leaves room for a post's names, details and TO feeds.
	MaxBodyBytes = maxCachedBytes - 2<<10
)

// arenaRef locates a string, and 0 locates none.
//
//	| chunk number: 34 bits | offset: 16 | length: 14 |
type arenaRef uint64

// get returns nil if the string has gone.
func (a *arena) get(ref arenaRef) []byte {
	i := uint64(ref>>30) - a.first
	if i >= uint64(len(a.chunks)) {
		return nil
	}
	return a.chunks[i][uint16(ref>>14):][:ref&maxCachedBytes]
}

// keep copies b into the arena, unless it is too long.
func (m *memory) keep(a *arena, b []byte) arenaRef {
	if len(b) > maxCachedBytes {
		return 0
	}
	if len(a.chunks) == 0 || a.used+len(b) > chunkBytes {
		a.chunks, a.used = append(a.chunks, make([]byte, chunkBytes)), 0
		m.charge(useBodies, chunkBytes)
	}
	last := len(a.chunks) - 1
	ref := (a.first+uint64(last))<<30 | uint64(a.used)<<14 | uint64(len(b))
	a.used += copy(a.chunks[last][a.used:], b)
	return arenaRef(ref)
}

func (m *memory) evictBodies() {
	if len(m.bodies.chunks) >= len(m.tallies.chunks) {
		m.dropChunk(&m.bodies)
	} else {
		m.dropChunk(&m.tallies)
	}
}

func (m *memory) dropChunk(a *arena) {
	if len(a.chunks) > 0 {
		a.chunks[0], a.chunks = nil, a.chunks[1:]
		a.first++
		m.charge(useBodies, -chunkBytes)
	}
}
