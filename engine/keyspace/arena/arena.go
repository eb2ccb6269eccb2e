// Package arena is memory that each commit uses again, so that usual writes leave no garbage.
package arena

const (
	// maxBytes is about what a full commit of writes to collections takes.
	maxBytes = 2 << 20
	// MaxItemBytes leaves larger items to the collector, whose cost is then small beside that of filling them.
	MaxItemBytes = 8 << 10
)

// Arena grows to what the commits ask for. Its zero value is ready.
type Arena struct {
	block []byte
	asked int
}

// Buffer returns an empty slice with room for size bytes, which is valid until Reset.
func (a *Arena) Buffer(size int) []byte {
	if size <= MaxItemBytes {
		if a.asked += size; a.asked <= len(a.block) {
			return a.block[a.asked-size : a.asked-size : a.asked]
		}
	}
	return make([]byte, 0, size)
}

// Splice returns old in a Buffer, with insert in place of the bytes in [from, to).
func (a *Arena) Splice(old []byte, from, to int, insert []byte) []byte {
	return append(append(append(a.Buffer(len(old)-(to-from)+len(insert)), old[:from]...), insert...), old[to:]...)
}

// Reset ends every buffer.
func (a *Arena) Reset() {
	if a.asked > len(a.block) && len(a.block) < maxBytes {
		a.block = make([]byte, min(2*a.asked, maxBytes))
	}
	a.asked = 0
}
