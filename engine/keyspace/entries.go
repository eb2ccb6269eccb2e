package keyspace

import (
	"bytes"
	"iter"
	"slices"

	"feedline/engine/bytemap"
	"feedline/engine/keyspace/layout"
	"feedline/engine/kv"
)

// Entry is a key that the commit has looked at.
type Entry struct {
	Name
	value     Value  // expired or not
	version   uint64 // of its last change in this commit, or 0
	origin    int64
	unwritten bool
	written   bool // the batch has had an earlier value from this commit
	stored    storedState
	hash      uint64
	sameHash  *Entry
}

// storedState is what the batch has of a key. The zero value is nothing.
type storedState struct {
	kind    byte
	version uint64
	indexed indexEntry
}

func (types Types) storedState(v Value) storedState {
	if v == nil {
		return storedState{}
	}
	return storedState{v[0], v.version(), types.indexEntry(v)}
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
	e.Name, e.hash, e.sameHash = name, hash, t.byHash[name.DB][hash]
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
	value, err := tx.load(hash, name, true)
	tx.Fail(err)
	e.value, e.stored = value, tx.service.types.storedState(value)
	return e
}

// peek returns a key's value, and neither makes an entry nor counts as a use.
func (tx *Tx) peek(name Name) (Value, error) {
	hash := bytemap.Hash(name.Key)
	if e := tx.entries.find(hash, name); e != nil {
		return e.value, nil
	}
	return tx.load(hash, name, false)
}

// load is for a key that has no entry.
func (tx *Tx) load(hash uint64, name Name, touch bool) (Value, error) {
	s := tx.service
	// The batch has only keys that have an entry, and reading through it would make it build an index.
	stored := kv.Reader(s.store)
	if tx.swapped[name.DB] {
		stored = tx.unplaced // not tx.batch, whose meter would then count by how this node groups its commits
	} else if tx.wasFlushed(name.DB) {
		return nil, nil
	} else if value, known, _ := s.recall(name.DB, hash, name.Key, access{touch: touch, inCommit: true}); known {
		return value, nil
	}
	logged := s.log.Load().NewView()
	defer logged.Release()
	at := Moment{floor: tx.totals.Version, places: tx.totals.Places, logged: logged}
	return s.types.loadLatest(at.places.Reader(stored), &at, name)
}
