package delta

import (
	"io"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// Merger takes a key's oldest operand for its value, and the others for deltas. So a delta
// may be merged only into a key that is stored.
//
// Pebble opens a folder only under the name of the merger that made it. Format 1 merged nothing, and has the default name.
var Merger = &pebble.Merger{Name: pebble.DefaultMerger.Name, Merge: func(_, operand []byte) (pebble.ValueMerger, error) {
	m := merges.Get().(*merge)
	return m, m.MergeNewer(operand)
}}

var merges = sync.Pool{New: func() any { return new(merge) }}

// merge is the operands of one key. Pebble gives them all oldest first, or all newest first.
type merge struct {
	operands    [][]byte
	newestFirst bool
	data        []byte // the operands' bytes
	value, next []byte
}

func (m *merge) MergeNewer(operand []byte) error {
	m.data = append(m.data, operand...)
	m.operands = append(m.operands, m.data[len(m.data)-len(operand):])
	return nil
}

func (m *merge) MergeOlder(operand []byte) error {
	m.newestFirst = true
	return m.MergeNewer(operand)
}

// Finish joins the deltas into one operand, if the value is not among them.
func (m *merge) Finish(includesBase bool) (_ []byte, _ io.Closer, err error) {
	if m.newestFirst {
		slices.Reverse(m.operands)
	}
	m.value = append(m.value[:0], m.operands[0]...)
	for _, deltas := range m.operands[1:] {
		if !includesBase {
			m.value = append(m.value, deltas...)
			continue
		}
		for ; len(deltas) > 0; m.value, m.next = m.next, m.value {
			if m.next, deltas, err = apply(m.next[:0], m.value, deltas); err != nil {
				return nil, nil, err
			}
		}
	}
	return m.value, m, nil
}

func (m *merge) Close() error {
	m.operands, m.data, m.newestFirst = m.operands[:0], m.data[:0], false
	merges.Put(m)
	return nil
}
