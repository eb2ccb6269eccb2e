package feed

import (
	"bytes"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/refusal"
)

// maxRestoredSequence is what a stored log may hold, and must replay. dump.Parse holds new records to less.
const maxRestoredSequence = 1 << 62

// Restore adds one record of a dump. A fact that is there already is left as
// it is, so repeating one changes nothing. Unlike the commands, it accepts what
// was allowed when it happened, such as a reply to a post since deleted,
// and a reply whose parent is absent.
type Restore struct {
	outcome
	Record dump.Record
}

func (op *Restore) decide(tx *Tx) error {
	r := &op.Record
	if err := checkRecord(r); err != nil {
		return err
	}
	switch r.Type {
	case dump.TypeStart:
		tx.state.seq = max(tx.state.seq, uint64(r.Sequence))
		return nil
	case dump.TypeAccount:
		tx.ensure(r.User)
		return nil
	case dump.TypeDeleted:
		return tx.restoreDeleted(r.ID, r.Author)
	case dump.TypeFollows:
		return (&Follow{User: r.User, Feeds: plainNames(r.Feeds)}).decide(tx)
	case dump.TypeList:
		return (&EditList{User: r.User, List: r.List, Feeds: plainNames(r.Feeds), Add: true}).decide(tx)
	case dump.TypeBlock:
		return (&Block{User: r.User, Other: r.Other}).decide(tx)
	case dump.TypeMute:
		return tx.restoreMute(r)
	case dump.TypeReaction:
		return tx.restoreReaction(r)
	}
	if r.Time > tx.now+MaxAheadMs {
		return refusal.Errorf("ERR the time %d is more than 5 minutes ahead of the server's, %d", r.Time, tx.now)
	}
	switch r.Type {
	case dump.TypePost:
		return tx.restorePost(r)
	case dump.TypeNotification:
		tx.restoreNotification(r)
	case dump.TypeSeen:
		tx.restoreSeen(r)
	}
	return nil
}

// requiredNames returns the names that a record must have, or false if feeds have no such type.
func requiredNames(r *dump.Record) (_ []dump.Text, known bool) {
	switch r.Type {
	case dump.TypeStart:
		return nil, true
	case dump.TypeAccount, dump.TypeFollows, dump.TypeSeen:
		return []dump.Text{r.User}, true
	case dump.TypeDeleted:
		return []dump.Text{r.ID}, true
	case dump.TypeList:
		return []dump.Text{r.User, r.List}, true
	case dump.TypeMute, dump.TypeBlock:
		return []dump.Text{r.User, r.Other}, true
	case dump.TypeReaction:
		return []dump.Text{r.User, r.ID, r.Kind}, true
	case dump.TypeNotification:
		return []dump.Text{r.User, r.Actor, r.Verb, r.Object}, true
	case dump.TypePost:
		if len(r.ReplyToAuthor) > 0 {
			return []dump.Text{r.ID, r.Author, r.ReplyTo, r.ReplyToAuthor}, true
		}
		return []dump.Text{r.ID, r.Author}, true
	}
	return nil, false
}

// checkRecord holds a record to the limits that the commands' arguments are held to.
func checkRecord(r *dump.Record) error {
	required, known := requiredNames(r)
	badName := func(name dump.Text) bool { return len(name) == 0 || len(name) > MaxNameBytes }
	switch {
	case !known:
		return refusal.Errorf("ERR the record type %.40q is not one of feeds", r.Type)
	case r.Type == dump.TypeStart && r.Version != dump.Version:
		return refusal.Errorf("ERR dump version %d is unknown; this release reads version %d", r.Version, dump.Version)
	case slices.ContainsFunc(slices.Concat(required, r.Feeds, r.To), badName) || max(len(r.Via), len(r.ReplyTo)) > MaxNameBytes:
		return refusal.Errorf("ERR the %s record lacks a name or an id, or has one of more than %d bytes", r.Type, MaxNameBytes)
	case len(r.Body) > MaxBodyBytes || len(r.To) > MaxTo || len(r.Feeds) > MaxSetSize:
		return refusal.Errorf("ERR a record has at most %d bytes of body, %d feeds in to and %d in feeds", MaxBodyBytes, MaxTo, MaxSetSize)
	case min(r.Time, r.Edited, r.Expires, r.Sequence) < 0 || r.Score < 0 || r.Sequence > maxRestoredSequence:
		return refusal.Errorf("ERR the %s record has a number out of range", r.Type)
	case r.Time < MinTimeMs && (r.Type == dump.TypePost || r.Type == dump.TypeNotification):
		return refusal.Errorf("ERR the time %d is too early; give Unix milliseconds", r.Time)
	case r.Only && len(r.To) == 0:
		return refusal.Error("ERR a post with only needs to")
	}
	return nil
}

func plainNames(names []dump.Text) [][]byte {
	plain := make([][]byte, len(names))
	for i, name := range names {
		plain[i] = name
	}
	return plain
}

// restoreDeleted removes a live post only if the record names its author, since the id may mean another post here.
func (tx *Tx) restoreDeleted(id, author []byte) error {
	if p, _ := tx.lookUp(id); p != nil && !bytes.Equal(p.authorName, author) {
		return refusal.Errorf("EXISTS ID %q is deleted in the file, but is a live post here", id)
	}
	return (&Delete{IDs: [][]byte{id}}).decide(tx)
}

func (tx *Tx) restorePost(r *dump.Record) error {
	earlier, absent, err := tx.postUsing(r.ID)
	if err != nil {
		return err
	} else if earlier != nil {
		if len(r.ReplyTo) > 0 && r.Edited == 0 {
			retry := Publish{Author: r.Author, Body: r.Body, ID: r.ID, ReplyTo: replyArgument(r), To: plainNames(r.To), Only: r.Only}
			return retry.checkRepeats(tx, earlier)
		}
		if earlier.time != r.Time || !bytes.Equal(earlier.authorName, r.Author) ||
			earlier.edited == 0 && r.Edited == 0 && !bytes.Equal(earlier.body, r.Body) {
			return errExists(r.ID)
		}
		return nil
	}
	tx.now = max(tx.now, r.Time) // a clock that is a little behind must not move the post
	if len(r.RepostOf) > 0 {
		return (&Repost{User: r.Author, Post: r.RepostOf, ID: r.ID, At: r.Time}).decide(tx)
	}
	p := &post{id: r.ID, body: r.Body, edited: r.Edited}
	orphan := false
	if len(r.ReplyTo) > 0 {
		if orphan, err = tx.restoreParent(p, r); err != nil {
			return err
		}
	}
	if len(r.To) > 0 {
		p.flags, p.to = p.flags|hasTo, tx.ensureAll(plainNames(r.To))
	}
	if r.Only {
		p.flags |= isOnly
	}
	tx.addPost(p, r.Author, r.Time)
	if orphan {
		*tx.counts(p.target) = counts{}
	}
	if r.Score > 0 {
		tx.counts(p.seq).prediction = r.Score
	}
	tx.adopt(absent)
	return nil
}

func (tx *Tx) restoreMute(r *dump.Record) error {
	op := Mute{User: r.User, Other: r.Other, RepostsOnly: r.RepostsOnly}
	if r.Expires != 0 {
		if op.ForMs = r.Expires - tx.now; op.ForMs <= 0 {
			return nil
		}
	}
	return op.decide(tx)
}

func (tx *Tx) restoreReaction(r *dump.Record) error {
	if _, _, err := tx.postUsing(r.ID); err != nil {
		return err
	}
	p, err := tx.original(r.ID)
	if err != nil {
		return err
	}
	if err := checkKind(r.Kind); err != nil {
		return err
	}
	return (&React{User: r.User, Kind: r.Kind}).give(tx, p)
}

// restoreNotification relies on a user's records coming oldest first, so that both marks only move up.
func (tx *Tx) restoreNotification(r *dump.Record) {
	user := tx.ensure(r.User)
	if !tx.notify(user, tx.ensure(r.Actor).life, r.Verb, r.Object, r.Time) {
		return
	}
	if r.Seen {
		tx.raiseNotificationsSeen(user, tx.next())
	}
	if r.Read {
		_ = (&MarkRead{User: r.User, Verb: r.Verb, Object: r.Object}).decide(tx) // it refuses nothing
	}
}

// restoreSeen finds the mark among the restored posts, whose numbers are new but in the old order.
func (tx *Tx) restoreSeen(r *dump.Record) {
	numberOf := func(id []byte) uint64 {
		if use, _ := tx.idUse(id); use.seq != 0 {
			return use.seq
		}
		return tx.state.seq
	}
	user := tx.ensure(r.User)
	if user.seenArrival != 0 && user.seen.time >= r.Time {
		return
	}
	tx.state.clock = max(tx.state.clock, r.Time) // a mark above the head would hide posts that are yet to come
	a := user.edit()
	a.seen, a.seenArrival = position{r.Time, numberOf(r.Above)}, numberOf(r.Late)-1
	if len(r.Late) > 0 { // it may have been late only by the old server's clock
		tx.state.lastBackdated = max(tx.state.lastBackdated, a.seenArrival+1)
	}
}
