package persist

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"feedline/engine/kv"
)

// view adapts a database, batch or snapshot to kv.Reader.
type view struct{ reader pebble.Reader }

func (v view) Get(key, dst []byte) ([]byte, bool, error) {
	value, closer, err := v.reader.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return dst, false, nil
	}
	if err != nil {
		return dst, false, nameCorruption(err)
	}
	return append(dst, value...), true, closer.Close()
}

func (v view) Scan(lower, upper []byte) (kv.Iterator, error) {
	it, err := v.reader.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
	if err != nil {
		return nil, err
	}
	return iterator{it}, nil
}

// iterator names the file when it meets corruption.
type iterator struct{ *pebble.Iterator }

func (i iterator) Error() error { return nameCorruption(i.Iterator.Error()) }
func (i iterator) Close() error { return nameCorruption(i.Iterator.Close()) }

func (i iterator) ValueAndErr() ([]byte, error) {
	value, err := i.Iterator.ValueAndErr()
	return value, nameCorruption(err)
}

type snapshot struct {
	view
	open   *openSnapshots
	ticket uint64
}

func (s *snapshot) Close() error {
	defer s.open.remove(s.ticket)
	return s.reader.Close()
}
