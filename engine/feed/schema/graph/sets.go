package graph

import (
	"math"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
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

func appendMembers(r record.Bytes, members []schema.Member, only bool) record.Bytes {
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
func decodeMembers(d *record.Decoder, dst []schema.Member) []schema.Member {
	dst, _ = decodeSetChunk(d, dst)
	return dst
}

func decodeSetChunk(d *record.Decoder, dst []schema.Member) (_ []schema.Member, only bool) {
	var buffer [maxChunkIDs]uint64
	count := d.Length()
	if count > len(buffer) {
		d.Fail()
		return dst, false
	}
	id, start, numbers := uint32(0), len(dst), buffer[:count]
	d.Uints(numbers)
	for _, step := range numbers {
		id += uint32(step)
		dst = append(dst, schema.Member{ID: id})
	}
	if !d.OK() {
		lowest := d.Uint()
		d.Uints(numbers)
		for i, above := range numbers {
			dst[start+i].Seq = lowest + above
		}
	}
	return dst, !d.OK() && d.Bool()
}

func (s set) key(bound uint32) record.Bytes { return record.Bytes(slices.Clip(s)).U32(bound) }

// each visits the members in ascending order. size is the set's, or 0 to go past the row cache.
func (s set) each(r *schema.Reader, size int64, visit func(schema.Member) bool) {
	all := func(chunk []schema.Member) bool {
		return !slices.ContainsFunc(chunk, func(m schema.Member) bool { return !visit(m) })
	}
	chunk := s.whole(&r.Reader, size, r.Members[:0])
	r.Members = nil // visit may read another set
	defer func() { r.Members = chunk }()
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
func (s set) whole(r *record.Reader, size int64, dst []schema.Member) []schema.Member {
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
func (s set) ids(r *schema.Reader) (ids []uint32) {
	r.Under(record.Bytes(s), nil, func(rest, d *record.Decoder) bool {
		rest.U32()
		ids = d.IDs(ids)
		d.Raw()
		return true
	})
	return ids
}

// chunkOf appends the chunk in which an id is or would be. size is the set's.
func (s set) chunkOf(scan *record.Scan, size int64, id uint32, dst []schema.Member) (bound uint32, _ []schema.Member) {
	if bound, dst = lastChunk, s.whole(scan.Reader, size, dst); size > 0 && len(dst) == 0 {
		scan.Each(s.key(id), kv.End(s), record.Ascending, func(key []byte, d *record.Decoder) bool {
			bound, dst = record.Decode(key[len(s):]).U32(), decodeMembers(d, dst)
			return false
		})
	}
	return bound, dst
}

func findMember(members []schema.Member, id uint32) (int, bool) {
	return slices.BinarySearchFunc(members, id, func(m schema.Member, id uint32) int { return int(int64(m.ID) - int64(id)) })
}

// get returns one member.
func (s set) get(r *schema.Reader, size int64, id uint32) (_ schema.Member, found bool) {
	scan := r.Scan()
	defer scan.Close()
	_, r.Members = s.chunkOf(&scan, size, id, r.Members[:0])
	if i, found := findMember(r.Members, id); found {
		return r.Members[i], true
	}
	return schema.Member{}, false
}

// setEdit is a planned change to a set.
type setEdit struct {
	set
	chunks         []setChunk
	before, growth int64 // of its size
}

type setChunk struct {
	bound   uint32
	members []schema.Member
}

// plan works out a change to some ids, which are ascending and distinct. decide is given each as
// it is, may change its sequence number, and says whether it is to be a member. size is the
// set's present size. The plan is valid until the next.
func (s set) plan(tx *schema.Tx, size int64, ids []uint32, decide func(m *schema.Member, isMember bool) bool) setEdit {
	edit := setEdit{set: s, before: size}
	tx.Planned = tx.Planned[:0]
	scan := tx.Scan()
	defer scan.Close()
	for len(ids) > 0 {
		var bound uint32
		bound, tx.Members = s.chunkOf(&scan, size, ids[0], tx.Members[:0])
		start, rest, changed := len(tx.Planned), tx.Members, false
		for ; len(ids) > 0 && ids[0] <= bound; ids = ids[1:] {
			i, was := findMember(rest, ids[0])
			before := schema.Member{ID: ids[0]}
			if tx.Planned, rest = append(tx.Planned, rest[:i]...), rest[i:]; was {
				before, rest = rest[0], rest[1:]
				edit.growth--
			}
			tx.Planned = append(tx.Planned, before)
			after := &tx.Planned[len(tx.Planned)-1]
			is := decide(after, was)
			if changed = changed || is != was || *after != before; is {
				edit.growth++
			} else {
				tx.Planned = tx.Planned[:len(tx.Planned)-1]
			}
		}
		if tx.Planned = append(tx.Planned, rest...); changed {
			edit.chunks = append(edit.chunks, setChunk{bound, tx.Planned[start:]})
		}
	}
	return edit
}

func (edit *setEdit) write(tx *schema.Tx) {
	for _, c := range edit.chunks {
		for len(c.members) > maxChunkIDs {
			part := c.members[:maxChunkIDs/2]
			tx.Set(edit.key(part[len(part)-1].ID), appendMembers(tx.Value(), part, false))
			c.members = c.members[len(part):]
		}
		if len(c.members) == 0 {
			tx.Delete(edit.key(c.bound))
		} else {
			tx.Set(edit.key(c.bound), appendMembers(tx.Value(), c.members, int64(len(c.members)) == edit.before+edit.growth))
		}
	}
}

// writeSet writes the members that pass a test, in copies of r.
func writeSet(x *schema.Exporter, r dump.Record, members set, passes func(schema.Member) bool) {
	members.each(x.Reader, 0, func(m schema.Member) bool {
		if passes(m) {
			if r.Feeds = append(r.Feeds, x.Name(m.ID)); r.Type == dump.TypeFollows {
				r.Order = append(r.Order, int64(m.Seq))
			}
		}
		if len(r.Feeds) == schema.MaxDumpItems {
			x.Write(r)
			r.Feeds, r.Order = r.Feeds[:0], r.Order[:0]
		}
		return true
	})
	if len(r.Feeds) > 0 {
		x.Write(r)
	}
}
