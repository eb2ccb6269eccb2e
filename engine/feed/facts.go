package feed

import (
	"fmt"

	"feedline/engine/kv"
	"feedline/engine/pace"
)

// facts reads stored records. It keeps the first failure and returns nothing
// from then on, so that callers check once, before they commit or reply.
type facts struct {
	reader kv.Reader
	err    error
	// onPause, if set, runs at each pause, so that no lock is held over one.
	onPause func()
	pacer   pace.Pacer
	keyBuf  []byte
}

// lend copies a key for one call to the store. The key itself can then be built on the stack.
func (f *facts) lend(key []byte) []byte {
	f.keyBuf = append(f.keyBuf[:0], key...)
	return f.keyBuf
}

func (f *facts) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// ready prepares for an access and reports whether to make it.
func (f *facts) ready() bool {
	f.pause()
	return f.err == nil
}

// pause lets a waiting write in and, if the work has gone on for long, other clients.
func (f *facts) pause() {
	if f.onPause != nil {
		f.onPause()
	}
	f.pacer.Step()
}

// check reports whether a record was read whole, and fails if not.
func (f *facts) check(key []byte, d *decoder) bool {
	if !d.ok() {
		f.fail(fmt.Errorf("the stored record at key %x is damaged", string(key)))
	}
	return d.ok()
}

// read decodes the value at key, which read may keep, and reports whether there was one.
func (f *facts) read(key []byte, read func(*decoder)) bool {
	if !f.ready() {
		return false
	}
	value, found, err := f.reader.Get(f.lend(key), nil)
	if err != nil || !found {
		f.fail(err)
		return false
	}
	d := decode(value)
	read(d)
	return f.check(key, d)
}

func (f *facts) has(key []byte) bool {
	return f.read(key, func(d *decoder) { d.raw() })
}

// number reads a value that is one number. A missing key gives 0.
func (f *facts) number(key []byte) (n uint64) {
	f.read(key, func(d *decoder) { n = d.uint() })
	return n
}

// scan is an open iterator. Its moves return false after any failure.
type scan struct {
	*facts
	it kv.Iterator
}

func (f *facts) scan() scan { return scan{facts: f} }

func (s *scan) close() {
	if s.it != nil {
		s.ready()
		s.fail(s.it.Close())
		s.it = nil
	}
}

type direction bool

const (
	ascending  direction = true
	descending direction = false
)

// visitor is given a key and a decoder of its value, both valid only during the
// call. It reads the whole value, and returns whether to go on.
type visitor func(key []byte, value *decoder) bool

// each visits the keys in [lower, upper). Calls on one scan see one moment.
func (s *scan) each(lower, upper []byte, way direction, visit visitor) {
	if !s.ready() || string(lower) >= string(upper) {
		return
	}
	if s.it != nil {
		s.it.SetBounds(lower, upper)
	} else if s.it, s.err = s.reader.Scan(lower, upper); s.err != nil {
		return
	}
	first, next := kv.Iterator.First, kv.Iterator.Next
	if way == descending {
		first, next = kv.Iterator.Last, kv.Iterator.Prev
	}
	var d decoder
	for valid := first(s.it); valid; valid = s.ready() && next(s.it) {
		value, err := s.it.ValueAndErr()
		if err != nil {
			s.fail(err)
			return
		}
		d = decoder{rest: value}
		if more := visit(s.it.Key(), &d); !s.check(s.it.Key(), &d) || !more {
			return
		}
	}
	s.fail(s.it.Error())
}

// each visits the keys in [lower, upper).
func (f *facts) each(lower, upper []byte, way direction, visit visitor) {
	s := f.scan()
	defer s.close()
	s.each(lower, upper, way, visit)
}

// under visits the keys that start with prefix, in order, and gives a decoder of the rest of each.
func (f *facts) under(prefix record, visit func(rest, value *decoder) bool) {
	f.underFrom(prefix, nil, visit)
}

// underFrom is under, from the key prefix+from.
func (f *facts) underFrom(prefix, from record, visit func(rest, value *decoder) bool) {
	var rest decoder
	f.each(prefix.raw(from), kv.End(prefix), ascending, func(key []byte, value *decoder) bool {
		rest = decoder{rest: key[len(prefix):]}
		more := visit(&rest, value)
		return f.check(key, &rest) && more
	})
}

// items visits a timeline's items in [lower, upper).
func (s *scan) items(t timeline, lower, upper position, way direction, visit func(item) bool) {
	s.each(t.key(lower), t.key(upper), way, func(key []byte, value *decoder) bool {
		it := decodeItemAt(key, value)
		return !value.bad && visit(it)
	})
}
