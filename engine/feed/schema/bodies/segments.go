package bodies

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

// sectionDeadBodies lists the segments that have held a body which the account has since deleted or edited.
const sectionDeadBodies = 'g'

// Segments holds the archive's segments. A post names its segment by number, so rewriting one changes no post.
var Segments segmentTable

type segmentTable struct{}

var _ = schema.Define(schema.Table{
	Sections: []byte{sectionDeadBodies},
	Erase: func(tx *schema.Tx, _ *schema.Job, rest, value *record.Decoder) {
		diedAt := value.Uint()
		editUsage(tx, rest.U64(), func(u *Usage) {
			if diedAt > u.cleanAt {
				u.erasedAt = tx.State.Seq
			}
		})
	},
})

// Object names one version of a segment in the bucket, by the turn that wrote it.
type Object struct {
	Shard   uint8  `cbor:"1,keyasint,omitzero"`
	Segment uint64 `cbor:"2,keyasint,omitzero"`
	Lineage uint64 `cbor:"3,keyasint,omitzero"`
	Turn    uint64 `cbor:"4,keyasint,omitzero"`
}

func (o Object) append(r record.Bytes) record.Bytes {
	return r.Byte(o.Shard).U64(o.Lineage).Uint(o.Turn)
}

func decodeObject(segment uint64, d *record.Decoder) Object {
	return Object{d.Byte(), segment, d.U64(), d.Uint()}
}

// Block is a compressed run of a segment's bodies, which are sorted by author and seq. It is known by its first.
type Block struct {
	Author uint32 `cbor:"1,keyasint,omitzero"`
	Seq    uint64 `cbor:"2,keyasint,omitzero"`
	Bytes  uint32 `cbor:"3,keyasint,omitzero"`
}

// Segment is an uploaded object and its index.
type Segment struct {
	Object    Object  `cbor:"1,keyasint,omitzero"`
	Blocks    []Block `cbor:"2,keyasint,omitzero"`
	BodyBytes int64   `cbor:"3,keyasint,omitzero"`
}

// Get returns a segment without its BodyBytes, or nil.
func (segmentTable) Get(r *schema.Reader, number uint64) (s *Segment) {
	r.Read(schema.ArchiveKey(archiveSegment).U64(number), func(d *record.Decoder) {
		s = &Segment{Object: decodeObject(number, d), Blocks: make([]Block, d.Length())}
		var last Block
		for i := range s.Blocks {
			last = Block{last.Author + d.ID(), last.Seq ^ d.Uint(), d.ID()}
			s.Blocks[i] = last
		}
	})
	return s
}

func putSegment(tx *schema.Tx, s *Segment) {
	value, last := s.Object.append(tx.Value()).Uint(uint64(len(s.Blocks))), Block{}
	for _, b := range s.Blocks {
		value, last = value.ID(b.Author-last.Author).Uint(b.Seq^last.Seq).ID(b.Bytes), b
	}
	tx.Set(schema.ArchiveKey(archiveSegment).U64(s.Object.Segment), value)
}

// Usage says how much of a segment is still needed, in bytes of bodies.
type Usage struct {
	Bytes, Live int64
	// pending is those that no post has pointed to yet. After its turn, they may be anyone's deleted text.
	pending int64
	// It holds no body that died by cleanAt. An erasure last found text in it at erasedAt.
	cleanAt, erasedAt uint64
}

// due reports whether the segment is to be rewritten. Waiting until half is dead bounds the bytes copied by those freed.
func (u *Usage) due() bool {
	return u.Bytes > 0 && (u.pending > 0 || u.erasedAt > u.cleanAt || 2*u.Live <= u.Bytes)
}

// Usage is zero for a segment that is gone.
func (segmentTable) Usage(r *schema.Reader, number uint64) (u Usage) {
	r.Read(schema.ArchiveKey(archiveUsage).U64(number), func(d *record.Decoder) { u = Usage{d.Int(), d.Int(), d.Int(), d.Uint(), d.Uint()} })
	return u
}

func editUsage(tx *schema.Tx, number uint64, change func(*Usage)) {
	if old := Segments.Usage(&tx.Reader, number); old.Bytes > 0 {
		u := old
		change(&u)
		putUsage(tx, number, old, u)
	}
}

func putUsage(tx *schema.Tx, number uint64, old, u Usage) {
	tx.Put(u.Bytes, schema.ArchiveKey(archiveUsage).U64(number), tx.Value().Int(u.Bytes).Int(u.Live).Int(u.pending).Uint(u.cleanAt).Uint(u.erasedAt))
	if u.due() != old.due() {
		delta := int64(1)
		if old.due() {
			delta = -1
		}
		tx.Put(delta, schema.ArchiveKey(archiveDue).U64(number), nil)
		schema.EditArchive(tx, func(h *schema.ArchiveHeader) { h.Due += delta })
	}
}

// Add notes a new segment, to which no post points yet.
func (segmentTable) Add(tx *schema.Tx, s *Segment) error {
	if s.Object.Segment <= tx.State.Archive.LastSegment || s.BodyBytes <= 0 {
		return refusal.Errorf("ERR segment %d is empty, or its number has been used", s.Object.Segment)
	}
	putSegment(tx, s)
	putUsage(tx, s.Object.Segment, Usage{}, Usage{Bytes: s.BodyBytes, pending: s.BodyBytes})
	schema.EditArchive(tx, func(h *schema.ArchiveHeader) {
		h.Segments, h.LastSegment, h.Version = h.Segments+1, s.Object.Segment, tx.State.Seq
	})
	return nil
}

// Replace retires a segment's object for one with just the bodies that were live at asOf. If there were none, the segment goes.
func (t segmentTable) Replace(tx *schema.Tx, s *Segment, asOf uint64) error {
	number := s.Object.Segment
	was, old := t.Get(&tx.Reader, number), t.Usage(&tx.Reader, number)
	if was == nil || s.BodyBytes < old.Live {
		return refusal.Errorf("ERR segment %d is gone, or its new object lacks live bodies", number)
	}
	putUsage(tx, number, old, Usage{Bytes: s.BodyBytes, Live: old.Live, cleanAt: asOf, erasedAt: old.erasedAt})
	tx.Set(retiredKey(was.Object), was.Object.append(tx.Value()).Uint(tx.State.Seq).Int(tx.Now))
	schema.EditArchive(tx, func(h *schema.ArchiveHeader) {
		if h.Retired, h.Version = h.Retired+1, tx.State.Seq; s.BodyBytes == 0 {
			h.Segments--
		}
	})
	if s.BodyBytes == 0 {
		tx.Delete(schema.ArchiveKey(archiveSegment).U64(number))
	} else {
		putSegment(tx, s)
	}
	return nil
}

// Due returns up to limit segments that are to be rewritten, from a number on.
func (segmentTable) Due(r *schema.Reader, from uint64, limit int) (numbers []uint64) {
	r.Under(schema.ArchiveKey(archiveDue), record.Bytes{}.U64(from), func(rest, _ *record.Decoder) bool {
		numbers = append(numbers, rest.U64())
		return len(numbers) < limit
	})
	return numbers
}

// Retired is an object that no post points into since an operation, and that the bucket may still hold.
type Retired struct {
	Object
	Seq  uint64
	Time int64
}

func retiredKey(o Object) record.Bytes {
	return schema.ArchiveKey(archiveRetired).U64(o.Segment).U64(o.Turn)
}

// Retired returns up to limit of them, after an object.
func (segmentTable) Retired(r *schema.Reader, after Object, limit int) (found []Retired) {
	r.Under(schema.ArchiveKey(archiveRetired), record.Bytes{}.U64(after.Segment).U64(after.Turn+1), func(rest, d *record.Decoder) bool {
		found, _ = append(found, Retired{decodeObject(rest.U64(), d), d.Uint(), d.Int()}), rest.U64()
		return len(found) < limit
	})
	return found
}

// Knows reports whether an object is live or retired. It looks in the order in which objects move.
func (t segmentTable) Knows(r *schema.Reader, o Object) (live, retired bool) {
	if s := t.Get(r, o.Segment); s != nil && s.Object == o {
		return true, false
	}
	return false, r.Has(retiredKey(o))
}

// Forget drops the note of a retired object, which has been deleted.
func (segmentTable) Forget(tx *schema.Tx, o Object) {
	if tx.Has(retiredKey(o)) {
		tx.Delete(retiredKey(o))
		schema.EditArchive(tx, func(h *schema.ArchiveHeader) { h.Retired-- })
	}
}
