package schema

import "feedline/engine/feed/record"

const spaceArchive = 'a'

var _ = Define(Table{Spaces: []byte{spaceArchive}, Cached: OnRead})

// ArchiveKey starts a key of the archive's tables. The header has the kind 'h'.
func ArchiveKey(kind byte) record.Bytes { return record.Key(spaceArchive).Byte(kind) }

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

// LoadArchiveHeader returns the stored one, or nil if the store has never had an archive.
func LoadArchiveHeader(r *Reader) (h *ArchiveHeader) {
	r.Read(ArchiveKey('h'), func(d *record.Decoder) {
		h = &ArchiveHeader{ID: string(d.Text()), Owner: string(d.Text()), Lineage: d.U64()}
		for range d.Length() {
			h.Ancestors = append(h.Ancestors, Ancestor{d.U64(), d.Uint()})
		}
		h.Turn, h.Version, h.LastSegment, h.Next, h.Ahead = d.Uint(), d.Uint(), d.Uint(), d.Uint(), d.Uint()
		h.Segments, h.Due, h.Retired, h.Posts, h.Bytes, h.Moved = d.Int(), d.Int(), d.Int(), d.Int(), d.Int(), d.Int()
	})
	return h
}

// EditArchive stores a changed copy of the header.
func EditArchive(tx *Tx, change func(*ArchiveHeader)) {
	h := new(ArchiveHeader)
	if tx.state.Archive != nil {
		*h = *tx.state.Archive
	}
	change(h)
	tx.state.Archive = h
	tx.Set(ArchiveKey('h'), h.append(tx.Value()))
}
