// Package export writes a snapshot of feeds as a dump: all of it, or one person's own data.
//
// It writes the posts itself, and each table then writes what an account owns.
package export

import (
	"feedline/engine/dump"
	"feedline/engine/feed/schema"
	"feedline/engine/kv"
)

// exportation adds to an exporter what writing posts needs.
type exportation struct {
	*schema.Exporter
	leads map[uint64]bool // what leadsToReply found of the dead posts that are yet to be written
}

func newExportation(snapshot kv.Reader, now int64, w *dump.Writer) *exportation {
	return &exportation{schema.NewExporter(snapshot, now, w), map[uint64]bool{}}
}

// All writes the start of a dump and every table in a snapshot. What a
// sweep has yet to remove is left out, as it is from reads.
func All(snapshot kv.Reader, now int64, from Fetching, w *dump.Writer) error {
	x := newExportation(snapshot, now, w)
	x.writeStart()
	// Accounts come first because their order is the order of FMUTED and FBLOCKED.
	schema.Accounts.Each(x.Reader, 0, x.writeAccount)
	schema.IDs.EachDeleted(x.Reader, func(id []byte) bool { return x.Write(dump.Record{Type: dump.TypeDeleted, ID: id}) })
	x.writePosts(func(yield func(*schema.Post) bool) { schema.Posts.Each(x.Reader, 0, true, yield) }, from)
	schema.Accounts.Each(x.Reader, 0, x.WriteTables)
	return x.Err
}

func (x *exportation) writeStart() {
	x.Write(dump.Record{Type: dump.TypeStart, Version: dump.Version, Time: x.Now, Sequence: int64(x.State.Seq)})
}

func (x *exportation) writeAccount(a *schema.Account) bool {
	return !a.InUse(x.State) || x.Write(dump.Record{Type: dump.TypeAccount, User: a.Name, Private: x.State.Private().Has(a.ID), Suspended: x.State.Suspended().Has(a.ID)})
}
