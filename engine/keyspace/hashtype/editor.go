package hashtype

import (
	"bytes"
	"encoding/binary"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/sized"
)

// A hash is kept in one value, and rewritten by each change, until it passes either limit.
const (
	maxSmallFields = 128
	maxSmallBytes  = 8 << 10
)

// spareBytes is room for a small hash to grow in one write, before it is copied again.
const spareBytes = 256

// Editor changes one hash. Nothing may refuse the operation once it has set or removed a field.
type Editor struct {
	Hash
	tx    *keyspace.Tx
	entry *keyspace.Entry
	pages *ranktree.Editor // nil unless it is a tree
}

// Edit opens a key's hash for change.
func Edit(tx *keyspace.Tx, name keyspace.Name) (Editor, error) {
	e := tx.Entry(name)
	value := tx.Live(e)
	if err := Type.Expect(value); err != nil {
		return Editor{tx: tx, entry: e}, err
	}
	h := Editor{Hash: decode(name.DB, value, tx.Batch(), tx.Now()), tx: tx, entry: e}
	if isTree(value) {
		h.pages, _ = ranktree.Edit(tx, Type, name)
		h.takeTree(&h.pages.Forest)
	} else if !h.isLarge() {
		h.pairs = append(tx.Buffer(len(h.pairs)+spareBytes), h.pairs...)
	}
	return h, nil
}

func (h *Editor) seek(field []byte) ranktree.Cursor {
	return h.tree.Seek(ranktree.AppendName(h.tx.Buffer(ranktree.PositionBytes+len(field)), field))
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
			h.pairs = slices.Replace(h.pairs, start, end, sized.AppendPair(h.tx.Buffer(len(field)+len(value)+2*binary.MaxVarintLen16), field, value)...)
			return old == nil
		}
		h.enlarge()
	}
	if h.pages != nil {
		place := h.seek(field)
		if place.Found {
			h.uncount(field, ranktree.Held(place.Value).Len())
		}
		h.count(field, value)
		place.Put(h.pages.Hold(place.Value, value))
		return !place.Found
	}
	old := h.storedField(field)
	if old != nil {
		h.uncount(field, len(old))
	}
	h.count(field, value)
	h.tx.Batch().Set(h.fieldKey(field), value)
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
		found[i] = storedField{ranktree.AppendName(nil, field), field}
	}
	slices.SortFunc(found, func(a, b storedField) int { return bytes.Compare(a.key, b.key) })
	found = slices.CompactFunc(found, func(a, b storedField) bool { return bytes.Equal(a.key, b.key) })
	found = slices.DeleteFunc(found, func(f storedField) bool {
		old := h.Field(f.field)
		if old != nil {
			h.uncount(f.field, len(old))
		}
		return old == nil
	})
	for _, f := range found {
		h.setExpiry(f.field, 0)
		if h.pages != nil {
			place := h.seek(f.field)
			h.pages.Discard(place.Value)
			place.Delete()
		} else {
			h.tx.Batch().Delete(h.fieldKey(f.field))
		}
	}
	return int64(len(found))
}

func (h *Editor) count(field, value []byte) {
	h.large.Count++
	h.large.Bytes += keyspace.RowCost(field, value)
}

func (h *Editor) uncount(field []byte, valueBytes int) {
	h.large.Count--
	h.large.Bytes -= keyspace.RowCost(field, nil) + uint64(valueBytes)
}

func (h *Editor) enlarge() {
	small := h.Hash
	if h.Hash = (Hash{db: h.db, stored: h.tx.Batch(), now: h.tx.Now()}); h.tx.IsReleased() {
		h.large = h.tx.NewRows()
	} else {
		h.pages = ranktree.Overwrite(h.tx, Type, h.entry)
		h.large = h.pages.Rows()
		h.takeTree(&h.pages.Forest)
	}
	_, err := small.Scan(0, func(field, value []byte) bool {
		if h.pages != nil {
			h.put(field, value)
		} else { // put would read the batch, and so make it build an index
			h.count(field, value)
			h.tx.Batch().Set(h.fieldKey(field), value)
		}
		return true
	})
	h.tx.Fail(err)
}

// Save gives the key its new value. A hash without fields does not exist.
func (h *Editor) Save() {
	switch at := h.tx.Live(h.entry).ExpiresAt(); {
	case h.pages != nil:
		h.pages.ExpiresAt, h.pages.LeastRows = at, h.large.Count // by which its side rows are dropped
		value := h.tree.Append(h.pages.NewValue(h.tree.RootBytes()+timeBytes, int(h.large.Bytes)))
		h.pages.Save(binary.BigEndian.AppendUint64(value, uint64(h.due)), h.large.Count == 0)
	case h.large.Count > 0 && h.due != 0:
		h.tx.Replace(h.entry, binary.BigEndian.AppendUint64(Type.LargeValue(at, h.large), uint64(h.due)))
	case h.large.Count > 0:
		h.tx.Replace(h.entry, Type.LargeValue(at, h.large))
	case len(h.pairs) > 0:
		h.tx.Replace(h.entry, append(h.tx.NewValue(Type, at, len(h.pairs)), h.pairs...))
	default:
		h.tx.DeleteEmpty(h.entry)
	}
}
