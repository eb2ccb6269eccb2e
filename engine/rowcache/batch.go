package rowcache

import (
	"bytes"
	"cmp"
	"slices"

	"feedline/engine/bytemap"
	"feedline/engine/kv"
)

// NewBatch starts a batch that reads through the cache, and updates it as it commits.
func (s *Store) NewBatch() kv.Batch { return &batch{Batch: s.Store.NewBatch(), store: s} }

type batch struct {
	kv.Batch
	store   *Store
	written *overlay // nil until it has changed a cached key
	sends   int
}

// overlay is a batch's changes to cached keys. They reach the store's batch late, so
// that a key that is changed again is written once, and in key order, which is faster.
type overlay struct {
	changes []change
	unsent  []int          // of changes
	byHash  map[uint64]int // a hash that is taken by another key goes to the next
	data    []byte
}

type change struct {
	hash     uint64
	key, row []byte
	// below is the row as it was last sent to the store's batch, if it has been.
	below  []byte
	policy Policy
	sent   bool
	// firstSend is the number of the first send that had it, or 0.
	firstSend int
	// logged says that the redo log takes it in place of the store's batch.
	logged bool
}

const (
	// maxSpareChanges keeps one large commit from holding memory for good.
	maxSpareChanges   = 4096
	overlayBlockBytes = 64 << 10
	// minEditedBytes is where storing a difference saves more than it costs.
	minEditedBytes = 64
)

// find returns where a key is or would be in byHash.
func (o *overlay) find(hash uint64, key []byte) (place uint64, c *change) {
	for place = hash; ; place++ {
		if i, taken := o.byHash[place]; !taken {
			return place, nil
		} else if c = &o.changes[i]; bytes.Equal(c.key, key) {
			return place, c
		}
	}
}

// Get returns memory that lasts until the batch is closed, if dst is nil and the batch has changed the key.
func (b *batch) Get(key, dst []byte) ([]byte, bool, error) {
	policy := b.store.policy(key)
	if policy == Never {
		return b.Batch.Get(key, dst)
	}
	hash := bytemap.Hash(key)
	if b.written != nil {
		if _, c := b.written.find(hash, key); c != nil {
			return valueOf(c.row, dst)
		}
	}
	return b.store.get(policy, hash, key, dst)
}

func (b *batch) Set(key, value []byte) {
	if !b.note(key, 1, value) {
		b.Batch.Set(key, value)
	}
}

func (b *batch) Delete(key []byte) {
	if !b.note(key, 0, nil) {
		b.Batch.Delete(key)
	}
}

// note reports whether the key is one that the overlay takes.
func (b *batch) note(key []byte, stored byte, value []byte) bool {
	policy := b.store.policy(key)
	if policy == Never {
		return false
	}
	if b.written == nil {
		if b.written = b.store.spare.Swap(nil); b.written == nil {
			b.written = &overlay{byHash: map[uint64]int{}}
		}
	}
	o, size := b.written, len(key)+1+len(value)
	if len(o.data)+size > cap(o.data) {
		o.data = make([]byte, 0, max(size, overlayBlockBytes))
	}
	start := len(o.data)
	o.data = append(append(append(o.data, key...), stored), value...)
	next := change{hash: bytemap.Hash(key), key: o.data[start:][:len(key)], row: o.data[start+len(key) : start+size : start+size], policy: policy}
	place, c := o.find(next.hash, key)
	if c == nil {
		o.byHash[place], o.changes = len(o.changes), append(o.changes, change{sent: true})
		c = &o.changes[len(o.changes)-1]
	}
	if c.sent {
		o.unsent = append(o.unsent, o.byHash[place])
	}
	next.below, next.firstSend = c.below, c.firstSend
	*c = next
	return true
}

// send brings the store's batch up to the overlay, and returns how many times that has been done.
func (b *batch) send() int {
	b.sends++
	o := b.written
	if o == nil {
		return b.sends
	}
	o.unsent = slices.DeleteFunc(o.unsent, func(i int) bool { return o.changes[i].logged })
	slices.SortFunc(o.unsent, func(i, j int) int { return bytes.Compare(o.changes[i].key, o.changes[j].key) })
	editor, edits := b.Batch.(kv.Editor)
	for _, i := range o.unsent {
		c := &o.changes[i]
		edit := edits && len(c.row) >= minEditedBytes
		if edit && c.below == nil {
			c.below = b.store.stored(c.policy, c.hash, c.key)
		}
		switch {
		case c.row[0] == 0:
			b.Batch.Delete(c.key)
		case edit && len(c.below) > 1:
			editor.Edit(c.key, c.below[1:], c.row[1:])
		default:
			b.Batch.Set(c.key, c.row[1:])
		}
		c.below, c.sent, c.firstSend = c.row, true, cmp.Or(c.firstSend, b.sends)
	}
	o.unsent = o.unsent[:0]
	return b.sends
}

func (b *batch) Scan(lower, upper []byte) (kv.Iterator, error) {
	sends := b.send()
	return b.store.scan(b.Batch, lower, upper, func(hash uint64, key []byte) bool {
		if b.written == nil {
			return false
		}
		_, c := b.written.find(hash, key)
		return c != nil && c.firstSend != 0 && c.firstSend <= sends
	})
}

// Commit also updates the rows.
func (b *batch) Commit() error {
	if b.written == nil {
		return b.Batch.Commit()
	}
	s, changes := b.store, b.written.changes
	s.committing.Lock()
	defer s.committing.Unlock()
	s.logEdits(changes)
	b.send()
	s.commits += 2
	for i := range changes {
		s.version(changes[i].hash).Store(s.commits - 1)
	}
	err := s.log.commit(b.Batch)
	s.change(func() {
		for i := range changes {
			if i%bytemap.MaxPrefetch == 0 {
				s.prefetchLocked(changes[i:min(i+bytemap.MaxPrefetch, len(changes))])
			}
			if err == nil {
				s.installLocked(&changes[i])
			}
			s.version(changes[i].hash).Store(s.commits)
		}
	})
	return err
}

func (s *Store) installLocked(c *change) {
	rows, mark := s.rows.of(c.policy), used
	old, slot := rows.get(c.hash, c.key)
	if c.logged {
		mark |= dirty
		s.soilLocked(c, old, slot)
	} else if isDirty(slot) {
		s.cleanLocked(c.key, old, slot)
	}
	switch {
	case slot == nil && !c.logged && (c.policy != OnWrite && c.policy != InPlace || c.row[0] == 0):
	case len(c.row) > maxRowBytes:
		rows.Remove(c.key)
	default:
		rows.put(c.key, c.row, slot, mark)
	}
	if !c.logged { // such a key was stored before
		s.filtersLocked(c.key[0]).add(c.hash)
	}
}

func (s *Store) prefetchLocked(changes []change) {
	var probes [bytemap.MaxPrefetch]bytemap.Probe
	for i := range changes {
		probes[i] = bytemap.Probe{Map: s.rows.of(changes[i].policy).Map, Hash: changes[i].hash}
	}
	bytemap.Prefetch(probes[:len(changes)])
}

func (b *batch) Close() {
	if o := b.written; o != nil && len(o.changes) <= maxSpareChanges {
		clear(o.byHash)
		clear(o.changes)
		o.changes, o.unsent, o.data, b.written = o.changes[:0], o.unsent[:0], o.data[:0], nil
		b.store.spare.Store(o)
	}
	b.Batch.Close()
}
