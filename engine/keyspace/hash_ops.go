package keyspace

import (
	"bytes"
	"slices"
)

// A hash is kept in one value, and rewritten by each change, until it passes either limit.
const (
	maxSmallFields = 128
	maxSmallBytes  = 8 << 10
)

// hashEdit changes one hash. Nothing may refuse the operation once it has set or removed a field.
type hashEdit struct {
	Hash
	tx    *Tx
	entry *entry
}

func (tx *Tx) editHash(name Name) (hashEdit, error) {
	e := tx.entry(name)
	h, err := openHash(name.DB, tx.live(e), tx.batch)
	h.pairs = slices.Clone(h.pairs)
	return hashEdit{h, tx, e}, err
}

func (h *hashEdit) get(field []byte) []byte {
	value, err := h.Get(field)
	h.tx.note(err)
	return value
}

func fieldCost(field, value []byte) uint64 { return uint64(overheadBytes + len(field) + len(value)) }

// set reports whether the field is new.
func (h *hashEdit) set(field, value []byte) bool {
	if !h.isLarge() {
		old, start, end := h.findPair(field)
		if len(h.pairs)-(end-start)+len(field)+len(value) <= maxSmallBytes && (old != nil || h.Len() < maxSmallFields) {
			h.pairs = slices.Replace(h.pairs, start, end, appendPair(nil, field, value)...)
			return old == nil
		}
		h.enlarge()
	}
	old := h.get(field)
	if old != nil {
		h.uncount(field, old)
	}
	h.store(field, value)
	return old == nil
}

// remove returns how many of the fields were there.
func (h *hashEdit) remove(fields [][]byte) (count int64) {
	if h.isLarge() {
		return h.removeStored(fields)
	}
	for _, field := range fields {
		old, start, end := h.findPair(field)
		h.pairs = slices.Delete(h.pairs, start, end)
		count += int64(oneIf(old != nil))
	}
	return count
}

// removeStored reads all before it deletes any, so that the batch need not index the deletions, and goes in the store's order.
func (h *hashEdit) removeStored(fields [][]byte) int64 {
	type storedField struct{ key, field []byte }
	found := make([]storedField, len(fields))
	for i, field := range fields {
		found[i] = storedField{h.fieldKey(field), field}
	}
	slices.SortFunc(found, func(a, b storedField) int { return bytes.Compare(a.key, b.key) })
	found = slices.CompactFunc(found, func(a, b storedField) bool { return bytes.Equal(a.key, b.key) })
	found = slices.DeleteFunc(found, func(f storedField) bool {
		old := h.get(f.field)
		if old != nil {
			h.uncount(f.field, old)
		}
		return old == nil
	})
	for _, f := range found {
		h.tx.batch.Delete(f.key)
	}
	return int64(len(found))
}

func (h *hashEdit) store(field, value []byte) {
	h.large.count++
	h.large.bytes += fieldCost(field, value)
	h.tx.batch.Set(h.fieldKey(field), value)
}

func (h *hashEdit) uncount(field, value []byte) {
	h.large.count--
	h.large.bytes -= fieldCost(field, value)
}

func (h *hashEdit) enlarge() {
	small := h.Hash
	h.Hash = Hash{db: h.db, large: parts{id: h.tx.nextVersion()}, stored: h.tx.batch}
	_, err := small.Scan(0, func(field, value []byte) bool {
		h.store(field, value)
		return true
	})
	h.tx.note(err)
}

// save gives the key its new value. A hash without fields does not exist.
func (h *hashEdit) save() {
	switch at := h.tx.live(h.entry).ExpiresAt(); {
	case h.large.count > 0:
		h.tx.replace(h.entry, h.large.value(kindLargeHash, at))
	case len(h.pairs) > 0:
		h.tx.replace(h.entry, append(newValue(kindSmallHash, at, len(h.pairs)), h.pairs...))
	default:
		h.tx.assign(h.entry, nil)
	}
}

// SetFields sets fields of a hash. Its count is how many are new.
type SetFields struct {
	outcome `op:"1006"`
	Name    Name     `cbor:"1,keyasint,omitzero"`
	Pairs   [][]byte `cbor:"2,keyasint,omitzero"` // field, value, field, value...
	OnlyNew bool     `cbor:"3,keyasint,omitzero"`
	Quota   Quota    `cbor:"4,keyasint,omitzero"`
}

func (op *SetFields) decide(tx *Tx) error {
	if err := tx.allowPairs(op.Quota, op.Pairs, op.Name.Key); err != nil {
		return err
	}
	h, err := tx.editHash(op.Name)
	if err != nil {
		return err
	}
	changed := false
	for pair := range slices.Chunk(op.Pairs, 2) {
		if !op.OnlyNew || h.get(pair[0]) == nil {
			op.result.Count += int64(oneIf(h.set(pair[0], pair[1])))
			changed = true
		}
	}
	if changed {
		h.save()
	}
	return nil
}

// allowPairs is allow for names and values in turn.
func (tx *Tx) allowPairs(quota Quota, pairs [][]byte, key []byte) error {
	size := 0
	var longest []byte
	for pair := range slices.Chunk(pairs, 2) {
		if size += int(fieldCost(pair[0], pair[1])); len(pair[0]) > len(longest) {
			longest = pair[0]
		}
	}
	return tx.allow(quota, size, longest, key)
}

// DeleteFields removes fields of a hash. Its count is how many were there.
type DeleteFields struct {
	outcome `op:"1007"`
	Name    Name     `cbor:"1,keyasint,omitzero"`
	Fields  [][]byte `cbor:"2,keyasint,omitzero"`
}

func (op *DeleteFields) decide(tx *Tx) error {
	h, err := tx.editHash(op.Name)
	if err != nil {
		return err
	}
	if op.result.Count = h.remove(op.Fields); op.result.Count > 0 {
		h.save()
	}
	return nil
}
