// Package kvtest is a kv.Store in a map, for tests that are too small to be worth linking Pebble.
// It serves one goroutine and one batch at a time, and has no journals.
package kvtest

import (
	"maps"
	"slices"

	"feedline/engine/kv"
)

// Rows is a kv.Reader.
type Rows map[string]string

// Get implements kv.Reader.
func (r Rows) Get(key, dst []byte) ([]byte, bool, error) {
	value, found := r[string(key)]
	return append(dst, value...), found, nil
}

// Scan implements kv.Reader.
func (r Rows) Scan(lower, upper []byte) (kv.Iterator, error) {
	it := &iterator{rows: maps.Clone(r)}
	it.SetBounds(lower, upper)
	return it, nil
}

func within(key string, lower, upper []byte) bool {
	return key >= string(lower) && (upper == nil || key < string(upper))
}

// Store is a kv.Store whose committed rows a test may read and change.
type Store struct{ Rows }

// New returns an empty store.
func New() *Store { return &Store{Rows{}} }

func (s *Store) NewBatch() kv.Batch    { return batch{maps.Clone(s.Rows), s} }
func (s *Store) Snapshot() kv.Snapshot { return snapshot{maps.Clone(s.Rows)} }
func (*Store) Sync() error             { return nil }
func (*Store) Writable() error         { return nil }
func (*Store) Deletable() error        { return nil }
func (*Store) Purge([]kv.Span) error   { return nil }

type snapshot struct{ Rows }

func (snapshot) Close() error { return nil }

type batch struct {
	Rows
	store *Store
}

func (b batch) Set(key, value []byte) { b.Rows[string(key)] = string(value) }
func (b batch) Delete(key []byte)     { delete(b.Rows, string(key)) }
func (batch) Journal() kv.Journal     { panic("kvtest has no journals") }
func (batch) Close()                  {}

func (b batch) DeleteRange(lower, upper []byte) {
	maps.DeleteFunc(b.Rows, func(key, _ string) bool { return within(key, lower, upper) })
}

func (b batch) Commit() error {
	b.store.Rows = maps.Clone(b.Rows)
	return nil
}

type iterator struct {
	rows Rows
	keys []string // within the bounds, in order
	at   int
}

func (it *iterator) SetBounds(lower, upper []byte) {
	it.keys = slices.DeleteFunc(slices.Sorted(maps.Keys(it.rows)), func(key string) bool { return !within(key, lower, upper) })
}

func (it *iterator) move(to int) bool {
	it.at = min(max(to, -1), len(it.keys))
	return 0 <= to && to < len(it.keys)
}

func (it *iterator) search(key []byte) int {
	at, _ := slices.BinarySearch(it.keys, string(key))
	return at
}

func (it *iterator) First() bool                  { return it.move(0) }
func (it *iterator) Last() bool                   { return it.move(len(it.keys) - 1) }
func (it *iterator) SeekGE(key []byte) bool       { return it.move(it.search(key)) }
func (it *iterator) SeekLT(key []byte) bool       { return it.move(it.search(key) - 1) }
func (it *iterator) Next() bool                   { return it.move(it.at + 1) }
func (it *iterator) Prev() bool                   { return it.move(it.at - 1) }
func (it *iterator) Key() []byte                  { return []byte(it.keys[it.at]) }
func (it *iterator) ValueAndErr() ([]byte, error) { return []byte(it.rows[it.keys[it.at]]), nil }
func (*iterator) Error() error                    { return nil }
func (*iterator) Close() error                    { return nil }

// Broken is a kv.Reader whose every read fails.
type Broken struct{ Err error }

func (b Broken) Get(_, _ []byte) ([]byte, bool, error) { return nil, false, b.Err }
func (b Broken) Scan(_, _ []byte) (kv.Iterator, error) { return nil, b.Err }
