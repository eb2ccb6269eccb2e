package listtype

import (
	"iter"
	"slices"

	"feedline/engine/keyspace/ranktree"
)

// packed is elements in a row, each after its uvarint length. Its bytes are never changed.
type packed struct {
	count int
	bytes []byte
}

func decodePacked(d *ranktree.Decoder) packed { return packed{int(d.Number()), d.Text()} }

func (p packed) append(dst []byte) []byte {
	return ranktree.AppendText(ranktree.AppendNumbers(dst, uint64(p.count)), p.bytes)
}

func (p packed) valid() bool {
	d := ranktree.Decoder{Rest: p.bytes}
	for i := 0; i < min(p.count, maxEndElements); i++ {
		d.Text()
	}
	return p.count >= 0 && p.count <= maxEndElements && d.Done()
}

// offset is where the element of this index starts.
func (p packed) offset(index int) int {
	if index >= p.count {
		return len(p.bytes)
	}
	d := ranktree.Decoder{Rest: p.bytes}
	for range index {
		d.Text()
	}
	return len(p.bytes) - len(d.Rest)
}

// clamp limits a range to the elements that there are.
func (p packed) clamp(from, to int) (_, _ int) {
	return min(max(from, 0), p.count), min(max(to, 0), p.count)
}

func (p packed) without(from, to int) packed {
	from, to = p.clamp(from, to)
	switch left := p.count - (to - from); {
	case from == to:
		return p
	case from == 0:
		return packed{left, p.bytes[p.offset(to):]}
	case to == p.count:
		return packed{left, p.bytes[:p.offset(from)]}
	default:
		return packed{left, slices.Concat(p.bytes[:p.offset(from)], p.bytes[p.offset(to):])}
	}
}

// leafBytes is what the elements would take in a leaf of the tree.
func (p packed) leafBytes() int { return len(p.bytes) + p.count }

// with inserts elements, using bytes, which is an empty buffer.
func (p packed) with(bytes []byte, index int, elements [][]byte) packed {
	at := p.offset(index)
	bytes = append(bytes, p.bytes[:at]...)
	for _, element := range elements {
		bytes = ranktree.AppendText(bytes, element)
	}
	return packed{p.count + len(elements), append(bytes, p.bytes[at:]...)}
}

// walk reports whether yield wants more.
func (p packed) walk(from, to int, reverse bool, yield func([]byte) bool) bool {
	if from, to = p.clamp(from, to); from >= to {
		return true
	}
	d := ranktree.Decoder{Rest: p.bytes[p.offset(from):]}
	if !reverse {
		for ; from < to; from++ {
			if !yield(d.Text()) {
				return false
			}
		}
		return true
	}
	var all [maxEndElements][]byte
	some := all[:to-from]
	for i := range some {
		some[i] = d.Text()
	}
	for _, element := range slices.Backward(some) {
		if !yield(element) {
			return false
		}
	}
	return true
}

func (p packed) all() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { p.walk(0, p.count, false, yield) }
}
