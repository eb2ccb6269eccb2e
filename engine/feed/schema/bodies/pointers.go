package bodies

import (
	"fmt"
	"maps"
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

// ErrNoArchive is what a node that was given no archive says of a body in one.
const ErrNoArchive = refusal.Error("ARCHIVE the body is in the archive, and this node was started without --archive")

// Location is the block that holds an archived body.
type Location struct {
	Seq, Digest    uint64
	BodyBytes      int
	Object         Object
	Offset, Length int64
}

// Locate finds the body of an archived post, in the view that the post was read from.
func (t segmentTable) Locate(r *schema.Reader, p *schema.Post) Location {
	at := Location{Seq: p.Seq, Digest: p.Pointer.Digest, BodyBytes: p.BodyBytes}
	s := t.Get(r, p.Pointer.Segment)
	if s == nil {
		r.Fail(fmt.Errorf("post %d points to segment %d, which is not stored", p.Seq, p.Pointer.Segment))
		return at
	}
	at.Object = s.Object
	for _, b := range s.Blocks {
		if b.Author > p.Author || b.Author == p.Author && b.Seq > p.Seq {
			break
		}
		at.Offset, at.Length = at.Offset+at.Length, int64(b.Bytes)
	}
	return at
}

// Fetcher gathers archived bodies for one read, and keeps them until it is closed.
type Fetcher interface {
	// Fetch waits for the archive, so its caller holds no lock. It may reorder the locations.
	Fetch([]Location) error
	// Has reports whether a post's present body has been fetched. If so, Fill gives the post that body.
	Has(*schema.Post) bool
	Fill(*schema.Post) error
	Close()
}

// Moved is a body that has been uploaded.
type Moved struct {
	Seq     uint64         `cbor:"1,keyasint,omitzero"`
	Pointer schema.Pointer `cbor:"2,keyasint,omitzero"`
}

// Swap drops each local body that is still the uploaded one, and leaves a pointer. No answer changes, so memory is not told.
func (archiveTable) Swap(tx *schema.Tx, moved []Moved) (swapped int64) {
	scan := tx.Scan()
	defer scan.Close()
	gained, total := map[uint64]int64{}, int64(0)
	for _, m := range moved {
		p := schema.GetPost(&scan, m.Seq, schema.MaxBodyBytes)
		if p == nil || p.IsArchived() || tx.State.Killed(&p.Item) || schema.DigestOf(p.Body) != m.Pointer.Digest {
			continue
		}
		DropBody(tx, p)
		p.Body, p.Pointer = nil, m.Pointer
		schema.PutPost(tx, p)
		gained[m.Pointer.Segment] += int64(p.BodyBytes)
		swapped, total = swapped+1, total+int64(p.BodyBytes)
	}
	for _, number := range slices.Sorted(maps.Keys(gained)) {
		editUsage(tx, number, func(u *Usage) { u.Live, u.pending = u.Live+gained[number], u.pending-gained[number] })
	}
	schema.EditArchive(tx, func(h *schema.ArchiveHeader) {
		h.Posts, h.Bytes, h.Moved = h.Posts+swapped, h.Bytes+total, h.Moved+total
	})
	return swapped
}

// DropBody gives up a body that lies outside its post's record.
func DropBody(tx *schema.Tx, p *schema.Post) {
	if !p.IsArchived() {
		if p.BodyBytes > schema.MaxInlineBodyBytes {
			tx.Delete(schema.BodyKey(p.Seq))
		}
		return
	}
	erased := schema.Accounts.Living(tx, p.Owner()) == nil
	if !erased {
		tx.Set(p.Owner().Key(sectionDeadBodies).U64(p.Pointer.Segment), tx.Value().Uint(tx.State.Seq))
	}
	editUsage(tx, p.Pointer.Segment, func(u *Usage) {
		if u.Live -= int64(p.BodyBytes); erased {
			u.erasedAt = tx.State.Seq
		}
	})
	schema.EditArchive(tx, func(h *schema.ArchiveHeader) { h.Posts, h.Bytes = h.Posts-1, h.Bytes-int64(p.BodyBytes) })
}

// QueueEdit has an edited post looked at again once its new body is old, since the cursors may have passed it.
func QueueEdit(tx *schema.Tx, p *schema.Post) {
	if tx.State.Archive != nil {
		tx.Set(schema.ArchiveKey(archiveEdit).U64(tx.State.Seq), tx.Value().Uint(p.Seq).Int(tx.Now))
	}
}

// Progress is what one search for old bodies has been through.
type Progress struct {
	Cursors schema.Cursors `cbor:"1,keyasint,omitzero"`
	Edits   []uint64       `cbor:"2,keyasint,omitzero"`
}

const (
	// maxSearchedEdits bounds the operation that takes them off their queue.
	maxSearchedEdits = 512
	// maxSearchedPosts bounds how long one search holds an iterator, and so old tables.
	maxSearchedPosts = 1 << 18
)

// Search offers each local body that is older than a time, until take has no room for more. It reports whether it stopped early.
func (archiveTable) Search(r *schema.Reader, before int64, take func(*schema.Post) (room bool)) (to Progress, more bool) {
	to.Cursors = r.State.Archive.Cursors
	edited, searched := map[uint64]bool{}, 0
	offer := func(p *schema.Post) {
		if len(p.Body) > 0 && !edited[p.Seq] && !r.State.Killed(&p.Item) {
			more = !take(p)
		}
	}
	r.Under(schema.ArchiveKey(archiveEdit), nil, func(rest, d *record.Decoder) bool {
		edit, seq, at := rest.U64(), d.Uint(), d.Int()
		if at >= before {
			return false
		} else if p := schema.Posts.Get(r, seq, schema.MaxBodyBytes); p != nil {
			offer(p)
		}
		edited[seq], to.Edits = true, append(to.Edits, edit)
		more = more || len(to.Edits) == maxSearchedEdits
		return !more
	})
	pass := func(cursor *uint64, goesOn func(*schema.Post) bool) {
		if more {
			return
		}
		schema.Posts.Each(r, *cursor, true, func(p *schema.Post) bool {
			if !goesOn(p) {
				return false
			} else if p.Time < before {
				offer(p)
			}
			*cursor, searched = p.Seq+1, searched+1
			more = more || searched == maxSearchedPosts
			return !more
		})
	}
	pass(&to.Cursors.Next, func(p *schema.Post) bool { return p.Time < before || p.Is(schema.Gone) })
	if to.Cursors.Ahead = max(to.Cursors.Ahead, to.Cursors.Next); to.Cursors.Ahead <= r.State.LastBackdated {
		pass(&to.Cursors.Ahead, func(p *schema.Post) bool { return p.Seq <= r.State.LastBackdated })
	}
	return to, more
}

// Advance notes that the bodies which a search found have been dealt with.
func (archiveTable) Advance(tx *schema.Tx, to Progress) {
	for _, edit := range to.Edits {
		tx.Delete(schema.ArchiveKey(archiveEdit).U64(edit))
	}
	schema.EditArchive(tx, func(h *schema.ArchiveHeader) {
		h.Next, h.Ahead = max(h.Next, to.Cursors.Next), max(h.Ahead, to.Cursors.Ahead)
	})
}
