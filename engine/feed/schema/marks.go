package schema

import (
	"feedline/engine/feed/idset"
	"feedline/engine/feed/record"
)

const spaceMarks = 'M'

// Marks holds which accounts are private, suspended or have ever been erased, each with when. The
// state has them as sets, since the may-see rule asks of every post that it judges.
var Marks markTable

type markTable struct{}

var _ = define(table{spaces: []byte{spaceMarks}, cached: onRead})

// Mark is stored.
type Mark byte

// The marks.
const (
	MarkPrivate Mark = iota
	MarkSuspended
	markErased
	marks
)

func (s *State) Private() *idset.Set   { return &s.marked[MarkPrivate] }
func (s *State) Suspended() *idset.Set { return &s.marked[MarkSuspended] }

func markKey(mark Mark, id uint32) record.Bytes {
	return record.Key(spaceMarks).Byte(byte(mark)).U32(id)
}

func loadMarks(r *Reader) (marked [marks]idset.Set) {
	for mark := range marks {
		var ids []uint32
		r.Under(record.Key(spaceMarks).Byte(byte(mark)), nil, func(rest, d *record.Decoder) bool {
			ids, _ = append(ids, rest.U32()), d.Uint()
			return true
		})
		marked[mark] = idset.Of(ids)
	}
	return marked
}

// ErasedAt is the sequence number of an account's latest erasure, or 0.
func (markTable) ErasedAt(r *Reader, id uint32) uint64 {
	if !r.State.marked[markErased].Has(id) {
		return 0
	}
	return r.Number(markKey(markErased, id))
}

func putMark(tx *Tx, mark Mark, id uint32, on bool) {
	if set := &tx.state.marked[mark]; set.Has(id) != on {
		if !tx.ownsMarks[mark] {
			*set, tx.ownsMarks[mark] = set.Clone(), true
		}
		set.Put(id, on)
	}
	if on {
		tx.set(markKey(mark, id), tx.value().Uint(tx.state.Seq))
	} else {
		tx.delete(markKey(mark, id))
	}
}

// Set makes an account private or suspended, or ends that, and reports whether it changed. Reads
// follow at once, and a job tells those who have been shown its posts by way of other feeds.
func (markTable) Set(tx *Tx, user *Draft, mark Mark, on bool) bool {
	if tx.state.marked[mark].Has(user.ID) == on {
		return false
	}
	putMark(tx, mark, user.ID, on)
	if mark == MarkSuspended {
		tx.affect(user, Suspension)
		reloadAccount(tx, user, ChangeReload)
	} else {
		reloadAccount(tx, user, ChangeStrangers)
	}
	return true
}
