package ranktree

import (
	"errors"

	"feedline/engine/keyspace"
	"feedline/engine/kv"
)

// ErrCorrupt reports a stored record that no write can have made.
var ErrCorrupt = errors.New("a stored page of a collection is missing or malformed")

// Forest is the pages of one value, which its trees share. It serves one read or one operation.
// After a storage failure it acts as if the page were empty, and Err reports the failure.
//
// If the value has pages, its payload starts with the uvarints lastPage, live, deleted and garbage.
type Forest struct {
	// Payload is what the type has yet to take of its own part.
	Payload Decoder

	db     int
	rows   keyspace.Rows
	stored kv.Reader
	editor *Editor // nil for a read
	err    error
	key    [24]byte

	lastPage      uint64
	live, deleted uint64 // pages
	garbage       uint64 // a page that leads to all garbage, or 0
}

// Open is for reading a value of a type, which may be nil. One of another type gives an empty forest, and the refusal.
func Open(t *keyspace.Type, db int, value keyspace.Value, stored kv.Reader) (*Forest, error) {
	f := &Forest{db: db, stored: stored}
	return f, f.start(t, value)
}

// Inspect is Open for a type's own checks, which read no page.
func Inspect(value keyspace.Value) *Forest {
	f := &Forest{}
	f.decode(value)
	return f
}

func (f *Forest) start(t *keyspace.Type, value keyspace.Value) error {
	err := t.Expect(value)
	if err == nil {
		f.decode(value)
	}
	return err
}

func (f *Forest) decode(value keyspace.Value) {
	d := &f.Payload
	if d.Rest = value.Payload(); value.HasRows() {
		f.rows = value.Rows()
		f.lastPage, f.live, f.deleted, f.garbage = d.Number(), d.Number(), d.Number(), d.Number()
	}
}

// Err returns the first storage failure. That of an operation also fails its commit.
func (f *Forest) Err() error { return f.err }

// Fail keeps a failure, if err is one.
func (f *Forest) Fail(err error) {
	if f.err == nil && err != nil {
		if f.err = err; f.editor != nil {
			f.editor.Tx.Fail(err)
		}
	}
}

// Pages counts the stored pages.
func (f *Forest) Pages() int { return int(f.live) }

func (f *Forest) read(page uint64, height int) (n node) {
	var err error
	switch {
	case f.editor != nil:
		n, err = f.editor.Tx.Pages().Read(f.editor.pageKey(page))
		f.editor.Tx.ChargePage(len(n), height == 0)
	case f.stored != nil:
		n, _, err = f.stored.Get(f.rows.AppendPageKey(f.key[:0], f.db, page), nil)
	}
	f.check(n, err)
	return n
}

func (f *Forest) check(n node, err error) {
	if err == nil && len(n) == 0 {
		err = ErrCorrupt
	}
	f.Fail(err)
}
