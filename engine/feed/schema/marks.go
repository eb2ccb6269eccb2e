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

var _ = Define(Table{Spaces: []byte{spaceMarks}, Cached: OnRead})

// Mark is stored.
type Mark byte

// The marks.
const (
	MarkPrivate Mark = iota
	MarkSuspended
	MarkErased
	marks
)

func (s *State) Marked(mark Mark) *idset.Set { return &s.marked[mark] }
func (s *State) Private() *idset.Set         { return &s.marked[MarkPrivate] }
func (s *State) Suspended() *idset.Set       { return &s.marked[MarkSuspended] }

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
	if !r.State.marked[MarkErased].Has(id) {
		return 0
	}
	return r.Number(markKey(MarkErased, id))
}

func PutMark(tx *Tx, mark Mark, id uint32, on bool) {
	if set := &tx.state.marked[mark]; set.Has(id) != on {
		if !tx.ownsMarks[mark] {
			*set, tx.ownsMarks[mark] = set.Clone(), true
		}
		set.Put(id, on)
	}
	if on {
		tx.Set(markKey(mark, id), tx.Value().Uint(tx.state.Seq))
	} else {
		tx.Delete(markKey(mark, id))
	}
}

// Removed reports whether moderation has taken an item from everyone.
func (s *State) Removed(it *Item) bool { return it.Is(TakenDown) || s.Suspended().Has(it.Author) }
