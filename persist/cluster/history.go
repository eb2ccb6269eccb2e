package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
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

// history is this node's latest fingerprints, oldest first.
type history struct {
	lock   sync.Mutex
	recent []Fingerprint
}

func (h *history) reset(index uint64, o origins) {
	first := Fingerprint{Index: index}
	for origin, last := range o {
		first.Sum += last.hash(origin)
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	h.recent = []Fingerprint{first}
}

// extend notes an applied entry, and what it added to the sum.
func (h *history) extend(index, change uint64) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.recent = append(h.recent, Fingerprint{index, h.recent[len(h.recent)-1].Sum + change})
	if len(h.recent) > maxFingerprints {
		h.recent = h.recent[1:]
	}
}

func (h *history) latest() Fingerprint {
	h.lock.Lock()
	defer h.lock.Unlock()
	return h.recent[len(h.recent)-1]
}

// agreement is how a node's history compares with the leader's.
type agreement int

const (
	uncompared agreement = iota
	agrees
	differs
)

// compare cannot tell before this node has reached the index, or long after.
func (h *history) compare(leaders Fingerprint) agreement {
	h.lock.Lock()
	defer h.lock.Unlock()
	after := sort.Search(len(h.recent), func(i int) bool { return h.recent[i].Index > leaders.Index })
	switch {
	case after == 0 || h.recent[len(h.recent)-1].Index < leaders.Index:
		return uncompared
	case h.recent[after-1].Sum == leaders.Sum:
		return agrees
	}
	return differs
}

func errDiverged(name string) error {
	return fmt.Errorf("the history of %s differs from the cluster's log, so one of them has writes that the other lacks", name)
}
