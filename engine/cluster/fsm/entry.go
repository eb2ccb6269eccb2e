package fsm

import (
	"encoding/binary"
	"io"

	"feedline/engine"
	"feedline/engine/oplog"
)

// An entry's data is empty, for a mark that only takes an index, or a tag and then what oplog encodes:
//
//	origin:8 number:8 entry
const tagBytes = 16

// Tag identifies an entry however often it is sent.
type Tag struct {
	Origin uint64 // random for each start of each node
	Number uint64 // counts the origin's entries from 1
}

// NewEntry starts an entry's data. One with a zero Tag has no origin, and only raises the version.
func NewEntry(t Tag, version engine.Version) *oplog.Encoder {
	return oplog.NewEncoder(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, t.Origin), t.Number), version)
}

func readTag(data []byte) (Tag, error) {
	if len(data) < tagBytes {
		return Tag{}, io.ErrUnexpectedEOF
	}
	return Tag{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}, nil
}

// Original is the proposals of an entry that this node made. The machine applies
// them in place of decoded copies, so results never travel.
type Original struct {
	Tag       Tag
	Proposals []*engine.Proposal
	Applied   func(Position)
}

// Lend offers the machine one original at a time.
func (m *Machine) Lend(o *Original) { m.lent.Store(o) }

// Reclaim takes the original that has this tag, or returns nil if it is taken. Whoever
// gets it owns the proposals: the machine to apply them, or the lender to give up.
func (m *Machine) Reclaim(t Tag) *Original {
	if o := m.lent.Load(); o != nil && o.Tag == t && m.lent.CompareAndSwap(o, nil) {
		return o
	}
	return nil
}
