package write

import (
	"bytes"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
	"feedline/engine/refusal"
)

// maxRestoredSequence is what a stored log may hold, and must replay. dump.Parse holds new records to less.
const maxRestoredSequence = 1 << 62

// Restore adds one record of a dump. One that is there already is left as
// it is, so repeating one changes nothing. Unlike the commands, it accepts what
// was allowed when it happened, such as a reply to a post since deleted,
// and a reply whose parent is absent.
type Restore struct {
	outcome `op:"123"`
	Record  dump.Record `cbor:"1,keyasint,omitzero"`
}

func (op *Restore) decide(tx *schema.Tx) error {
	r := &op.Record
	names, apply := schema.RestorerOf(r)
	switch r.Type {
	case dump.TypeStart:
		apply = restoreStart
	case dump.TypeDeleted:
		names, apply = []dump.Text{r.ID}, restoreDeleted
	case dump.TypePost:
		if names, apply = []dump.Text{r.ID, r.Author}, restorePost; len(r.ReplyToAuthor) > 0 {
			names = append(names, r.ReplyTo, r.ReplyToAuthor)
		}
	}
	if apply == nil {
		return refusal.Errorf("ERR the record type %.40q is not one of feeds", r.Type)
	}
	if err := checkRecord(r, names, tx.Now); err != nil {
		return err
	}
	return apply(tx, r)
}

// checkRecord holds a record to the limits that the commands' arguments are held to.
func checkRecord(r *dump.Record, required []dump.Text, now int64) error {
	badName := func(name dump.Text) bool { return len(name) == 0 || len(name) > schema.MaxNameBytes }
	dated := r.Type == dump.TypePost || r.Type == dump.TypeNotification
	switch {
	case r.Type == dump.TypeStart && (r.Version < 1 || r.Version > dump.Version):
		return refusal.Errorf("ERR dump version %d is unknown; this release reads versions 1 to %d", r.Version, dump.Version)
	case slices.ContainsFunc(slices.Concat(required, r.Feeds, r.To, r.Mentions, r.Labels, r.Between, r.Lapsed, r.IDs), badName) ||
		max(len(r.Via), len(r.ReplyTo), len(r.QuoteOf), len(r.List), len(r.Root), len(r.Addressee), len(r.AudienceOf)) > schema.MaxNameBytes:
		return refusal.Errorf("ERR the %s record lacks a name or an id, or has one of more than %d bytes", r.Type, schema.MaxNameBytes)
	case len(r.Body) > schema.MaxBodyBytes || len(r.To) > schema.MaxTo || len(r.Feeds) > schema.MaxSetSize:
		return refusal.Errorf("ERR a record has at most %d bytes of body, %d feeds in to and %d in feeds",
			schema.MaxBodyBytes, schema.MaxTo, schema.MaxSetSize)
	case min(r.Time, r.Edited, r.Expires, r.Sequence) < 0 || r.Score < 0 || r.Sequence > maxRestoredSequence:
		return refusal.Errorf("ERR the %s record has a number out of range", r.Type)
	case dated && r.Time < schema.MinTimeMs:
		return refusal.Errorf("ERR the time %d is too early; give Unix milliseconds", r.Time)
	case r.Only && len(r.To) == 0:
		return refusal.Error("ERR a post with only needs to")
	case (dated || r.Type == dump.TypeSeen) && r.Time > now+schema.MaxAheadMs:
		return refusal.Errorf("ERR the time %d is more than 5 minutes ahead of the server's, %d", r.Time, now)
	}
	return nil
}

func restoreStart(tx *schema.Tx, r *dump.Record) error {
	tx.State.Seq = max(tx.State.Seq, uint64(r.Sequence))
	return nil
}

// restoreDeleted removes a live post only if the record names its author, since the id may mean another post here.
func restoreDeleted(tx *schema.Tx, r *dump.Record) error {
	if p, _ := schema.Posts.Find(&tx.Reader, r.ID); p != nil && !bytes.Equal(p.AuthorName, r.Author) {
		return refusal.Errorf("EXISTS ID %q is deleted in the file, but is a live post here", r.ID)
	}
	posting.Delete(tx, r.ID)
	return nil
}
