package hashtype

import (
	"bytes"
	"encoding/binary"
	"slices"

	"feedline/engine/keyspace"
)

// A hash is kept in one value, and rewritten by each change, until it passes either limit.
const (
	maxSmallFields = 128
	maxSmallBytes  = 8 << 10
)

// Editor changes one hash. Nothing may refuse the operation once it has set or removed a field.
type Editor struct {
	Hash
	tx    *keyspace.Tx
	entry *keyspace.Entry
}

// Edit opens a key's hash for change.
func Edit(tx *keyspace.Tx, name keyspace.Name) (Editor, error) {
	e := tx.Entry(name)
	h, err := Open(name.DB, tx.Live(e), tx.Batch(), tx.Now())
	h.pairs = slices.Clone(h.pairs)
	return Editor{h, tx, e}, err
}

// Field is Get, with a storage failure kept for the commit.
func (h *Editor) Field(field []byte) []byte {
	value, err := h.Get(field)
	h.tx.Fail(err)
	return value
}

// Set removes any expiry of the field, and reports whether it is new.
func (h *Editor) Set(field, value []byte) bool {
	was := h.setExpiry(field, 0)
	return h.put(field, value) || was != 0 && was < h.now
}

// Update is Set, but a field that is there keeps its expiry.
func (h *Editor) Update(field, value []byte) {
	expired, err := h.hasExpired(field)
	if h.tx.Fail(err); expired {
		h.setExpiry(field, 0)
	}
	h.put(field, value)
}

func (h *Editor) storedField(field []byte) []byte {
	value, err := h.get(field)
	h.tx.Fail(err)
	return value
}

func (h *Editor) put(field, value []byte) (isNew bool) {
	if !h.isLarge() {
		old, start, end := h.findPair(field)
		if len(h.pairs)-(end-start)+len(field)+len(value) <= maxSmallBytes && (old != nil || h.Len() < maxSmallFields) {
			h.pairs = slices.Replace(h.pairs, start, end, appendPair(nil, field, value)...)
			return old == nil
		}
		h.enlarge()
	}
	old := h.storedField(field)
	if old != nil {
		h.uncount(field, old)
	}
	h.store(field, value)
	return old == nil
}

// remove returns how many of the fields were there.
func (h *Editor) remove(fields [][]byte) (count int64) {
	if h.isLarge() {
		return h.removeStored(fields)
	}
	for _, field := range fields {
		if old, start, end := h.findPair(field); old != nil {
			h.pairs = slices.Delete(h.pairs, start, end)
			count++
		}
	}
	return count
}

// removeStored reads all before it deletes any, so that the batch need not index the deletions, and goes in the store's order.
func (h *Editor) removeStored(fields [][]byte) int64 {
	type storedField struct{ key, field []byte }
	found := make([]storedField, len(fields))
	for i, field := range fields {
		found[i] = storedField{h.fieldKey(field), field}
	}
	slices.SortFunc(found, func(a, b storedField) int { return bytes.Compare(a.key, b.key) })
	found = slices.CompactFunc(found, func(a, b storedField) bool { return bytes.Equal(a.key, b.key) })
	found = slices.DeleteFunc(found, func(f storedField) bool {
		old := h.Field(f.field)
		if old != nil {
			h.uncount(f.field, old)
		}
		return old == nil
	})
	for _, f := range found {
		h.setExpiry(f.field, 0)
		h.tx.Batch().Delete(f.key)
	}
	return int64(len(found))
}

func (h *Editor) store(field, value []byte) {
	h.large.Count++
	h.large.Bytes += keyspace.RowCost(field, value)
	h.tx.Batch().Set(h.fieldKey(field), value)
}

func (h *Editor) uncount(field, value []byte) {
	h.large.Count--
	h.large.Bytes -= keyspace.RowCost(field, value)
}

func (h *Editor) enlarge() {
	small := h.Hash
	h.Hash = Hash{db: h.db, large: h.tx.NewRows(), stored: h.tx.Batch(), now: h.tx.Now()}
	_, err := small.Scan(0, func(field, value []byte) bool {
		h.store(field, value)
		return true
	})
	h.tx.Fail(err)
}

// Save gives the key its new value. A hash without fields does not exist.
func (h *Editor) Save() {
	switch at := h.tx.Live(h.entry).ExpiresAt(); {
	case h.large.Count > 0 && h.due != 0:
		h.tx.Replace(h.entry, binary.BigEndian.AppendUint64(Type.LargeValue(at, h.large), uint64(h.due)))
	case h.large.Count > 0:
		h.tx.Replace(h.entry, Type.LargeValue(at, h.large))
	case len(h.pairs) > 0:
		h.tx.Replace(h.entry, append(Type.NewValue(at, len(h.pairs)), h.pairs...))
	default:
		h.tx.DeleteEmpty(h.entry)
	}
}
