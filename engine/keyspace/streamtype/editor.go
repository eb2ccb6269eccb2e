package streamtype

import (
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
)

const (
	// maxTailBytes bounds the newest entries, which each addition copies.
	maxTailBytes = ranktree.LeafBytes
	// recordOverheadBytes is charged for each entry, and each record of the groups, in a stream with rows.
	recordOverheadBytes = 8

	// An approximate trim removes whole steps, of the size of Redis's nodes, so that few additions pay for one.
	maxTrimStepEntries = 100
	maxTrimStepBytes   = 4 << 10
)

// editor changes one stream. Nothing may refuse the operation once it has.
type editor struct {
	Stream
	*ranktree.Editor
	events []string
}

func edit(tx *keyspace.Tx, name keyspace.Name) (*editor, error) {
	x := new(editor) // on the caller's stack, since this is inlined
	return x, x.open(tx, name)
}

func (x *editor) open(tx *keyspace.Tx, name keyspace.Name) (err error) {
	x.Editor, err = ranktree.Edit(tx, Type, name)
	x.Stream = decode(&x.Forest, tx.Live(x.Entry) != nil)
	return err
}

// add takes an entry that is above all others.
func (x *editor) add(id ID, fields []byte) {
	size, key := ranktree.EntryBytes(idBytes, len(fields)), id.key(x.Tx.Buffer(idBytes))
	if x.tail.SmallBytes()+size > maxTailBytes {
		x.tail.MoveTo(&x.body)
	}
	if size > maxTailBytes {
		x.body.Put(key, fields)
	} else {
		x.tail.Put(key, fields)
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
	x.Collect()
	size := x.body.Bytes() + x.groups.Bytes() + recordOverheadBytes*(x.body.Len()+x.groups.Len())
	value := x.NewValue(3*idBytes+x.body.RootBytes()+x.tail.RootBytes()+x.groups.RootBytes(), size)
	value = ranktree.AppendNumbers(x.MaxDeletedID.encode(x.LastID.encode(value)), x.Added, x.lastNumber)
	x.Save(x.groups.Append(x.tail.Append(x.body.Append(value))), false)
	for _, event := range x.events {
		x.Tx.Notify(keyspace.StreamEvent, event, x.Entry)
	}
}
