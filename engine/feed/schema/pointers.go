package schema

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/kv"
	"feedline/engine/refusal"
)

// ErrNoArchive is what a node that was given no archive says of a body in one.
const ErrNoArchive = refusal.Error("ARCHIVE the body is in the archive, and this node was started without --archive")

// Pointer stands in a post's record for a body that is in the archive. It is zero for any other.
type Pointer struct {
	Segment uint64 `cbor:"1,keyasint,omitzero"`
	Digest  uint64 `cbor:"2,keyasint,omitzero"`
}

// IsArchived reports whether the post's body is in the archive.
func (p *Post) IsArchived() bool { return p.Pointer.Segment != 0 }

// DigestOf is the start of a body's SHA-256. It is only ever compared with those of the same post's other bodies.
func DigestOf(body []byte) uint64 {
	sum := sha256.Sum256(body)
	return binary.BigEndian.Uint64(sum[:])
}

// Location is the block that holds an archived body.
type Location struct {
	Seq, Digest    uint64
	BodyBytes      int
	Object         Object
	Offset, Length int64
}

// Locate finds the body of an archived post, in the view that the post was read from.
func (t segmentTable) Locate(r *Reader, p *Post) Location {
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
	Has(*Post) bool
	Fill(*Post) error
	Close()
}

// Moved is a body that has been uploaded.
type Moved struct {
	Seq     uint64  `cbor:"1,keyasint,omitzero"`
	Pointer Pointer `cbor:"2,keyasint,omitzero"`
}

// Swap drops each local body that is still the uploaded one, and leaves a pointer. No answer changes, so memory is not told.
func (archiveTable) Swap(tx *Tx, moved []Moved) (swapped int64) {
	scan := tx.Scan()
	defer scan.Close()
	gained, total := map[uint64]int64{}, int64(0)
	for _, m := range moved {
		p := getPost(&scan, m.Seq, MaxBodyBytes)
		if p == nil || p.IsArchived() || tx.state.Killed(&p.Item) || DigestOf(p.Body) != m.Pointer.Digest {
			continue
		}
		dropBody(tx, p)
		p.Body, p.Pointer = nil, m.Pointer
		putPost(tx, p)
		gained[m.Pointer.Segment] += int64(p.BodyBytes)
		swapped, total = swapped+1, total+int64(p.BodyBytes)
	}
	for _, number := range slices.Sorted(maps.Keys(gained)) {
		editUsage(tx, number, func(u *Usage) { u.Live, u.pending = u.Live+gained[number], u.pending-gained[number] })
	}
	editArchive(tx, func(h *ArchiveHeader) { h.Posts, h.Bytes, h.Moved = h.Posts+swapped, h.Bytes+total, h.Moved+total })
	return swapped
}

// dropBody gives up a body that lies outside its post's record.
func dropBody(tx *Tx, p *Post) {
	if !p.IsArchived() {
		if p.BodyBytes > maxInlineBodyBytes {
			tx.delete(bodyKey(p.Seq))
		}
		return
	}
	erased := Accounts.living(tx, p.owner()) == nil
	if !erased {
		tx.set(p.owner().key(sectionDeadBodies).U64(p.Pointer.Segment), tx.value().Uint(tx.state.Seq))
	}
	editUsage(tx, p.Pointer.Segment, func(u *Usage) {
		if u.Live -= int64(p.BodyBytes); erased {
			u.erasedAt = tx.state.Seq
		}
	})
	editArchive(tx, func(h *ArchiveHeader) { h.Posts, h.Bytes = h.Posts-1, h.Bytes-int64(p.BodyBytes) })
}

// queueEdit has an edited post looked at again once its new body is old, since the cursors may have passed it.
func queueEdit(tx *Tx, p *Post) {
	if tx.state.Archive != nil {
		tx.set(archiveKey(archiveEdit).U64(tx.state.Seq), tx.value().Uint(p.Seq).Int(tx.Now))
	}
}

// Progress is what one search for old bodies has been through.
type Progress struct {
	Cursors Cursors  `cbor:"1,keyasint,omitzero"`
	Edits   []uint64 `cbor:"2,keyasint,omitzero"`
}

const (
	// maxSearchedEdits bounds the operation that takes them off their queue.
	maxSearchedEdits = 512
	// maxSearchedPosts bounds how long one search holds an iterator, and so old tables.
	maxSearchedPosts = 1 << 18
)

// Search offers each local body that is older than a time, until take has no room for more. It reports whether it stopped early.
func (archiveTable) Search(r *Reader, before int64, take func(*Post) (room bool)) (to Progress, more bool) {
	to.Cursors = r.State.Archive.Cursors
	edited, searched := map[uint64]bool{}, 0
	offer := func(p *Post) {
		if len(p.Body) > 0 && !edited[p.Seq] && !r.State.Killed(&p.Item) {
			more = !take(p)
		}
	}
	r.Under(archiveKey(archiveEdit), nil, func(rest, d *record.Decoder) bool {
		edit, seq, at := rest.U64(), d.Uint(), d.Int()
		if at >= before {
			return false
		} else if p := Posts.Get(r, seq, MaxBodyBytes); p != nil {
			offer(p)
		}
		edited[seq], to.Edits = true, append(to.Edits, edit)
		more = more || len(to.Edits) == maxSearchedEdits
		return !more
	})
	pass := func(cursor *uint64, goesOn func(*Post) bool) {
		if more {
			return
		}
		Posts.each(r, *cursor, true, func(p *Post) bool {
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
	pass(&to.Cursors.Next, func(p *Post) bool { return p.Time < before || p.Is(Gone) })
	if to.Cursors.Ahead = max(to.Cursors.Ahead, to.Cursors.Next); to.Cursors.Ahead <= r.State.LastBackdated {
		pass(&to.Cursors.Ahead, func(p *Post) bool { return p.Seq <= r.State.LastBackdated })
	}
	return to, more
}

// Advance notes that the bodies which a search found have been dealt with.
func (archiveTable) Advance(tx *Tx, to Progress) {
	for _, edit := range to.Edits {
		tx.delete(archiveKey(archiveEdit).U64(edit))
	}
	editArchive(tx, func(h *ArchiveHeader) { h.Next, h.Ahead = max(h.Next, to.Cursors.Next), max(h.Ahead, to.Cursors.Ahead) })
}

// Span is the keys of the posts in [from, to).
func (postTable) Span(from, to uint64) kv.Span {
	return kv.Span{Lower: postKey(from), Upper: postKey(to)}
}
