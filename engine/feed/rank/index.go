package rank

import (
	"math"
	"slices"
)

const (
	bucketBits = 12
	// maxIndexed keeps most buckets to one key, and filling them cheaper than the searches that they save.
	maxIndexed = 1 << bucketBits / 4
	// shared marks a bucket that has several keys.
	shared = math.MaxUint16
)

// index finds keys in a sorted list. A binary search has the processor guess wrong at every other step. So the
// last keys are also hashed into buckets, and a look-up among those mostly has no branch that depends on the key.
type index[K uint32 | uint64] struct {
	sorted  []K
	first   int // the place of the first that is hashed
	below   K   // lower keys are searched for
	buckets [1 << bucketBits]uint16
}

func bucketOf(key uint64) uint64 { return key * 0x9e3779b97f4a7c15 >> (64 - bucketBits) }

// load takes a list that is not empty.
func (x *index[K]) load(sorted []K) {
	x.sorted, x.first, x.below = sorted, max(len(sorted)-maxIndexed, 0), 0
	if x.first > 0 {
		x.below = sorted[x.first]
	}
	clear(x.buckets[:])
	for i, key := range slices.Backward(sorted[x.first:]) { // so that only the last to be written is 0, like an empty bucket
		bucket := &x.buckets[bucketOf(uint64(key))]
		*bucket = uint16(i | shared&-bit(*bucket != 0))
	}
}

// find returns the key's place and 1, or any place and 0.
func (x *index[K]) find(key K) (place, found int) {
	bucket := x.buckets[bucketOf(uint64(key))]
	if place = x.first + int(bucket); bucket == shared || key < x.below {
		place, _ = slices.BinarySearch(x.sorted[:len(x.sorted)-1], key)
	}
	return place, bit(x.sorted[place] == key)
}

func bit(holds bool) (n int) {
	if holds {
		n = 1
	}
	return n
}
