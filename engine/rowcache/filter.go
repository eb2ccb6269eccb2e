package rowcache

import (
	"bytes"
	"context"
	"errors"

	"feedline/engine/bytemap"
	"feedline/engine/kv"
	"feedline/engine/pace"
)

// filter is a blocked Bloom filter of the stored keys that start with one byte. It answers
// most look-ups of absent keys, which in the store are the dearest: they go through every level.
type filter struct {
	words []uint64 // nil if the keys are too many
	keys  int
}

// filters is those of one first byte. The present one has every stored key, and the next is being built. Either may be nil.
type filters struct {
	space         byte
	present, next *filter
}

// filtersLocked returns those of a first byte, or nil.
func (s *Store) filtersLocked(space byte) *filters {
	for _, fs := range s.filters {
		if fs.space == space {
			return fs
		}
	}
	return nil
}

// add notes a key that a commit has written. Most that a filter does not lack have been counted.
func (fs *filters) add(hash uint64) {
	if fs == nil {
		return
	}
	for _, f := range [...]*filter{fs.present, fs.next} {
		if f.lacks(hash) {
			f.add(hash)
		}
	}
}

func (fs *filters) lacks(hash uint64) bool { return fs != nil && fs.present.lacks(hash) }

const (
	// keysPerWord gives a full filter 16 bits a key, and lets about 1% of absent keys through.
	keysPerWord = 4
	// minFilterWords is enough for a new store not to rebuild its filter at once.
	minFilterWords = 4096
	// filterStep is how many keys are read with one iterator, which keeps replaced tables on disk.
	filterStep = 4096
)

func (f *filter) locate(hash uint64) (word *uint64, mask uint64) {
	for bits := range 5 {
		mask |= 1 << (hash >> (6 * bits) & 63)
	}
	return &f.words[hash>>32*uint64(len(f.words))>>32], mask
}

func (f *filter) add(hash uint64) {
	word, mask := f.locate(hash)
	*word |= mask
	f.keys++
}

func (f *filter) lacks(hash uint64) bool {
	if f == nil || f.words == nil {
		return false
	}
	word, mask := f.locate(hash)
	return *word&mask != mask
}

func (f *filter) bytes() int64 {
	if f == nil {
		return 0
	}
	return 8 * int64(len(f.words))
}

// KeepFilter builds a filter of the keys that start with a byte, unless the present one has room.
// It waits until such a key has been looked up in vain, and keeps none that needs over maxBytes. Only cached keys are looked up in it, and one goroutine calls it.
func (s *Store) KeepFilter(ctx context.Context, space byte, maxBytes int64) error {
	if !s.missed[space].Swap(false) {
		return nil
	}
	var fs *filters
	var next *filter
	s.committing.Lock() // so that each commit is either seen by the scan or added to next
	s.change(func() {
		if fs = s.filtersLocked(space); fs == nil {
			fs = &filters{space: space}
			s.filters = append(s.filters, fs)
		}
		keys := 0
		if f := fs.present; f != nil {
			if keys = f.keys; f.words != nil && keys <= keysPerWord*len(f.words) && f.bytes() <= maxBytes {
				return
			}
		}
		if words := max(2*keys/keysPerWord, minFilterWords); 8*int64(words) > maxBytes {
			fs.present = &filter{keys: keys}
		} else {
			next = &filter{words: make([]uint64, words)}
			fs.next = next
		}
	})
	s.committing.Unlock()
	if next == nil {
		return nil
	}
	whole, err := s.fill(ctx, space, next, int(maxBytes/8*keysPerWord))
	s.change(func() {
		if err == nil && ctx.Err() == nil { // if the store has been replaced, nothing looks at fs
			if fs.present = next; !whole {
				next.words = nil
			}
		}
		fs.next = nil
	})
	return err
}

// fill adds the stored keys to a filter, and reports whether it came to their end.
func (s *Store) fill(ctx context.Context, space byte, f *filter, maxKeys int) (whole bool, _ error) {
	var pacer pace.Pacer
	hashes := make([]uint64, 0, filterStep)
	for from, keys := []byte{space}, 0; keys <= maxKeys && ctx.Err() == nil; keys += filterStep {
		it, err := s.Store.Scan(from, kv.End([]byte{space}))
		if err != nil {
			return false, err
		}
		more := it.First()
		for hashes = hashes[:0]; more && len(hashes) < filterStep; more = it.Next() {
			hashes = append(hashes, bytemap.Hash(it.Key()))
			pacer.Step()
		}
		if more {
			from = bytes.Clone(it.Key())
		}
		if err := errors.Join(it.Error(), it.Close()); err != nil {
			return false, err
		}
		s.change(func() {
			for _, hash := range hashes {
				f.add(hash)
			}
		})
		if !more {
			return true, nil
		}
	}
	return false, nil
}
