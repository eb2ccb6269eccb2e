package admincmd

import (
	"bytes"

	"feedline/engine"
)

// slotCount is fixed by the Redis Cluster protocol.
const slotCount = 16384

// keySlot is CRC-16/XMODEM of the key, or of its {hash tag} if it has one.
func keySlot(key []byte) int {
	if _, rest, opened := bytes.Cut(key, []byte("{")); opened {
		if tag, _, closed := bytes.Cut(rest, []byte("}")); closed && len(tag) > 0 {
			key = tag
		}
	}
	var crc uint16
	for _, b := range key {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
	}
	return int(crc) % slotCount
}

// slotRange includes both ends.
type slotRange struct{ first, last int }

// part is the i-th of n nearly equal parts. It may be empty.
func (r slotRange) part(i, n int) slotRange {
	size := r.last - r.first + 1
	return slotRange{r.first + size*i/n, r.first + size*(i+1)/n - 1}
}

// shard is a member and the slots whose readers are sent to it.
type shard struct {
	engine.Member
	slots []slotRange
}

// divideSlots gives every member an equal range, and shares out the ranges of
// those that are not live. A failure so moves only the failed node's readers.
func divideSlots(members []engine.Member) []shard {
	shards := make([]shard, len(members))
	var live []*shard
	for i, m := range members {
		if shards[i].Member = m; m.Live {
			live = append(live, &shards[i])
		}
	}
	for i := range shards {
		home, owners := slotRange{0, slotCount - 1}.part(i, len(shards)), live
		if shards[i].Live {
			owners = []*shard{&shards[i]}
		}
		for j, owner := range owners {
			if part := home.part(j, len(owners)); part.first <= part.last {
				owner.slots = append(owner.slots, part)
			}
		}
	}
	return shards
}
