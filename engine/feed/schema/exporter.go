package schema

import (
	"feedline/engine/dump"
	"feedline/engine/kv"
)

// maxDumpNames bounds the names that an export remembers, at a few megabytes.
const maxDumpNames = 1 << 16

// MaxDumpItems keeps a record that lists names or ids short.
const MaxDumpItems = 1000

// Exporter writes the records of a dump.
type Exporter struct {
	*Reader
	out   *dump.Writer
	names map[uint32]dump.Text
	// Screen, if set, may change a record, and reports whether to write it.
	Screen func(*dump.Record) bool
}

// NewExporter reads a snapshot as of a time.
func NewExporter(snapshot kv.Reader, now int64, w *dump.Writer) *Exporter {
	x := &Exporter{Reader: NewReader(snapshot), out: w, names: map[uint32]dump.Text{}}
	x.Now = now
	return x
}

// WriteTables writes all that an account owns.
func (x *Exporter) WriteTables(a *Account) bool {
	for _, t := range tables {
		if t.Dump != nil {
			t.Dump(x, a)
		}
	}
	return true
}

// Write reports whether to go on.
func (x *Exporter) Write(r dump.Record) bool {
	if x.Err == nil && (x.Screen == nil || x.Screen(&r)) {
		x.Fail(x.out.Write(&r))
	}
	return x.Err == nil
}

// Name returns that of an account.
func (x *Exporter) Name(id uint32) dump.Text {
	name, known := x.names[id]
	if !known {
		if len(x.names) == maxDumpNames {
			clear(x.names)
		}
		name = Accounts.Get(x.Reader, id).Name
		x.names[id] = name
	}
	return name
}

// These are the usual Names of a Restorer.

func UserName(r *dump.Record) []dump.Text     { return []dump.Text{r.User} }
func UserAndOther(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.Other} }

// RestorerOf returns the names that a dump record must have and what adds it, or nil if no table has its type.
func RestorerOf(r *dump.Record) (names []dump.Text, apply func(*Tx, *dump.Record) error) {
	if found, known := restorers[r.Type]; known {
		return found.Names(r), found.Apply
	}
	return nil, nil
}
