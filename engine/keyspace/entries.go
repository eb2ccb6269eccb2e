package keyspace

import (
	"bytes"
	"iter"
	"slices"

	"feedline/engine/bytemap"
	"feedline/engine/keyspace/layout"
)

// Entry is a key that the commit has looked at.
type Entry struct {
	Name
	value     Value  // expired or not
	version   uint64 // of its last change in this commit, or 0
	origin    int64
	unwritten bool
	written   bool       // the batch has had an earlier value from this commit
	indexed   indexEntry // what the batch's expiry index has of it
	sameHash  *Entry
}

// entryBlock is how many entries are allocated at once.
const entryBlock = 64

// entryTable finds a commit's entries, and allocates nothing for those of a usual commit.
type entryTable struct {
	byHash [Databases]map[uint64]*Entry
	blocks []*[entryBlock]Entry
	count  int
	order  []uint64
}

func (t *entryTable) find(hash uint64, name Name) *Entry {
	e := t.byHash[name.DB][hash]
	for e != nil && !bytes.Equal(e.Key, name.Key) {
		e = e.sameHash
	}
	return e
}

func (t *entryTable) add(hash uint64, name Name) *Entry {
	if t.count == len(t.blocks)*entryBlock {
		t.blocks = append(t.blocks, new([entryBlock]Entry))
	}
	if t.byHash[name.DB] == nil {
		t.byHash[name.DB] = map[uint64]*Entry{}
	}
	e := &t.blocks[t.count/entryBlock][t.count%entryBlock]
	e.Name, e.sameHash = name, t.byHash[name.DB][hash]
	t.byHash[name.DB][hash] = e
	t.count++
	return e
}

// inStoredOrder yields entries by their positions, since the store's memtable takes neighbours faster than strangers.
func (t *entryTable) inStoredOrder(entries []*Entry) iter.Seq[*Entry] {
	const indexes = 1 << 16 // what is left beside a position, so that plain integers are sorted
	return func(yield func(*Entry) bool) {
		for part := range slices.Chunk(entries, indexes) {
			t.order = t.order[:0]
			for i, e := range part {
				t.order = append(t.order, layout.Position(e.Key)*indexes+uint64(i))
			}
			slices.Sort(t.order)
			for _, place := range t.order {
				if !yield(part[place%indexes]) {
					return
				}
			}
		}
	}
}

// forget makes a database's keys get new entries.
func (t *entryTable) forget(db int) { t.byHash[db] = nil }

func (t *entryTable) reset() {
	if t.count > keptEntries {
		*t = entryTable{}
	}
	for _, entries := range t.byHash {
		clear(entries)
	}
	for i := 0; t.count > 0; i++ {
		used := min(t.count, entryBlock)
		clear(t.blocks[i][:used])
		t.count -= used
	}
}

// Entry looks a key up. Memory is a copy of the store, so where the answer comes from changes nothing.
func (tx *Tx) Entry(name Name) *Entry {
	hash := bytemap.Hash(name.Key)
	if e := tx.entries.find(hash, name); e != nil {
		return e
	}
	e := tx.entries.add(hash, name)
	var err error
	if tx.swapped[name.DB] {
		// Not through tx.batch, whose meter would then count by how this node groups its commits.
		e.value, err = tx.service.types.loadValue(tx.totals.Places.Reader(tx.unplaced), name.DB, name.Key)
	} else if !tx.wasFlushed(name.DB) {
		var known bool
		if e.value, known, _ = tx.service.recall(name.DB, hash, name.Key, true); !known {
			// The batch has only keys that have an entry, and reading through it would make it build an index.
			e.value, err = tx.service.types.loadValue(tx.service.totals.Places.Reader(tx.service.store), name.DB, name.Key)
		}
	}
	tx.Fail(err)
	e.indexed = tx.service.types.indexEntry(e.value)
	return e
}
