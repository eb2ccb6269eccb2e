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
	// ExpiresAt is that of the new value, and LeastRows the lowest count of rows that it claims.
	ExpiresAt int64
	LeastRows uint64
	// Released, if set, is told of each key that DeleteRanks has removed: by Collect, or once its garbage is collected.
	Released func(key []byte)

	kind      *keyspace.Type
	discarded []garbage
	released  []node
	path      [6]step
}

// Edit opens a key's value of a type, which may be missing. One of another type gives an empty forest, and the refusal.
func Edit(tx *keyspace.Tx, t *keyspace.Type, name keyspace.Name) (*Editor, error) {
	e := Overwrite(tx, t, tx.Entry(name))
	value := tx.Live(e.Entry)
	e.ExpiresAt = value.ExpiresAt()
	return e, e.Forest.start(t, value)
}

// Overwrite starts an empty value that will replace whatever a key holds.
func Overwrite(tx *keyspace.Tx, t *keyspace.Type, entry *keyspace.Entry) *Editor {
	e := newEditor(tx)
	e.Forest.db, e.Forest.editor, e.Tx, e.Entry, e.kind = entry.DB, e, tx, entry, t
	return e
}

// spareEditors serves an operation's first editors, which few operations pass.
type spareEditors struct {
	editors [2]Editor
	used    int
}

// Reset implements keyspace.Scratch.
func (s *spareEditors) Reset() {
	clear(s.editors[:s.used])
	s.used = 0
}

func newEditor(tx *keyspace.Tx) *Editor {
	spare, ok := tx.Scratch.(*spareEditors)
	if !ok {
		spare = new(spareEditors)
		tx.Scratch = spare
	}
	if spare.used == len(spare.editors) {
		return new(Editor)
	}
	spare.used++
	return &spare.editors[spare.used-1]
}

// Rows gives the value an ID for its pages now, even if it never gets any. Only that ID is up to date.
func (e *Editor) Rows() keyspace.Rows {
	if e.Forest.rows.ID == 0 {
		e.Forest.rows = e.Tx.NewPages()
	}
	return e.Forest.rows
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
		e.Rows()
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
		return e.Tx.NewValue(e.kind, e.ExpiresAt, size)
	}
	f.rows.Count, f.rows.Bytes = max(f.live+f.deleted, e.LeastRows), uint64(pageBytes)
	return AppendNumbers(e.Tx.LargeValue(e.kind, e.ExpiresAt, f.rows, size+24), f.lastPage, f.live, f.deleted, f.garbage)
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
