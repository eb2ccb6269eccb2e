package fsm

import (
	"crypto/sha256"
	"encoding/binary"
	"sort"
	"sync"
)

// maxFingerprints covers the entries that a busy node applies between two reports several times over.
const maxFingerprints = 1 << 14

// Fingerprint stands for the writes that a node had applied at an index.
//
// It is a sum over the table of origins. That names the last write of each start
// of each node, by a random id, its number and its index, so two histories that
// part never have the same table again. Raft compares only terms, which two
// histories can share.
type Fingerprint struct{ Index, Sum uint64 }

func (last lastEntry) hash(origin uint64) uint64 {
	if last == (lastEntry{}) {
		return 0
	}
	var record [24]byte
	binary.BigEndian.PutUint64(record[:], origin)
	binary.BigEndian.PutUint64(record[8:], last.number)
	binary.BigEndian.PutUint64(record[16:], last.index)
	sum := sha256.Sum256(record[:])
	return binary.BigEndian.Uint64(sum[:])
}

// History is this node's latest fingerprints, oldest first.
type History struct {
	lock   sync.Mutex
	recent []Fingerprint
}

func (h *History) reset(index uint64, o origins) {
	first := Fingerprint{Index: index}
	for origin, last := range o {
		first.Sum += last.hash(origin)
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	h.recent = []Fingerprint{first}
}

// extend notes an applied entry, and what it added to the sum.
func (h *History) extend(index, change uint64) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.recent = append(h.recent, Fingerprint{index, h.recent[len(h.recent)-1].Sum + change})
	if len(h.recent) > maxFingerprints {
		h.recent = h.recent[1:]
	}
}

// Latest is that of the last entry applied.
func (h *History) Latest() Fingerprint {
	h.lock.Lock()
	defer h.lock.Unlock()
	return h.recent[len(h.recent)-1]
}

// Agreement is how a node's history compares with the leader's.
type Agreement int

// The results rise, so that a difference outweighs the others.
const (
	Uncompared Agreement = iota
	Agrees
	Differs
)

// Compare cannot tell before this node has reached the index, or long after.
func (h *History) Compare(leaders Fingerprint) Agreement {
	h.lock.Lock()
	defer h.lock.Unlock()
	after := sort.Search(len(h.recent), func(i int) bool { return h.recent[i].Index > leaders.Index })
	switch {
	case after == 0 || h.recent[len(h.recent)-1].Index < leaders.Index:
		return Uncompared
	case h.recent[after-1].Sum == leaders.Sum:
		return Agrees
	}
	return Differs
}
