package persist

import (
	"io"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"feedline/engine/delta"
)

// merger takes a key's oldest operand for its value, and the others for deltas. So a delta
// may be merged only into a key that is stored.
//
// Pebble opens a folder only under the name of the merger that made it. Format 1 merged nothing, and has the default name.
var merger = &pebble.Merger{Name: pebble.DefaultMerger.Name, Merge: func(_, operand []byte) (pebble.ValueMerger, error) {
	m := merges.Get().(*merge)
	return m, m.MergeNewer(operand)
}}

var merges = sync.Pool{New: func() any { return new(merge) }}

// merge is the operands of one key. Pebble gives them all oldest first, or all newest first.
type merge struct {
	operands    [][]byte
	newestFirst bool
	data        []byte // the operands' bytes
	joined      []byte
	patcher     delta.Patcher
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
func (m *merge) Finish(includesBase bool) ([]byte, io.Closer, error) {
	if m.newestFirst {
		slices.Reverse(m.operands)
	}
	m.joined = m.joined[:0]
	for _, operand := range m.operands {
		m.joined = append(m.joined, operand...)
	}
	if !includesBase {
		return m.joined, m, nil
	}
	base := len(m.operands[0])
	value, err := m.patcher.Patch(m.joined[:base], m.joined[base:])
	if err != nil {
		return nil, nil, err
	}
	return value, m, nil
}

func (m *merge) Close() error {
	m.operands, m.data, m.newestFirst = m.operands[:0], m.data[:0], false
	merges.Put(m)
	return nil
}
