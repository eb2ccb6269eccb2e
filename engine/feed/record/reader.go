package record

import (
	"fmt"
	"slices"

	"feedline/engine/kv"
	"feedline/engine/pace"
)

// Reader reads stored records. After a failure it finds nothing.
type Reader struct {
	Err error
	// OnPause, if set, runs at each pause.
	OnPause func()

	store    kv.Reader
	pacer    pace.Pacer
	accesses uint
	key      []byte
	value    Decoder
	expected [][]byte
	copies   []byte // the latest block of those that Copy makes
}

// Reset starts reading from a store, and keeps the buffers.
func (r *Reader) Reset(store kv.Reader) {
	r.store, r.Err, r.pacer = store, nil, pace.Pacer{}
	r.DropCopies()
}

// DropCopies reuses the memory of the values that Copy has read.
func (r *Reader) DropCopies() { r.copies = r.copies[:0] }

// Lend copies a key for one call to the store. The key itself can then be built on the stack.
func (r *Reader) Lend(key []byte) []byte {
	r.key = append(r.key[:0], key...)
	return r.key
}

// Fail keeps err if it is the first failure.
func (r *Reader) Fail(err error) {
	if r.Err == nil {
		r.Err = err
	}
}

// Pause makes way for other clients if the work has gone on for long.
func (r *Reader) Pause() {
	if r.OnPause != nil {
		r.OnPause()
	}
	r.pacer.Step()
}

// accessesPerPause spares most a look at the clock, which costs half as much as a cached one.
const accessesPerPause = 8

// ready prepares for an access and reports whether to make it.
func (r *Reader) ready() bool {
	if r.accesses++; r.accesses%accessesPerPause == 0 {
		r.Pause()
	}
	return r.Err == nil
}

// Check reports whether a record was read whole, and fails if not.
func (r *Reader) Check(key []byte, d *Decoder) bool {
	if !d.OK() {
		r.Fail(fmt.Errorf("the stored record at key %x is damaged", string(key)))
	}
	return d.OK()
}

// Read decodes the value at key, and reports whether there was one.
// decode may keep the bytes but not change them, and reads nothing else.
func (r *Reader) Read(key []byte, decode func(*Decoder)) bool { return r.read(key, nil, decode) }

// A block of copies has room for one more while this much is left, and each is larger than the last up to a size.
const usualCopyBytes, maxCopiesBytes = 1 << 10, 16 << 10

// Copy is Read for a value that the store cannot lend. It seldom allocates, and the bytes last only until Reset or DropCopies.
func (r *Reader) Copy(key []byte, decode func(*Decoder)) bool {
	if cap(r.copies)-len(r.copies) < usualCopyBytes {
		r.copies = make([]byte, 0, min(2*cap(r.copies)+usualCopyBytes, maxCopiesBytes))
	}
	return r.read(key, r.copies[len(r.copies):], decode)
}

func (r *Reader) read(key, dst []byte, decode func(*Decoder)) bool {
	if !r.ready() {
		return false
	}
	value, found, err := r.store.Get(r.Lend(key), dst)
	if err != nil || !found {
		r.Fail(err)
		return false
	}
	if value == nil { // stores differ in how they give an empty value
		value = []byte{}
	}
	if len(value) <= cap(dst) {
		r.copies = r.copies[:len(r.copies)+len(value)]
	}
	r.value = Decoder{rest: slices.Clip(value)}
	decode(&r.value)
	return r.Check(key, &r.value)
}

// Expect notes a key that is about to be read.
func (r *Reader) Expect(key []byte) {
	r.expected = slices.Grow(r.expected, 1)[:len(r.expected)+1]
	last := &r.expected[len(r.expected)-1]
	*last = append((*last)[:0], key...)
}

// Prefetch has the cache misses of the expected keys overlap. It changes no result.
func (r *Reader) Prefetch() {
	if store, can := r.store.(kv.Prefetcher); can {
		store.Prefetch(r.expected)
	}
	r.expected = r.expected[:0]
}

// Has reports whether a key is stored.
func (r *Reader) Has(key []byte) bool { return r.Read(key, func(d *Decoder) { d.Raw() }) }

// Number reads a value that is one number. A missing key gives 0.
func (r *Reader) Number(key []byte) (n uint64) {
	r.Read(key, func(d *Decoder) { n = d.Uint() })
	return n
}

// Direction is the order of a scan.
type Direction bool

// The directions.
const (
	Ascending  Direction = true
	Descending Direction = false
)

// Visitor is given a key and a decoder of its value, both valid only during the
// call. It reads the whole value, and returns whether to go on.
type Visitor func(key []byte, value *Decoder) bool

// Scan shares one iterator among several ranges, which then see one moment.
type Scan struct {
	*Reader
	it kv.Iterator
}

// Scan starts one, which the caller closes.
func (r *Reader) Scan() Scan { return Scan{Reader: r} }

// Close releases the iterator.
func (s *Scan) Close() {
	if s.it != nil {
		s.Fail(s.it.Close())
		s.it = nil
	}
}

// Each visits the keys in [lower, upper).
func (s *Scan) Each(lower, upper []byte, way Direction, visit Visitor) {
	if !s.ready() || string(lower) >= string(upper) {
		return
	}
	if s.it != nil {
		s.it.SetBounds(lower, upper)
	} else if s.it, s.Err = s.store.Scan(lower, upper); s.Err != nil {
		return
	}
	first, next := kv.Iterator.First, kv.Iterator.Next
	if way == Descending {
		first, next = kv.Iterator.Last, kv.Iterator.Prev
	}
	var d Decoder
	for valid := first(s.it); valid; valid = s.ready() && next(s.it) {
		value, err := s.it.ValueAndErr()
		if err != nil {
			s.Fail(err)
			return
		}
		d = Decoder{rest: value}
		if more := visit(s.it.Key(), &d); !s.Check(s.it.Key(), &d) || !more {
			return
		}
	}
	s.Fail(s.it.Error())
}

// Each visits the keys in [lower, upper).
func (r *Reader) Each(lower, upper []byte, way Direction, visit Visitor) {
	s := r.Scan()
	defer s.Close()
	s.Each(lower, upper, way, visit)
}

// Under visits the keys that start with prefix, from prefix+from up, and gives a decoder of the rest of each.
func (r *Reader) Under(prefix, from Bytes, visit func(rest, value *Decoder) bool) {
	var rest Decoder
	r.Each(prefix.Raw(from), kv.End(prefix), Ascending, func(key []byte, value *Decoder) bool {
		rest = Decoder{rest: key[len(prefix):]}
		more := visit(&rest, value)
		return r.Check(key, &rest) && more
	})
}
