package ranktree

// Held is a value as a leaf holds it, in a tree whose keys are looked up whether or not they are there. A long
// value has an overflow page, or else each search that ends beside it would read it, and each change keep it in memory.
//
//	value                  if it fits a leaf, and does not start with the mark
//	mark page length       otherwise, in uvarints
type Held []byte

// overflowMark starts no text in UTF-8.
const overflowMark = 0xff

func (h Held) overflows() bool { return len(h) > 0 && h[0] == overflowMark }

// overflow returns page 0 for a value that the leaf has.
func (h Held) overflow() (page uint64, length int) {
	if !h.overflows() {
		return 0, len(h)
	}
	d := Decoder{Rest: h[1:]}
	return d.Number(), int(d.Number())
}

// Len is that of the value.
func (h Held) Len() int {
	_, length := h.overflow()
	return length
}

// Load returns the value.
func (f *Forest) Load(h Held) []byte {
	if page, _ := h.overflow(); page != 0 {
		return f.read(page, 0)
	}
	return h
}

// Hold returns what a leaf is to have for a value, in place of old, which may be nil.
func (e *Editor) Hold(old Held, value []byte) Held {
	if len(value) <= LeafBytes && !Held(value).overflows() {
		e.Discard(old)
		return value
	}
	page, _ := old.overflow()
	page = e.writePage(page, append(e.Tx.Buffer(len(value)), value...))
	return AppendNumbers(append(e.Tx.Buffer(linkBytes), overflowMark), page, uint64(len(value)))
}

// Discard is for a value that leaves its tree.
func (e *Editor) Discard(h Held) {
	if page, _ := h.overflow(); page != 0 {
		e.deletePage(page)
	}
}
