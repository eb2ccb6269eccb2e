package schema

import (
	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

const (
	// maxDumpNames bounds the names that an export remembers, at a few megabytes.
	maxDumpNames = 1 << 16
	// maxDumpFeeds keeps a record of follows or list members short.
	maxDumpFeeds = 1000
)

// Export writes the start of a dump and every table in a snapshot. What a
// sweep has yet to remove is left out, as it is from reads.
func Export(snapshot kv.Reader, now int64, from Fetching, w *dump.Writer) error {
	x := newExporter(snapshot, now, w)
	x.writeStart()
	// Accounts come first because their order is the order of FMUTED and FBLOCKED.
	Accounts.Each(x.Reader, 0, x.writeAccount)
	x.Under(record.Key(spaceIDs), nil, func(rest, d *record.Decoder) bool {
		id := rest.Raw()
		return decodeIDUse(d).Status != IDDeleted || x.write(dump.Record{Type: dump.TypeDeleted, ID: id})
	})
	x.writePosts(func(yield func(*Post) bool) { Posts.each(x.Reader, 0, true, yield) }, from)
	Accounts.Each(x.Reader, 0, x.writeTables)
	return x.Err
}

type exporter struct {
	*Reader
	out   *dump.Writer
	names map[uint32]dump.Text
	leads map[uint64]bool // what leadsToReply found of the dead posts that are yet to be written
	// screen, if set, may change a record, and reports whether to write it.
	screen func(*dump.Record) bool
}

func newExporter(snapshot kv.Reader, now int64, w *dump.Writer) *exporter {
	x := &exporter{Reader: NewReader(snapshot), out: w, names: map[uint32]dump.Text{}, leads: map[uint64]bool{}}
	x.Now = now
	return x
}

func (x *exporter) writeStart() {
	x.write(dump.Record{Type: dump.TypeStart, Version: dump.Version, Time: x.Now, Sequence: int64(x.State.Seq)})
}

func (x *exporter) writeAccount(a *Account) bool {
	return !a.InUse(x.State) || x.write(dump.Record{Type: dump.TypeAccount, User: a.Name, Private: x.State.Private().Has(a.ID), Suspended: x.State.Suspended().Has(a.ID)})
}

func (x *exporter) writeTables(a *Account) bool {
	for _, t := range tables {
		if t.dump != nil {
			t.dump(x, a)
		}
	}
	return true
}

// write reports whether to go on.
func (x *exporter) write(r dump.Record) bool {
	if x.Err == nil && (x.screen == nil || x.screen(&r)) {
		x.Fail(x.out.Write(&r))
	}
	return x.Err == nil
}

func (x *exporter) name(id uint32) dump.Text {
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

// writeSet writes the members that pass a test, in copies of r.
func (x *exporter) writeSet(r dump.Record, members set, passes func(Member) bool) {
	members.each(x.Reader, 0, func(m Member) bool {
		if passes(m) {
			if r.Feeds = append(r.Feeds, x.name(m.ID)); r.Type == dump.TypeFollows {
				r.Order = append(r.Order, int64(m.Seq))
			}
		}
		if len(r.Feeds) == maxDumpFeeds {
			x.write(r)
			r.Feeds, r.Order = r.Feeds[:0], r.Order[:0]
		}
		return true
	})
	if len(r.Feeds) > 0 {
		x.write(r)
	}
}

func userName(r *dump.Record) []dump.Text     { return []dump.Text{r.User} }
func userAndOther(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.Other} }

// Restorer returns the names that a dump record must have and what adds it, or nil if no table has its type.
func Restorer(r *dump.Record) (names []dump.Text, apply func(*Tx, *dump.Record) error) {
	if found, known := restorers[r.Type]; known {
		return found.names(r), found.apply
	}
	return nil, nil
}
