package feed

import (
	"math"
	"slices"

	"feedline/engine/kv"
)

// A stored set holds the feeds that a user follows, or a list's members, in
// sorted chunks: loading one is then a read or two, and changing one rewrites
// a bounded value. A chunk's key ends with the highest id that it may hold.
const maxChunkIDs = 512

// eachMember visits a stored set's members from an id on, in ascending order.
func (f *facts) eachMember(set record, from uint32, visit func(id uint32) bool) {
	var chunk []uint32
	f.underFrom(set, record{}.u32(from), func(rest, d *decoder) bool {
		rest.u32()
		chunk = d.ids(chunk[:0])
		for _, id := range chunk {
			if id >= from && !visit(id) {
				return false
			}
		}
		return true
	})
}

// lastChunk is the bound of a set's last chunk, unless that has been emptied.
const lastChunk = math.MaxUint32

// members returns a stored set, and whether all of it is in the last chunk.
func (f *facts) members(set record) (ids []uint32, oneChunk bool) {
	oneChunk = true
	f.under(set, func(rest, d *decoder) bool {
		ids, oneChunk = d.ids(ids), rest.u32() == lastChunk && oneChunk
		return true
	})
	return ids, oneChunk
}

// setEdit is a planned change to a stored set.
type setEdit struct {
	set     record
	chunks  []chunk
	changed []uint32 // the ids that it adds or removes
}

type chunk struct {
	bound uint32
	ids   []uint32
}

// planEdit works out adding or removing ids, which are ascending and distinct.
// size is the set's present size, and last its last chunk if that is known.
// The plan is valid until the next.
func (tx *Tx) planEdit(set record, size int64, last, ids []uint32, add bool) setEdit {
	edit := setEdit{set: slices.Clip(set)}
	tx.planned = tx.planned[:0]
	s := tx.scan()
	defer s.close()
	for len(ids) > 0 {
		c := chunk{lastChunk, last}
		if last == nil && size > 0 && size <= maxChunkIDs { // most sets are one chunk, and a look-up costs half of a seek
			tx.read(edit.set.u32(c.bound), func(d *decoder) { c.ids = d.ids(nil) })
		}
		if int64(len(c.ids)) < size {
			c.ids = nil
			s.each(edit.set.u32(ids[0]), kv.End(set), ascending, func(key []byte, d *decoder) bool {
				c = chunk{decode(key[len(set):]).u32(), d.ids(nil)}
				return false
			})
		}
		n := 1
		for n < len(ids) && ids[n] <= c.bound {
			n++
		}
		start, before := len(tx.planned), len(edit.changed)
		tx.planned, edit.changed = mergeIDs(tx.planned, c.ids, ids[:n], add, edit.changed)
		if len(edit.changed) > before {
			edit.chunks = append(edit.chunks, chunk{c.bound, tx.planned[start:]})
		}
		ids = ids[n:]
	}
	return edit
}

// mergeIDs appends to merged the members with ids added or removed, and to changed the difference.
func mergeIDs(merged, members, ids []uint32, add bool, changed []uint32) (_, _ []uint32) {
	for _, id := range ids {
		i, found := slices.BinarySearch(members, id)
		merged, members = append(merged, members[:i]...), members[i:]
		if found {
			members = members[1:]
		}
		if add {
			merged = append(merged, id)
		}
		if found != add {
			changed = append(changed, id)
		}
	}
	return append(merged, members...), changed
}

func (tx *Tx) writeEdit(edit setEdit) {
	for _, c := range edit.chunks {
		for len(c.ids) > maxChunkIDs {
			part := c.ids[:maxChunkIDs/2]
			tx.set(edit.set.u32(part[len(part)-1]), tx.value().ids(part))
			c.ids = c.ids[len(part):]
		}
		if len(c.ids) == 0 {
			tx.batch.Delete(edit.set.u32(c.bound))
		} else {
			tx.set(edit.set.u32(c.bound), tx.value().ids(c.ids))
		}
	}
}
