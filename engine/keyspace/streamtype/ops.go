package streamtype

import (
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

const (
	// rangeWork is charged for a write whose size is not in its arguments.
	rangeWork = 16
	// textsPerWork charges for the fields of an entry, which are only copied.
	textsPerWork = 64

	// ErrNoSuchKey has Redis's wording.
	ErrNoSuchKey = refusal.Error("ERR no such key")
	errIDTooLow  = refusal.Error("ERR The ID specified in XADD is equal or smaller than the target stream top item")
)

type outcome = keyspace.Outcome

// Add appends an entry and trims. Its text is the entry's id, or nil if it needed a stream and there was none.
type Add struct {
	outcome `op:"1220"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Fields  [][]byte      `cbor:"2,keyasint,omitzero"` // name, value, name, value...
	ID      ID            `cbor:"3,keyasint,omitzero"`
	// The parts of the id that are not given are chosen.
	TimeGiven     bool           `cbor:"4,keyasint,omitzero"`
	SequenceGiven bool           `cbor:"5,keyasint,omitzero"`
	OnlyExisting  bool           `cbor:"6,keyasint,omitzero"`
	Trimming      Trimming       `cbor:"7,keyasint,omitzero"`
	Quota         keyspace.Quota `cbor:"8,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Add) Cost() keyspace.Cost { return keyspace.Cost{Work: 1 + len(op.Fields)/textsPerWork} }

// Decide implements keyspace.Op.
func (op *Add) Decide(tx *keyspace.Tx) error {
	fields := encodeFields(tx, op.Fields)
	if err := tx.Allow(op.Quota, len(fields), op.Name.Key); err != nil {
		return err
	}
	x, err := edit(tx, op.Name)
	if err != nil || op.OnlyExisting && !x.Exists {
		return err
	}
	id, err := op.nextID(x.LastID, tx.Now())
	if err != nil {
		return err
	}
	x.add(id, fields)
	x.note("xadd")
	x.trim(op.Trimming)
	x.save()
	tx.Result.Text = id.Append(make([]byte, 0, 24))
	return nil
}

func (op *Add) nextID(last ID, now int64) (ID, error) {
	id := op.ID
	switch {
	case last == MaxID:
		return id, refusal.Error("ERR The stream has exhausted the last possible ID, unable to add more items")
	case !op.TimeGiven && uint64(now) > last.Time:
		id = ID{Time: uint64(now)}
	case !op.TimeGiven, !op.SequenceGiven && id.Time == last.Time && last.Sequence < math.MaxUint64:
		id = last.Next()
	case !last.Less(id):
		return id, errIDTooLow
	}
	return id, nil
}

// Trim removes any number of the oldest entries. Its count is how many.
type Trim struct {
	outcome  `op:"1221"`
	Name     keyspace.Name `cbor:"1,keyasint,omitzero"`
	Trimming Trimming      `cbor:"2,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Trim) Cost() keyspace.Cost { return keyspace.Cost{Work: rangeWork, Removes: true} }

// Decide implements keyspace.Op.
func (op *Trim) Decide(tx *keyspace.Tx) error {
	x, err := edit(tx, op.Name)
	if err != nil {
		return err
	}
	if tx.Result.Count = int64(x.trim(op.Trimming)); tx.Result.Count > 0 {
		x.save()
	}
	return nil
}

// Delete removes entries. Its count is how many were there.
type Delete struct {
	outcome `op:"1222"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	IDs     []ID          `cbor:"2,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Delete) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.IDs), Removes: true} }

// Decide implements keyspace.Op.
func (op *Delete) Decide(tx *keyspace.Tx) error {
	x, err := edit(tx, op.Name)
	if err != nil {
		return err
	}
	// In order, so that the ids that are missing beside a large entry share one read of it.
	for _, id := range slices.SortedFunc(slices.Values(op.IDs), ID.compare) {
		if rank, _, found := x.find(id); found {
			x.deleteRanks(rank, rank+1)
			if x.Changes++; x.MaxDeletedID.Less(id) {
				x.MaxDeletedID = id
			}
		}
	}
	if tx.Result.Count = int64(x.Changes); x.Changes > 0 {
		x.note("xdel")
		x.save()
	}
	return nil
}

// SetHistory sets the last id, and the count and the highest deleted id if they are given.
type SetHistory struct {
	outcome    `op:"1223"`
	Name       keyspace.Name `cbor:"1,keyasint,omitzero"`
	History    History       `cbor:"2,keyasint,omitzero"`
	AddedGiven bool          `cbor:"3,keyasint,omitzero"`
}

// Decide implements keyspace.Op.
func (op *SetHistory) Decide(tx *keyspace.Tx) error {
	x, err := edit(tx, op.Name)
	if err != nil {
		return err
	}
	h := op.History
	switch {
	case !x.Exists:
		return ErrNoSuchKey
	case h.LastID.Less(x.MaxDeletedID):
		return refusal.Error("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	case h.LastID.Less(x.IDAt(x.Len() - 1)):
		return refusal.Error("ERR The ID specified in XSETID is smaller than the target stream top item")
	case op.AddedGiven && h.Added < uint64(x.Len()):
		return refusal.Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	}
	if x.LastID = h.LastID; op.AddedGiven {
		x.Added = h.Added
	}
	if h.MaxDeletedID != (ID{}) {
		x.MaxDeletedID = h.MaxDeletedID
	}
	x.note("xsetid")
	x.save()
	return nil
}
