package schema

import (
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/refusal"
)

const (
	spaceArchive = 'a'

	// These follow it.
	archiveHeader  = 'h'
	archiveSegment = 's'
	archiveUsage   = 'u'
	archiveDue     = 'd'
	archiveRetired = 'r'
	archiveEdit    = 'e'
)

// Archive holds what a store knows of its bodies in object storage. No decision reads that storage.
var Archive archiveTable

type archiveTable struct{}

var _ = define(table{spaces: []byte{spaceArchive}, cached: onRead})

func archiveKey(kind byte) record.Bytes { return record.Key(spaceArchive).Byte(kind) }

// ArchiveHeader is the archive's part of State. Once a commit has handed one out, it is never changed.
type ArchiveHeader struct {
	ID    string // the bucket holds it too
	Owner string // the data folder or cluster that writes this lineage
	// Lineage names this history of the store. A restored copy starts another, and Ancestors has the earlier ones, oldest first.
	Lineage   uint64
	Ancestors []Ancestor
	// Turn is the fencing token: the seq of the latest claim. Version is the seq of that or of a later change of segments.
	Turn, Version uint64
	LastSegment   uint64
	Cursors

	Segments, Due, Retired int64
	Posts, Bytes           int64 // of the bodies that are archived now
	Moved                  int64 // bytes ever
}

// Ancestor is a lineage that another branched from, and its Version at that point.
type Ancestor struct {
	Lineage uint64 `json:"lineage"`
	End     uint64 `json:"end"`
}

// Cursors is how far the search for old bodies has come.
type Cursors struct {
	// Next is the first post that was too young. Ahead runs on from there, for the backdated ones.
	Next  uint64 `cbor:"1,keyasint,omitzero"`
	Ahead uint64 `cbor:"2,keyasint,omitzero"`
}

func (h *ArchiveHeader) append(r record.Bytes) record.Bytes {
	r = r.Text([]byte(h.ID)).Text([]byte(h.Owner)).U64(h.Lineage).Uint(uint64(len(h.Ancestors)))
	for _, a := range h.Ancestors {
		r = r.U64(a.Lineage).Uint(a.End)
	}
	return r.Uint(h.Turn).Uint(h.Version).Uint(h.LastSegment).Uint(h.Next).Uint(h.Ahead).
		Int(h.Segments).Int(h.Due).Int(h.Retired).Int(h.Posts).Int(h.Bytes).Int(h.Moved)
}

// Header returns the stored one, or nil if the store has never had an archive.
func (archiveTable) Header(r *Reader) (h *ArchiveHeader) {
	r.Read(archiveKey(archiveHeader), func(d *record.Decoder) {
		h = &ArchiveHeader{ID: string(d.Text()), Owner: string(d.Text()), Lineage: d.U64()}
		for range d.Length() {
			h.Ancestors = append(h.Ancestors, Ancestor{d.U64(), d.Uint()})
		}
		h.Turn, h.Version, h.LastSegment, h.Next, h.Ahead = d.Uint(), d.Uint(), d.Uint(), d.Uint(), d.Uint()
		h.Segments, h.Due, h.Retired, h.Posts, h.Bytes, h.Moved = d.Int(), d.Int(), d.Int(), d.Int(), d.Int(), d.Int()
	})
	return h
}

// editArchive stores a changed copy of the header.
func editArchive(tx *Tx, change func(*ArchiveHeader)) {
	h := new(ArchiveHeader)
	if tx.state.Archive != nil {
		*h = *tx.state.Archive
	}
	change(h)
	tx.state.Archive = h
	tx.set(archiveKey(archiveHeader), h.append(tx.value()))
}

// Claim is what an archiver brings to the start of a turn.
type Claim struct {
	// ID and Lineage are random, and are used only if the store needs new ones.
	ID      string `cbor:"1,keyasint,omitzero"`
	Lineage uint64 `cbor:"2,keyasint,omitzero"`
	Owner   string `cbor:"3,keyasint,omitzero"`
	// Seen is the latest turn that the bucket knows of the lineage SeenOf. A store that has not reached it was rolled back.
	Seen   uint64 `cbor:"4,keyasint,omitzero"`
	SeenOf uint64 `cbor:"5,keyasint,omitzero"`
}

// Claim starts a turn, and so refuses all that is still to come of earlier ones. A copy of the store starts a lineage here.
func (archiveTable) Claim(tx *Tx, c Claim) (turn uint64) {
	editArchive(tx, func(h *ArchiveHeader) {
		switch {
		case h.Turn == 0:
			h.ID, h.Lineage = c.ID, c.Lineage
		case h.Owner != c.Owner || c.SeenOf == h.Lineage && c.Seen > h.Turn:
			h.Ancestors, h.Lineage = append(slices.Clip(h.Ancestors), Ancestor{h.Lineage, h.Version}), c.Lineage
		}
		h.Owner, h.Turn, h.Version = c.Owner, tx.state.Seq, tx.state.Seq
	})
	return tx.state.Seq
}

// ErrSuperseded refuses an operation of a turn that is over.
const ErrSuperseded = refusal.Error("ERR a later turn at the archive has begun")

// CheckTurn is the fence.
func (archiveTable) CheckTurn(tx *Tx, turn uint64) error {
	if h := tx.state.Archive; h == nil || h.Turn != turn {
		return ErrSuperseded
	}
	return nil
}
