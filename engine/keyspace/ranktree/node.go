package ranktree

import (
	"bytes"
	"encoding/binary"
)

const (
	// maxNodeBytes is where a node splits. A change copies a node on each level, so they are small.
	maxNodeBytes = 1 << 10
	// minNodeBytes is where a node tries to join a neighbour.
	minNodeBytes = maxNodeBytes / 4
	// maxSmallBytes is where a tree that is all in its root gets pages.
	maxSmallBytes = 2 << 10
	// minChildren keeps the tree shallow however long its keys are.
	minChildren = 2

	// LeafBytes is what fits one leaf, where an entry takes EntryBytes.
	LeafBytes = maxNodeBytes
)

// node is entries in a row. It is searched and changed as it is stored, with no decoding.
//
//	keyLength valueLength key value        the lengths are uvarints
//
// In an inner node each value is a link, and its key is a lower bound of those below it, except
// in the first link, where it means nothing. Reading a malformed node stays within its bytes.
type node []byte

// EntryBytes is what a key and a value of these lengths take in a node.
func EntryBytes(key, value int) int { return numberBytes(key) + numberBytes(value) + key + value }

func appendEntry(n node, key, value []byte) node {
	n = binary.AppendUvarint(binary.AppendUvarint(n, uint64(len(key))), uint64(len(value)))
	return append(append(n, key...), value...)
}

// cut returns where the key and the value of the entry at an offset start, and where it ends.
func (n node) cut(at int) (key, value, end int) {
	if at+1 < len(n) && n[at]|n[at+1] < 0x80 {
		value = at + 2 + int(n[at])
		if end = value + int(n[at+1]); end <= len(n) {
			return at + 2, value, end
		}
	}
	d := Decoder{Rest: n[at:]}
	keyLength, valueLength := d.Number(), d.Number()
	key = len(n) - len(d.Rest)
	value = key + int(min(keyLength, uint64(len(n)-key)))
	return key, value, value + int(min(valueLength, uint64(len(n)-value)))
}

func (n node) entry(at int) (key, value []byte, end int) {
	k, v, end := n.cut(at)
	return n[k:v:v], n[v:end:end], end
}

// skip passes up to count entries, and returns what those amount to.
func (n node) skip(at, count int) (end int, passed total) {
	for ; passed.entries < count && at < len(n); passed.entries++ {
		var key int
		key, _, at = n.cut(at)
		passed.bytes += at - key
	}
	return at, passed
}

// abbreviate gives a number that orders keys as their first 8 bytes do.
func abbreviate(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var first [8]byte
	copy(first[:], key)
	return binary.BigEndian.Uint64(first[:])
}

// search returns the first entry from an offset on whose key is at least key, and the entry before that, or 0.
func (n node) search(at int, key []byte) (before, first int, found bool) {
	wanted := abbreviate(key)
	for at < len(n) {
		before, at = n.pass(before, at, wanted)
		other, _, end := n.entry(at)
		if order := bytes.Compare(other, key); order >= 0 {
			return before, at, order == 0
		}
		before, at = at, end
	}
	return before, at, false
}

// pass goes past the entries whose first bytes show them to be below a key, except the last.
func (n node) pass(before, at int, abbreviated uint64) (int, int) {
	for at >= 0 && at < len(n)-10 {
		// Each entry's place depends on the one before, so these bytes are read with no slicing on the way.
		keyLength, valueLength := n[at], n[at+1]
		next := at + 2 + int(keyLength) + int(valueLength)
		past := ^uint64(0) >> (8 * uint(keyLength))
		if keyLength|valueLength >= 0x80 || next >= len(n) || binary.BigEndian.Uint64(n[at+2:at+10])&^past >= abbreviated {
			break
		}
		before, at = at, next
	}
	return before, at
}

// route returns the link of an inner node that leads to a key.
func (n node) route(key []byte) int {
	_, _, second := n.cut(0)
	before, first, found := n.search(second, key)
	if found {
		return first
	}
	return before
}

// routeRank returns the link that leads to a rank, or else the last, and the rank within its child.
func (n node) routeRank(rank int) (at, within int) {
	for {
		l, end := n.link(at)
		if rank < l.entries || end == len(n) {
			return at, rank
		}
		at, rank = end, rank-l.entries
	}
}

// total sums up the entries below a node.
type total struct{ entries, bytes int }

func (t total) plus(other total) total {
	return total{t.entries + other.entries, t.bytes + other.bytes}
}
func (t total) negated() total { return total{-t.entries, -t.bytes} }

func (n node) total(height int) (sum total) {
	if height == 0 {
		_, sum = n.skip(0, len(n))
		return sum
	}
	for at := 0; at < len(n); {
		var l link
		l, at = n.link(at)
		sum = sum.plus(l.total)
	}
	return sum
}

// link leads to a child. Its numbers are little-endian, and of a fixed width so that they can be changed in place.
//
//	page:6 entries:5 bytes:6
type link struct {
	page uint64
	total
}

const linkBytes, totalBytes = 17, 11

func (n node) link(at int) (l link, end int) {
	if at+1 < len(n) && n[at] < 0x80 && n[at+1] == linkBytes {
		end = min(at+2+int(n[at])+linkBytes, len(n))
	} else {
		_, _, end = n.cut(at)
	}
	if end < linkBytes {
		return link{}, end
	}
	b := (*[linkBytes]byte)(n[end-linkBytes:])
	l.page, l.entries = binary.LittleEndian.Uint64(b[:])%(1<<48), int(binary.LittleEndian.Uint64(b[6:])%(1<<40))
	l.bytes = int(binary.LittleEndian.Uint64(b[9:]) >> 16)
	return l, end
}

func (l link) encode() (b [linkBytes]byte) {
	binary.LittleEndian.PutUint64(b[:], l.page)
	binary.LittleEndian.PutUint64(b[6:], uint64(l.entries))
	binary.LittleEndian.PutUint16(b[11:], uint16(l.bytes))
	binary.LittleEndian.PutUint32(b[13:], uint32(l.bytes>>16))
	return b
}

func appendLink(n node, key []byte, l link) node {
	value := l.encode()
	return appendEntry(n, key, value[:])
}

// leafBytes is about how long the leaf is that a link leads to.
func (l link) leafBytes() int { return l.bytes + 2*l.entries }

// separator is the shortest prefix of high that is above low.
func separator(low, high []byte) []byte {
	i := 0
	for i < len(low) && i < len(high) && low[i] == high[i] {
		i++
	}
	return high[:min(i+1, len(high))]
}
