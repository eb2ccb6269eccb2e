package ranktree

import (
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/pagecache"
)

// maxCountedTombstones is how many deleted pages still count as rows. A value that has lost that
// many is dropped by a range deletion, and not by a scan that would step over all of them.
const maxCountedTombstones = 1024

// Editor changes the trees of one key, and ends with Collect, NewValue and Save. Nothing may refuse the operation once it has changed one.
type Editor struct {
	Forest Forest
	Tx     *keyspace.Tx
	Entry  *keyspace.Entry
	// Changes is for the type to count entries in. A write of many collects that much more garbage.
	Changes int
	// Released, if set, is told of each key that DeleteRanks has removed: by Collect, or once its garbage is collected.
	Released func(key []byte)

	kind      *keyspace.Type
	expiresAt int64
	discarded []garbage
	released  []node
	path      [6]step
}

// Edit opens a key's value of a type, which may be missing. One of another type gives an empty forest, and the refusal.
func Edit(tx *keyspace.Tx, t *keyspace.Type, name keyspace.Name) (*Editor, error) {
	e := Overwrite(tx, t, tx.Entry(name))
	value := tx.Live(e.Entry)
	e.expiresAt = value.ExpiresAt()
	return e, e.Forest.start(t, value)
}

// Overwrite starts an empty value that will replace whatever a key holds.
func Overwrite(tx *keyspace.Tx, t *keyspace.Type, entry *keyspace.Entry) *Editor {
	e := &Editor{Forest: Forest{db: entry.DB}, Tx: tx, Entry: entry, kind: t}
	e.Forest.editor = e
	return e
}

func (e *Editor) pageKey(page uint64) pagecache.Key {
	return e.Tx.PageKey(e.Forest.db, e.Forest.rows, page)
}

func (e *Editor) open(page uint64, height int) *pagecache.Draft {
	draft, err := e.Tx.Pages().Open(e.pageKey(page))
	e.Tx.ChargePage(len(draft.Bytes()), height == 0)
	e.Forest.check(draft.Bytes(), err)
	return draft
}

// writePage makes a new one if page is 0.
func (e *Editor) writePage(page uint64, data []byte) uint64 {
	if f := &e.Forest; page == 0 {
		if f.rows.ID == 0 {
			f.rows = e.Tx.NewPages()
		}
		f.live++
		f.lastPage++
		page = f.lastPage
	}
	e.Tx.Pages().Write(e.pageKey(page), data)
	return page
}

func (e *Editor) deletePage(page uint64) {
	f := &e.Forest
	e.Tx.Pages().Write(e.pageKey(page), nil)
	f.live, f.deleted = f.live-1, min(f.deleted+1, maxCountedTombstones)
}

// NewValue leaves room for size bytes of the type's payload. If the value has pages, they count as pageBytes against the limit.
func (e *Editor) NewValue(size, pageBytes int) keyspace.Value {
	f := &e.Forest
	if f.rows.ID == 0 {
		return e.Tx.NewValue(e.kind, e.expiresAt, size)
	}
	f.rows.Count, f.rows.Bytes = f.live+f.deleted, uint64(pageBytes)
	return AppendNumbers(e.Tx.LargeValue(e.kind, e.expiresAt, f.rows, size+24), f.lastPage, f.live, f.deleted, f.garbage)
}

// Save gives the key its new value, or deletes it if that is empty.
func (e *Editor) Save(value keyspace.Value, empty bool) {
	old := e.Tx.Live(e.Entry)
	if empty && e.Forest.live == 0 && (!old.HasRows() || old.Rows().ID == e.Forest.rows.ID) {
		e.Tx.DeleteEmpty(e.Entry)
		return
	}
	if e.Tx.Replace(e.Entry, value); empty {
		e.Tx.Replace(e.Entry, nil) // which drops the garbage
	}
}
