package streamtype

import (
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
)

const (
	// maxTailBytes bounds the newest entries, which each addition copies.
	maxTailBytes = 1 << 10
	// recordOverheadBytes is charged for each entry, and each record of the groups, in a stream with rows.
	recordOverheadBytes = 8

	// An approximate trim removes whole steps, of the size of Redis's nodes, so that few additions pay for one.
	maxTrimStepEntries = 100
	maxTrimStepBytes   = 4 << 10
)

// editor changes one stream. Nothing may refuse the operation once it has.
type editor struct {
	*Stream
	tx      *keyspace.Tx
	entry   *keyspace.Entry
	changes int
	events  []string
}

func edit(tx *keyspace.Tx, name keyspace.Name) (*editor, error) {
	e := tx.Entry(name)
	s, err := Open(name.DB, tx.Live(e), tx.Batch())
	if err != nil {
		return nil, err
	}
	s.forest.Edit(tx)
	return &editor{Stream: s, tx: tx, entry: e}, nil
}

// add takes an entry that is above all others.
func (x *editor) add(id ID, fields []byte) {
	size := idBytes + len(fields)
	if x.tail.Bytes()+size > maxTailBytes {
		for key, fields := range x.tail.Walk(0, x.tail.Len(), false) {
			x.body.Put(key, fields)
		}
		x.tail = x.forest.NewTree()
	}
	if size > maxTailBytes {
		x.body.Put(id.key(nil), fields)
	} else {
		x.tail.Put(id.key(nil), fields)
	}
	x.LastID = id
	x.Added++
}

func (x *editor) deleteRanks(from, to int) {
	edge := x.body.Len()
	x.body.DeleteRanks(from, min(to, edge))
	x.tail.DeleteRanks(max(from-edge, 0), to-edge)
}

// Trimming says which of the oldest entries go. Its zero value keeps all.
type Trimming struct {
	ByLength    bool  `cbor:"1,keyasint,omitzero"`
	MaxLength   int64 `cbor:"2,keyasint,omitzero"`
	MinID       ID    `cbor:"3,keyasint,omitzero"`
	Approximate bool  `cbor:"4,keyasint,omitzero"`
	Limit       int64 `cbor:"5,keyasint,omitzero"` // the most that go, unless 0
}

func (x *editor) trim(t Trimming) (count int) {
	if t.ByLength {
		count = int(max(int64(x.Len())-t.MaxLength, 0))
	} else if t.MinID != (ID{}) {
		count, _, _ = x.find(t.MinID)
	}
	if t.Limit > 0 {
		count = int(min(int64(count), t.Limit))
	}
	if t.Approximate && count < x.Len() {
		count -= count % min(maxTrimStepBytes/max(x.AverageBytes(), 1)+1, maxTrimStepEntries)
	}
	if count > 0 {
		x.deleteRanks(0, count)
		x.note("xtrim")
	}
	return count
}

// note keeps an event for save.
func (x *editor) note(event string) { x.events = append(x.events, event) }

// save gives the key its new value.
func (x *editor) save() {
	x.forest.Collect(x.changes)
	old := x.tx.Live(x.entry)
	payload := x.MaxDeletedID.encode(x.LastID.encode(make([]byte, 0, len(old)+256)))
	payload = x.groups.Append(x.tail.Append(x.body.Append(ranktree.AppendNumbers(payload, x.Added, x.lastNumber))))
	size := x.body.Bytes() + x.groups.Bytes() + recordOverheadBytes*(x.body.Len()+x.groups.Len())
	x.tx.Replace(x.entry, x.forest.Value(Type, old.ExpiresAt(), payload, size))
	for _, event := range x.events {
		x.tx.Notify(keyspace.StreamEvent, event, x.entry)
	}
}
