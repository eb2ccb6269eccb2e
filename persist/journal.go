package persist

import (
	"bytes"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/batchrepr"

	"feedline/engine/kv"
)

// journal replays a batch's changes into an indexed batch of its own, which is
// never committed. A batch reads through to the latest state of the database,
// but the clones of an iterator keep to the state at which that was opened.
type journal struct {
	source   *batch
	changes  []byte // the source's records, up to the latest mark
	replayed int
	replica  *pebble.Batch
	pinned   *pebble.Iterator
	points   *pebble.Iterator // serves Get until the next Seek
	ticket   uint64
	err      error
}

// Journal pins the store as it is now. Purge waits for the journal to close.
func (b *batch) Journal() kv.Journal {
	j := &journal{source: b, ticket: b.store.snapshots.add(), replica: b.store.db.NewIndexedBatch()}
	j.pinned, j.err = j.replica.NewIter(nil)
	return j
}

func (j *journal) Mark() kv.Mark {
	j.changes = append(j.changes, batchrepr.Read(j.source.batch.Repr())[len(j.changes):]...)
	return kv.Mark(len(j.changes))
}

func (j *journal) Seek(mark kv.Mark) {
	if int(mark) == j.replayed {
		return
	}
	j.closePoints()
	records := batchrepr.Reader(j.changes[j.replayed:mark])
	for j.replayed = int(mark); len(records) > 0 && j.err == nil; {
		switch kind, key, value, _, err := records.Next(); {
		case err != nil:
			j.err = err
		case kind == pebble.InternalKeyKindSet:
			j.err = j.replica.Set(key, value, nil)
		case kind == pebble.InternalKeyKindMerge:
			j.err = j.replica.Merge(key, value, nil)
		case kind == pebble.InternalKeyKindRangeDelete:
			j.err = j.replica.DeleteRange(key, value, nil)
		default:
			j.err = j.replica.Delete(key, nil)
		}
	}
}

func (j *journal) open(options *pebble.IterOptions) (*pebble.Iterator, error) {
	if j.err != nil {
		return nil, j.err
	}
	return j.pinned.Clone(pebble.CloneOptions{IterOptions: options, RefreshBatchView: true})
}

func (j *journal) Get(key, dst []byte) (_ []byte, found bool, err error) {
	if j.points == nil {
		if j.points, err = j.open(nil); err != nil {
			return dst, false, err
		}
	}
	it := iterator{j.points}
	if !it.SeekPrefixGE(key) || !bytes.Equal(it.Key(), key) {
		return dst, false, it.Error()
	}
	value, err := it.ValueAndErr()
	return append(dst, value...), err == nil, err
}

func (j *journal) Scan(lower, upper []byte) (kv.Iterator, error) {
	it, err := j.open(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
	if err != nil {
		return nil, err
	}
	return iterator{it}, nil
}

func (j *journal) closePoints() {
	if j.points != nil {
		_ = j.points.Close() // Get has reported any failure
		j.points = nil
	}
}

func (j *journal) Close() (err error) {
	defer j.source.store.snapshots.remove(j.ticket)
	if j.closePoints(); j.pinned != nil {
		err = j.pinned.Close()
	}
	return errors.Join(err, j.replica.Close())
}
