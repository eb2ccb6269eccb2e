package pagecache

// Draft is a page as the commit has it. It is valid until the commit ends.
type Draft struct {
	batch *Batch
	key   Key
	data  []byte // nil if there is no such page

	origin     origin
	sameBucket *Draft

	owned     bool // data is a copy
	changed   bool
	recent    bool // it is among the batch's
	dirty     bool // the log has edits that the store lacks
	unwritten bool // it is to be written whole, so edits need no logging
	written   bool
}

// Bytes returns the page, or nil if there is none. Only Patch changes what it has returned.
func (d *Draft) Bytes() []byte { return d.data }

// Splice replaces the bytes in [from, to), and must leave some.
func (d *Draft) Splice(from, to int, insert []byte) {
	switch old := d.data; {
	case len(insert) == 0 && from == 0:
		d.data = old[to:]
	case len(insert) == 0 && to == len(old):
		d.data = old[:from]
	default:
		d.data, d.owned = d.batch.arena.Splice(old, from, to, insert), true
	}
	d.note(from, to, insert)
}

// Patch overwrites bytes, in place if it can.
func (d *Draft) Patch(at int, patch []byte) {
	if !d.owned {
		d.data, d.owned = d.batch.arena.Splice(d.data, 0, 0, nil), true
	}
	copy(d.data[at:], patch)
	d.note(at, at+len(patch), patch)
}

// Set replaces the page by data, or deletes it if that is empty. The caller leaves data as it is until the commit ends.
func (d *Draft) Set(data []byte) {
	if d.data = nil; len(data) > 0 {
		d.data = data
	}
	d.owned = false
	d.change()
	d.writeWhole()
}

func (d *Draft) change() {
	if !d.recent {
		d.changed, d.recent, d.batch.recent = true, true, append(d.batch.recent, d)
	}
}

func (d *Draft) writeWhole() {
	if !d.unwritten {
		d.unwritten, d.batch.unwritten = true, append(d.batch.unwritten, d)
	}
}

// note logs an edit, unless writing the page is about as cheap, or there is no room for another dirty one.
func (d *Draft) note(from, to int, insert []byte) {
	b, c := d.batch, d.batch.cache
	held, limit := c.dirty.bytes+c.retiredBytes+b.dirtiedBytes, c.dirtyLimit()
	switch d.change(); {
	case d.unwritten:
		return
	case max(len(d.data), to) > maxPageBytes, 2*len(insert) > len(d.data):
		d.writeWhole()
		return
	case d.dirty && held <= limit+limit/4: // pages grow, and views keep their old bytes
	case held+cost(d.data) > limit:
		d.writeWhole()
		return
	default:
		d.dirty, b.dirtiedBytes = true, b.dirtiedBytes+cost(d.data)
	}
	b.records = appendEdit(b.records, d.key, from, to, insert)
}
