// Package places lets SWAPDB move nothing: it translates between the numbers of databases that clients know and those in stored keys.
package places

import (
	"bytes"
	"errors"

	"feedline/engine/kv"
)

// Databases is how many separate sets of keys there are.
const Databases = 16

var (
	storedKey  = []byte{kv.SpaceCache, 'p'}
	errCorrupt = errors.New("the stored places of databases are malformed")
)

// Table says under which number the store has each database, as the XOR of
// the two. So the zero value, which needs no translation, has each under its own.
type Table [Databases]byte

// Of returns the number that a database is stored under.
func (p Table) Of(db byte) byte { return db ^ p[db] }

// At returns the database that is stored under a number.
func (p Table) At(place byte) (db int) {
	for db = int(place); p.Of(byte(db)) != place; {
		db = int(p.Of(byte(db)))
	}
	return db
}

// Load reads the stored table.
func Load(stored kv.Reader) (p Table, err error) {
	record, found, err := stored.Get(storedKey, nil)
	if found && (copy(p[:], record) != len(record) || len(record) != len(p)) {
		return Table{}, errCorrupt
	}
	return p, err
}

// Reader makes databases go by the numbers that clients know.
func (p Table) Reader(stored kv.Reader) kv.Reader {
	if p == (Table{}) {
		return stored
	}
	return placedReader{stored, p}
}

// Batch is Reader for a batch.
func (p Table) Batch(batch kv.Batch) kv.Batch {
	if p == (Table{}) {
		return batch
	}
	return placedBatch{batch, p}
}

// Swap has two databases trade places, and stores the table.
func (p *Table) Swap(batch kv.Batch, a, b byte) {
	p[a], p[b] = p.Of(b)^a, p.Of(a)^b
	batch.Set(storedKey, p[:])
}

func inDatabase(key []byte) bool {
	return len(key) > 1 && key[0] == kv.SpaceCache && key[1] < Databases
}

func (p Table) key(key []byte) []byte {
	if !inDatabase(key) || p[key[1]] == 0 {
		return key
	}
	key = bytes.Clone(key)
	key[1] = p.Of(key[1])
	return key
}

// span translates bounds within one database. The upper one may be that database's end.
func (p Table) span(lower, upper []byte) (_, _ []byte) {
	if inDatabase(lower) && upper[1] != lower[1] {
		return p.key(lower), kv.End(p.key(lower[:2]))
	}
	return p.key(lower), p.key(upper)
}

type placedReader struct {
	stored kv.Reader
	places Table
}

func (r placedReader) Get(key, dst []byte) ([]byte, bool, error) {
	return r.stored.Get(r.places.key(key), dst)
}

func (r placedReader) Scan(lower, upper []byte) (kv.Iterator, error) {
	it, err := r.stored.Scan(r.places.span(lower, upper))
	if err != nil || !inDatabase(lower) {
		return it, err
	}
	return &placedIterator{Iterator: it, places: r.places, db: lower[1]}, nil
}

type placedBatch struct {
	kv.Batch
	places Table
}

func (b placedBatch) Get(key, dst []byte) ([]byte, bool, error) {
	return placedReader{b.Batch, b.places}.Get(key, dst)
}

func (b placedBatch) Scan(lower, upper []byte) (kv.Iterator, error) {
	return placedReader{b.Batch, b.places}.Scan(lower, upper)
}

func (b placedBatch) Set(key, value []byte) { b.Batch.Set(b.places.key(key), value) }
func (b placedBatch) Delete(key []byte)     { b.Batch.Delete(b.places.key(key)) }
func (b placedBatch) DeleteRange(lower, upper []byte) {
	b.Batch.DeleteRange(b.places.span(lower, upper))
}

type placedIterator struct {
	kv.Iterator
	places Table
	db     byte
	key    []byte
}

func (it *placedIterator) SeekGE(key []byte) bool { return it.Iterator.SeekGE(it.places.key(key)) }
func (it *placedIterator) SeekLT(key []byte) bool { return it.Iterator.SeekLT(it.places.key(key)) }

func (it *placedIterator) SetBounds(lower, upper []byte) {
	it.db = lower[1]
	it.Iterator.SetBounds(it.places.span(lower, upper))
}

func (it *placedIterator) Key() []byte {
	it.key = append(it.key[:0], it.Iterator.Key()...)
	it.key[1] = it.db
	return it.key
}
