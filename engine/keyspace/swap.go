package keyspace

import (
	"bytes"

	"feedline/engine/kv"
)

// Swap exchanges the keys of two databases. Nothing stored moves: the two trade their places in the store.
type Swap struct {
	outcome `op:"1350"`
	First   int `cbor:"1,keyasint,omitzero"`
	Second  int `cbor:"2,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Swap) Cost() Cost { return Cost{Work: FlushWork} }

// Decide implements Op. To memory, watchers and observers it is a flush of both.
func (op *Swap) Decide(tx *Tx) error {
	a, b, t := op.First, op.Second, &tx.totals
	if a == b {
		return nil
	}
	tx.write()
	t.databases[a], t.databases[b] = t.databases[b], t.databases[a]
	t.places[a], t.places[b] = t.places.of(byte(b))^byte(a), t.places.of(byte(a))^byte(b)
	version := tx.nextVersion()
	for _, db := range [...]int{a, b} {
		t.databases[db].created, t.databases[db].flushed = version, version
		tx.entries.forget(db)
		tx.swapped[db] = true
	}
	tx.flushed, tx.batch = true, t.places.batch(tx.unplaced)
	tx.batch.Set(placesKey, t.places[:])
	tx.service.swappedAt.Store(version)
	return nil
}

// places says under which number the store has each database, as the XOR of
// the two. So the zero value, which needs no translation, has each under its own.
type places [Databases]byte

func (p places) of(db byte) byte { return db ^ p[db] }

func loadPlaces(stored kv.Reader) (p places, err error) {
	record, found, err := stored.Get(placesKey, nil)
	if found && (copy(p[:], record) != len(record) || len(record) != len(p)) {
		return places{}, errCorrupt
	}
	return p, err
}

// placed returns a view of a snapshot in which each database goes by the number that clients know.
func placed(snapshot kv.Reader) (kv.Reader, error) {
	p, err := loadPlaces(snapshot)
	return p.reader(snapshot), err
}

func (p places) reader(stored kv.Reader) kv.Reader {
	if p == (places{}) {
		return stored
	}
	return placedReader{stored, p}
}

func (p places) batch(batch kv.Batch) kv.Batch {
	if p == (places{}) {
		return batch
	}
	return placedBatch{batch, p}
}

func inDatabase(key []byte) bool {
	return len(key) > 1 && key[0] == kv.SpaceCache && key[1] < Databases
}

func (p places) key(key []byte) []byte {
	if !inDatabase(key) || p[key[1]] == 0 {
		return key
	}
	key = bytes.Clone(key)
	key[1] = p.of(key[1])
	return key
}

// span translates bounds within one database. The upper one may be that database's end.
func (p places) span(lower, upper []byte) (_, _ []byte) {
	if inDatabase(lower) && upper[1] != lower[1] {
		return p.key(lower), kv.End(p.key(lower[:2]))
	}
	return p.key(lower), p.key(upper)
}

type placedReader struct {
	stored kv.Reader
	places places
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
	places places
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
	places places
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
