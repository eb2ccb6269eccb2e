package rowcache

import (
	"bytes"
	"errors"
	"slices"

	"feedline/engine/bytemap"
	"feedline/engine/kv"
)

// views is what the open views of a store share. It is guarded by Store.mu.
//
// While one is open, commits write through. So a row that is dirty has been so since before each
// of them, and one that is no longer dirty has one earlier value at most, which they may need.
type views struct {
	open    int
	cleaned map[string]cleanedRow
	bytes   int64
}

type cleanedRow struct {
	row    []byte
	commit uint64 // the one that stored it, or a later value
}

func (vs *views) keep(key, row []byte, commit uint64) {
	if vs.open == 0 {
		return
	} else if vs.cleaned == nil {
		vs.cleaned = map[string]cleanedRow{}
	}
	vs.cleaned[string(key)] = cleanedRow{bytes.Clone(row), commit}
	vs.bytes += pinnedBytes(key, row)
}

// view is the rows that were dirty at one moment. It is nil if none were.
type view struct {
	store  *Store
	rows   tables
	views  *views
	commit uint64
}

// overriding reports whether a reader has a batch's own change to a key.
type overriding func(hash uint64, key []byte) bool

// openView has the store below freeze its own state at the same moment.
func (s *Store) openView(freeze func()) *view {
	s.committing.Lock()
	defer s.committing.Unlock()
	if freeze(); s.dirtyBytes.Load() == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.views.open++
	return &view{s, s.rows, s.views, s.commits}
}

func (v *view) close() {
	if v != nil {
		v.store.change(func() {
			if v.views.open--; v.views.open == 0 {
				*v.views = views{}
			}
		})
	}
}

// row returns a key's row if the store's is stale, and else nil.
func (v *view) row(key []byte, overrides overriding) []byte {
	if v == nil || !v.store.writesBack[key[0]] {
		return nil
	}
	policy, hash := v.store.policy(key), bytemap.Hash(key)
	if policy == Never || overrides != nil && overrides(hash, key) {
		return nil
	}
	v.store.mu.RLock()
	defer v.store.mu.RUnlock()
	if row, slot := v.rows.of(policy).get(hash, key); isDirty(slot) {
		return bytes.Clone(row) // a commit may overwrite it
	} else if old := v.views.cleaned[string(key)]; old.commit > v.commit {
		return old.row
	}
	return nil
}

// viewReader reads a frozen state of the store below, with the dirty rows of the same moment.
type viewReader struct {
	below     kv.Reader
	view      *view
	overrides overriding
}

func (r viewReader) Get(key, dst []byte) ([]byte, bool, error) {
	if row := r.view.row(key, r.overrides); row != nil {
		return valueOf(row, dst)
	}
	return r.below.Get(key, dst)
}

func (r viewReader) Scan(lower, upper []byte) (kv.Iterator, error) {
	it, err := r.below.Scan(lower, upper)
	if err != nil || r.view == nil {
		return it, err
	}
	return &viewIterator{it, r.view, r.overrides}, nil
}

type viewIterator struct {
	kv.Iterator
	view      *view
	overrides overriding
}

func (it *viewIterator) ValueAndErr() ([]byte, error) {
	if row := it.view.row(it.Key(), it.overrides); row != nil {
		return row[1:], nil
	}
	return it.Iterator.ValueAndErr()
}

// Snapshot has commits write through until it is closed.
func (s *Store) Snapshot() kv.Snapshot {
	var frozen kv.Snapshot
	v := s.openView(func() { frozen = s.Store.Snapshot() })
	return snapshot{viewReader{frozen, v, nil}, frozen}
}

type snapshot struct {
	viewReader
	frozen kv.Snapshot
}

func (s snapshot) Close() error {
	s.view.close()
	return s.frozen.Close()
}

// Scan implements kv.Reader.
func (s *Store) Scan(lower, upper []byte) (kv.Iterator, error) {
	return s.scan(s.Store, lower, upper, nil)
}

// scan spares a range that has no dirty rows a view, which would wait for a commit in progress.
func (s *Store) scan(below kv.Reader, lower, upper []byte, overrides overriding) (kv.Iterator, error) {
	var it kv.Iterator
	var err error
	if !s.mayBeDirty(lower, upper) {
		if it, err = below.Scan(lower, upper); err != nil {
			return nil, err
		}
		return &cleanScan{Iterator: it, store: s}, nil
	}
	v := s.openView(func() { it, err = below.Scan(lower, upper) })
	if err != nil {
		v.close()
		return nil, err
	}
	return &dirtyScan{viewIterator{it, v, overrides}}, nil
}

func (s *Store) mayBeDirty(lower, upper []byte) bool {
	first, last := 0, len(s.writesBack)-1
	if len(lower) > 0 {
		first = int(lower[0])
	}
	if len(upper) == 1 {
		last = int(upper[0]) - 1
	} else if len(upper) > 1 {
		last = int(upper[0])
	}
	return first <= last && slices.Contains(s.writesBack[first:last+1], true)
}

// dirtyScan is an iterator with a view of its own.
type dirtyScan struct{ viewIterator }

func (it *dirtyScan) Close() error {
	it.view.close()
	return it.Iterator.Close()
}

var errStaleBounds = errors.New("a scan was moved into keys that the row cache writes back")

// cleanScan is an iterator without one, which therefore gives no values if it is moved to where it would need one.
type cleanScan struct {
	kv.Iterator
	store *Store
	stale bool
}

func (it *cleanScan) SetBounds(lower, upper []byte) {
	it.stale = it.store.mayBeDirty(lower, upper)
	it.Iterator.SetBounds(lower, upper)
}

func (it *cleanScan) ValueAndErr() ([]byte, error) {
	if it.stale {
		return nil, errStaleBounds
	}
	return it.Iterator.ValueAndErr()
}

// journal is a batch's journal. It outlives the batch, so it has its own note of the keys that each mark includes.
type journal struct {
	viewReader
	frozen  kv.Journal
	batch   *batch
	marks   map[string]kv.Mark // the first that has a key
	noted   int                // how many of the batch's changes are in marks
	current kv.Mark
}

func (b *batch) Journal() kv.Journal {
	j := &journal{batch: b, marks: map[string]kv.Mark{}}
	v := b.store.openView(func() { j.frozen = b.Batch.Journal() })
	j.viewReader = viewReader{j.frozen, v, func(_ uint64, key []byte) bool {
		mark, marked := j.marks[string(key)]
		return marked && mark <= j.current
	}}
	return j
}

func (j *journal) Mark() kv.Mark {
	j.batch.send()
	mark := j.frozen.Mark()
	if o := j.batch.written; o != nil && j.view != nil {
		for _, c := range o.changes[j.noted:] {
			j.marks[string(c.key)] = mark
		}
		j.noted = len(o.changes)
	}
	return mark
}

func (j *journal) Seek(mark kv.Mark) {
	j.current = mark
	j.frozen.Seek(mark)
}

func (j *journal) Close() error {
	j.view.close()
	return j.frozen.Close()
}
