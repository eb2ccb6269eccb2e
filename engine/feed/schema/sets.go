package schema

import (
	"math"
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

// set is the prefix of a stored set of accounts, each with the sequence number at which it was added.
// It lies in sorted chunks: loading one is then a read or two, and changing one rewrites a
// bounded value. A chunk's key ends with the highest id that it may hold.
//
//	| ids | the lowest sequence number | each one's, less that | 1 if it is the only chunk |    zeros at the end are left out
type set record.Bytes

const (
	maxChunkIDs = 512
	// lastChunk is the bound of a set's last chunk, unless that has been emptied.
	lastChunk = math.MaxUint32
)

// Member is one account in a set.
type Member struct {
	ID  uint32
	Seq uint64
}

func appendMembers(r record.Bytes, members []Member, only bool) record.Bytes {
	r = r.Uint(uint64(len(members)))
	previous, lowest, highest := uint32(0), uint64(math.MaxUint64), uint64(0)
	for _, m := range members {
		r, previous, lowest, highest = r.ID(m.ID-previous), m.ID, min(lowest, m.Seq), max(highest, m.Seq)
	}
	if highest > 0 || only {
		r = r.Uint(lowest)
		for _, m := range members {
			r = r.Uint(m.Seq - lowest)
		}
	}
	if only {
		r = r.Bool(true)
	}
	return r
}

// decodeMembers appends to dst.
func decodeMembers(d *record.Decoder, dst []Member) []Member {
	dst, _ = decodeSetChunk(d, dst)
	return dst
}

func decodeSetChunk(d *record.Decoder, dst []Member) (_ []Member, only bool) {
	id, start := uint32(0), len(dst)
	for range d.Length() {
		id += d.ID()
		dst = append(dst, Member{ID: id})
	}
	if !d.OK() {
		for i, lowest := start, d.Uint(); i < len(dst); i++ {
			dst[i].Seq = lowest + d.Uint()
		}
	}
	return dst, !d.OK() && d.Bool()
}

func (s set) key(bound uint32) record.Bytes { return record.Bytes(slices.Clip(s)).U32(bound) }

// each visits the members in ascending order. size is the set's, or 0 to go past the row cache.
func (s set) each(r *Reader, size int64, visit func(Member) bool) {
	all := func(chunk []Member) bool {
		return !slices.ContainsFunc(chunk, func(m Member) bool { return !visit(m) })
	}
	chunk := s.whole(&r.Reader, size, nil)
	if len(chunk) > 0 {
		all(chunk)
		return
	}
	r.Under(record.Bytes(s), nil, func(rest, d *record.Decoder) bool {
		rest.U32()
		chunk = decodeMembers(d, chunk[:0])
		return all(chunk)
	})
}

// whole appends to an empty slice a set that is all in its last chunk, as most are, and else nothing. The row cache
// can hold that one. The chunk itself has to say so, since a read may have a size from before it was split.
func (s set) whole(r *record.Reader, size int64, dst []Member) []Member {
	only := false
	if size > 0 && size <= maxChunkIDs {
		r.Read(s.key(lastChunk), func(d *record.Decoder) { dst, only = decodeSetChunk(d, slices.Grow(dst, int(size))) })
	}
	if !only {
		return dst[:0]
	}
	return dst
}

// ids returns the members without their sequence numbers, which is quicker.
func (s set) ids(r *Reader) (ids []uint32) {
	r.Under(record.Bytes(s), nil, func(rest, d *record.Decoder) bool {
		rest.U32()
		ids = d.IDs(ids)
		d.Raw()
		return true
	})
	return ids
}

// chunkOf appends the chunk in which an id is or would be. size is the set's.
func (s set) chunkOf(scan *record.Scan, size int64, id uint32, dst []Member) (bound uint32, _ []Member) {
	if bound, dst = lastChunk, s.whole(scan.Reader, size, dst); size > 0 && len(dst) == 0 {
		scan.Each(s.key(id), kv.End(s), record.Ascending, func(key []byte, d *record.Decoder) bool {
			bound, dst = record.Decode(key[len(s):]).U32(), decodeMembers(d, dst)
			return false
		})
	}
	return bound, dst
}

func findMember(members []Member, id uint32) (int, bool) {
	return slices.BinarySearchFunc(members, id, func(m Member, id uint32) int { return int(int64(m.ID) - int64(id)) })
}

// get returns one member.
func (s set) get(r *Reader, size int64, id uint32) (_ Member, found bool) {
	scan := r.Scan()
	defer scan.Close()
	_, r.members = s.chunkOf(&scan, size, id, r.members[:0])
	if i, found := findMember(r.members, id); found {
		return r.members[i], true
	}
	return Member{}, false
}

// setEdit is a planned change to a set.
type setEdit struct {
	set
	chunks         []setChunk
	before, growth int64 // of its size
}

type setChunk struct {
	bound   uint32
	members []Member
}

// plan works out a change to some ids, which are ascending and distinct. decide is given each as
// it is, may change its sequence number, and says whether it is to be a member. size is the
// set's present size. The plan is valid until the next.
func (s set) plan(tx *Tx, size int64, ids []uint32, decide func(m *Member, isMember bool) bool) setEdit {
	edit := setEdit{set: s, before: size}
	tx.planned = tx.planned[:0]
	scan := tx.Scan()
	defer scan.Close()
	for len(ids) > 0 {
		var bound uint32
		bound, tx.members = s.chunkOf(&scan, size, ids[0], tx.members[:0])
		start, rest, changed := len(tx.planned), tx.members, false
		for ; len(ids) > 0 && ids[0] <= bound; ids = ids[1:] {
			i, was := findMember(rest, ids[0])
			before := Member{ID: ids[0]}
			if tx.planned, rest = append(tx.planned, rest[:i]...), rest[i:]; was {
				before, rest = rest[0], rest[1:]
				edit.growth--
			}
			tx.planned = append(tx.planned, before)
			after := &tx.planned[len(tx.planned)-1]
			is := decide(after, was)
			if changed = changed || is != was || *after != before; is {
				edit.growth++
			} else {
				tx.planned = tx.planned[:len(tx.planned)-1]
			}
		}
		if tx.planned = append(tx.planned, rest...); changed {
			edit.chunks = append(edit.chunks, setChunk{bound, tx.planned[start:]})
		}
	}
	return edit
}

func (edit *setEdit) write(tx *Tx) {
	for _, c := range edit.chunks {
		for len(c.members) > maxChunkIDs {
			part := c.members[:maxChunkIDs/2]
			tx.set(edit.key(part[len(part)-1].ID), appendMembers(tx.value(), part, false))
			c.members = c.members[len(part):]
		}
		if len(c.members) == 0 {
			tx.delete(edit.key(c.bound))
		} else {
			tx.set(edit.key(c.bound), appendMembers(tx.value(), c.members, int64(len(c.members)) == edit.before+edit.growth))
		}
	}
}
