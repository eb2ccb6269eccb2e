package schema

import (
	"math"
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

// set is the prefix of a stored set of accounts. It lies in sorted chunks: loading
// one is then a read or two, and changing one rewrites a bounded value. A chunk's
// key ends with the highest id that it may hold.
type set record.Bytes

const (
	maxChunkIDs = 512
	// lastChunk is the bound of a set's last chunk, unless that has been emptied.
	lastChunk = math.MaxUint32
)

func (s set) key(bound uint32) record.Bytes { return record.Bytes(slices.Clip(s)).U32(bound) }

// each visits the members from an id on, in ascending order.
func (s set) each(r *Reader, from uint32, visit func(id uint32) bool) {
	var chunk []uint32
	r.Under(record.Bytes(s), record.Bytes{}.U32(from), func(rest, d *record.Decoder) bool {
		rest.U32()
		chunk = d.IDs(chunk[:0])
		for _, id := range chunk {
			if id >= from && !visit(id) {
				return false
			}
		}
		return true
	})
}

func (s set) all(r *Reader) (ids []uint32) {
	r.Under(record.Bytes(s), nil, func(rest, d *record.Decoder) bool {
		rest.U32()
		ids = d.IDs(ids)
		return true
	})
	return ids
}

// setEdit is a planned change to a set.
type setEdit struct {
	set
	chunks  []chunk
	changed []uint32 // the ids that it adds or removes
}

type chunk struct {
	bound uint32
	ids   []uint32
}

// plan works out adding or removing ids, which are ascending and distinct.
// size is the set's present size. The plan is valid until the next.
func (s set) plan(tx *Tx, size int64, ids []uint32, add bool) setEdit {
	edit := setEdit{set: s}
	tx.planned = tx.planned[:0]
	scan := tx.Scan()
	defer scan.Close()
	var buffer [maxChunkIDs]uint32
	for len(ids) > 0 {
		bound, members := uint32(lastChunk), buffer[:0]
		if size > 0 && size <= maxChunkIDs { // most sets are one chunk, and a look-up costs half of a seek
			tx.Read(s.key(bound), func(d *record.Decoder) { members = d.IDs(members) })
		}
		if int64(len(members)) < size {
			members = members[:0]
			scan.Each(s.key(ids[0]), kv.End(s), record.Ascending, func(key []byte, d *record.Decoder) bool {
				bound, members = record.Decode(key[len(s):]).U32(), d.IDs(members)
				return false
			})
		}
		n := 1
		for n < len(ids) && ids[n] <= bound {
			n++
		}
		start, before := len(tx.planned), len(edit.changed)
		tx.planned, edit.changed = mergeIDs(tx.planned, members, ids[:n], add, edit.changed)
		if len(edit.changed) > before {
			edit.chunks = append(edit.chunks, chunk{bound, tx.planned[start:]})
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

func (edit *setEdit) write(tx *Tx) {
	for _, c := range edit.chunks {
		for len(c.ids) > maxChunkIDs {
			part := c.ids[:maxChunkIDs/2]
			tx.set(edit.key(part[len(part)-1]), tx.value().IDs(part))
			c.ids = c.ids[len(part):]
		}
		if len(c.ids) == 0 {
			tx.delete(edit.key(c.bound))
		} else {
			tx.set(edit.key(c.bound), tx.value().IDs(c.ids))
		}
	}
}
