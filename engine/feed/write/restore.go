package write

import (
	"bytes"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

// maxRestoredSequence is what a stored log may hold, and must replay. dump.Parse holds new records to less.
const maxRestoredSequence = 1 << 62

// Restore adds one record of a dump. A fact that is there already is left as
// it is, so repeating one changes nothing. Unlike the commands, it accepts what
// was allowed when it happened, such as a reply to a post since deleted,
// and a reply whose parent is absent.
type Restore struct {
	outcome `op:"123"`
	Record  dump.Record `cbor:"1,keyasint,omitzero"`
}

func (op *Restore) decide(tx *schema.Tx) error {
	r := &op.Record
	names, apply := schema.Restorer(r)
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
	case slices.ContainsFunc(slices.Concat(required, r.Feeds, r.To), badName) || max(len(r.Via), len(r.ReplyTo)) > schema.MaxNameBytes:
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
	schema.IDs.Delete(tx, r.ID)
	return nil
}

func restorePost(tx *schema.Tx, r *dump.Record) error {
	op := Publish{Author: r.Author, Body: r.Body, ID: r.ID, ReplyTo: r.ReplyTo, At: r.Time, To: dump.Plain(r.To), Only: r.Only}
	if len(r.Via) > 0 && len(r.ReplyTo) > 0 {
		op.ReplyTo = r.Via
	}
	earlier, use, err := schema.Posts.Using(&tx.Reader, r.ID)
	switch {
	case err != nil:
		return err
	case earlier == nil:
	case len(r.ReplyTo) > 0 && r.Edited == 0:
		return op.checkRepeats(tx, earlier)
	case earlier.Time != r.Time || !bytes.Equal(earlier.AuthorName, r.Author) ||
		earlier.Edited == 0 && r.Edited == 0 && !schema.Posts.HasBody(&tx.Reader, earlier, r.Body):
		return errExists(r.ID)
	default:
		return nil
	}
	tx.Now = max(tx.Now, r.Time) // a clock that is a little behind must not move the post
	if len(r.RepostOf) > 0 {
		return (&Repost{User: r.Author, Post: r.RepostOf, ID: r.ID, At: r.Time}).decide(tx)
	}
	p, orphan := schema.Post{Edited: r.Edited}, false
	if len(r.ReplyTo) > 0 {
		if orphan, err = restoreParent(tx, &p, r); err != nil {
			return err
		}
	}
	added := op.add(tx, p, use)
	if orphan {
		schema.Counts.Clear(tx, p.Target)
	}
	if r.Score > 0 {
		schema.Counts.Change(tx, added.Seq, func(c *schema.PostCounts) { c.Prediction = r.Score })
	}
	return nil
}

// restoreParent makes p a reply, and reports whether its parent is deleted or absent.
// If nobody knows who wrote the parent, Other is 0, which is nobody's source.
func restoreParent(tx *schema.Tx, p *schema.Post, r *dump.Record) (orphan bool, _ error) {
	p.Flags, p.TargetID = schema.IsReply, r.ReplyTo
	named := len(r.ReplyToAuthor) > 0
	parent, _ := schema.Posts.Original(&tx.Reader, r.ReplyTo)
	switch {
	case bytes.Equal(r.ReplyTo, r.ID):
		return false, refusal.Errorf("NOPOST post %q cannot reply to itself", r.ID)
	case parent != nil && named && (!bytes.Equal(parent.ID, r.ReplyTo) || !bytes.Equal(parent.AuthorName, r.ReplyToAuthor)):
		return false, refusal.Errorf("NOPOST there is no post %q by %q to reply to", r.ReplyTo, r.ReplyToAuthor)
	case parent != nil:
		p.Target, p.Other, p.TargetID = parent.Seq, parent.Author, parent.ID
		return false, nil
	}
	if p.Target = schema.IDs.Reserve(tx, r.ReplyTo); named {
		p.Other = schema.Accounts.Ensure(tx, r.ReplyToAuthor).ID
	}
	return true, nil
}
