package bytemap

import "runtime"

// MaxPrefetch is about how many cache misses a processor can wait for at once.
const MaxPrefetch = 16

// Probe is a look-up that is about to be made.
type Probe struct {
	Map  *Map
	Hash uint64
}

// Prefetch reads the memory that up to MaxPrefetch look-ups will need, in loops whose cache misses overlap.
func Prefetch(probes []Probe) {
	homes := homesOf(probes)
	var items [MaxPrefetch][]byte
	for i, p := range probes {
		if at := p.Map.table(p.Hash).first(uint32(p.Hash), homes[i]); at.segment != 0 {
			items[i] = p.Map.segments[at.segment].data[at.offset():]
		}
	}
	var sizes [MaxPrefetch]int
	for i, item := range items[:len(probes)] {
		if item != nil {
			sizes[i] = itemBytes(readItem(item))
		}
	}
	for i, item := range items[:len(probes)] {
		Touch(item[:min(sizes[i], maxTouchedBytes)])
	}
}

// homesOf reads the slot at which each look-up starts.
//
//go:noinline
func homesOf(probes []Probe) (homes [MaxPrefetch]Slot) {
	for i, p := range probes {
		if slots := p.Map.table(p.Hash).slots; len(slots) > 0 {
			at := &slots[int(uint32(p.Hash))&(len(slots)-1)]
			homes[i].hash, homes[i].segment, homes[i].place = at.hash, at.segment, at.offset()
		}
	}
	return homes
}

// first returns where the first item with a hash lies, given its home slot.
func (t *table) first(hash uint32, at Slot) Slot {
	for i := hash + 1; at.segment != 0 && at.hash != hash; i++ {
		next := &t.slots[int(i)&(len(t.slots)-1)]
		at.hash, at.segment, at.place = next.hash, next.segment, next.offset()
	}
	return at
}

const (
	lineBytes = 64
	// maxTouchedBytes is where the processor's own prefetcher has taken over.
	maxTouchedBytes = 2 << 10
)

// Touch brings some bytes into the processor's cache.
func Touch(data []byte) {
	if len(data) == 0 {
		return
	}
	sum := data[len(data)-1]
	for at := 0; at < min(len(data), maxTouchedBytes); at += lineBytes {
		sum += data[at]
	}
	runtime.KeepAlive(sum)
}
