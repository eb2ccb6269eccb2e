package pagecache

import "feedline/engine/kv"

// NewView is for reading pages as they are now, once the commit is over. It takes the version that is installed.
// The next Seal stores whole those that the commit has changed, and the view is then read Over the batch as of that.
func (b *Batch) NewView(installed uint64) *View {
	if b.written == nil {
		b.written = map[Key]int{}
	}
	for _, d := range b.recent {
		if d.recent = false; d.dirty {
			d.writeWhole()
		}
		if _, earlier := b.written[d.key]; !earlier {
			b.written[d.key] = b.views
		}
	}
	v := b.cache.NewView()
	v.version.Store(installed)
	v.written, v.number = b.written, b.views
	b.recent, b.views = b.recent[:0], b.views+1
	return v
}

// Over reads a Batch's view, given its snapshot. The result is for one goroutine.
func (v *View) Over(snapshot kv.Reader) kv.Reader {
	v.Reader = snapshot
	return midCommit{v, map[Key][]byte{}}
}

// midCommit takes from the snapshot the pages that the commit had changed, and the others from the view.
type midCommit struct {
	*View
	read map[Key][]byte // some of the first kind
}

// maxReadAgain is about the pages above the leaves that a commit changes, which each search passes.
const maxReadAgain = 1024

func (m midCommit) Get(key, dst []byte) ([]byte, bool, error) {
	k, isPage := parseKey(key)
	if viewsBefore, changed := m.written[k]; !isPage || !changed || viewsBefore > m.number {
		return m.View.Get(key, dst)
	}
	if data, known := m.read[k]; known {
		return found(data, dst, nil)
	}
	data, stored, err := m.Reader.Get(key, nil)
	if err != nil || !stored {
		return found(nil, dst, err)
	}
	if len(m.read) < maxReadAgain && len(data) <= maxPageBytes {
		m.read[k] = data
	}
	return found(data, dst, nil)
}
