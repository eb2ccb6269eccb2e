package write

import (
	"bytes"
	"cmp"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/schema/posting"
	"feedline/engine/refusal"
)

// checkTags holds a post's record to what the commands allow.
func checkTags(r *dump.Record) error {
	audience, known := schema.Audiences[cmp.Or(r.Audience, "public")]
	switch {
	case !known || audience == schema.IsOnly:
		return refusal.Errorf("ERR the audience %.40q is not public, followers, mentioned, list or inherited", r.Audience)
	case r.Only && audience&^schema.Inherits != 0, (audience == schema.ForList) != (len(r.List) > 0):
		return refusal.Error("ERR a post has only or an audience, and has a list just when that is its audience")
	case r.Replies != "" && !slices.Contains(schema.ReplyPolicies[:], r.Replies):
		return refusal.Errorf("ERR replies is everyone, followers, mentioned or nobody, not %.40q", r.Replies)
	case len(r.Mentions) > schema.MaxMentions || len(r.Labels) > schema.MaxLabels:
		return refusal.Errorf("ERR a post has at most %d mentions and %d labels", schema.MaxMentions, schema.MaxLabels)
	case len(r.Order) > 0 && (len(r.Order) != 2 || r.Order[0] < 0 || r.Order[0] >= r.Order[1] || r.Order[1]-r.Order[0] > maxCausedRange):
		return refusal.Error("ERR a post's order is the two numbers between which its notifications lie")
	case bytes.Equal(r.ReplyTo, r.ID), bytes.Equal(r.QuoteOf, r.ID):
		return refusal.Errorf("NOPOST post %q cannot reply to or quote itself", r.ID)
	}
	return nil
}

// maxCausedRange is more sequence numbers than one post's notifications can take.
const maxCausedRange = 1024

func restorePost(tx *schema.Tx, r *dump.Record) error {
	if err := checkTags(r); err != nil {
		return err
	}
	op := Publish{
		Author: r.Author, Body: r.Body, ID: r.ID, ReplyTo: r.ReplyTo, At: r.Time, To: dump.Plain(r.To), Only: r.Only, Quote: r.QuoteOf,
		Tagging: Tagging{Mentions: dump.Plain(r.Mentions), Labels: dump.Plain(r.Labels), Audience: cmp.Or(r.Audience, "public"), List: r.List, Replies: r.Replies},
	}
	if op.Tagging.Audience == "inherited" {
		op.Tagging.Audience = ""
	}
	if len(r.Via) > 0 && len(r.ReplyTo) > 0 {
		op.ReplyTo = r.Via
	}
	earlier, use, err := schema.Posts.Using(&tx.Reader, r.ID)
	switch {
	case r.Deleted && use.Status != schema.IDDeleted:
		return refusal.Errorf("EXISTS ID %q is a placeholder in the file, but is not deleted here", r.ID)
	case r.Deleted:
	case err != nil:
		return err
	case earlier == nil:
	case len(r.ReplyTo) > 0 && r.Edited == 0:
		return op.checkRepeats(tx, earlier)
	case !tx.Released && !earlier.Is(schema.Retagged) && !r.Retagged && !op.Tagging.hasAudience(earlier, r.Only):
		return refusal.Errorf("EXISTS ID %q is stored with another audience; FRETAG changes that", r.ID)
	case earlier.Time != r.Time || !bytes.Equal(earlier.AuthorName, r.Author) ||
		earlier.Edited == 0 && r.Edited == 0 && !schema.Posts.HasBody(&tx.Reader, earlier, r.Body):
		return errExists(r.ID)
	default:
		return nil
	}
	p := &schema.Post{Edited: r.Edited}
	if r.TakenDown {
		p.Flags = schema.TakenDown
	}
	if len(r.Order) > 0 {
		p.Notified = schema.SeqRange{After: uint64(r.Order[0]), Before: uint64(r.Order[1])}
	}
	tx.Now = max(tx.Now, r.Time) // a clock that is a little behind must not move the post
	if len(r.RepostOf) > 0 {
		return (&Repost{User: r.Author, Post: r.RepostOf, ID: r.ID, At: r.Time}).add(tx, p, !tx.Released)
	}
	if err := restoreLinks(tx, p, r); err != nil {
		return err
	}
	op.fill(tx, p)
	if p.Expires, p.Lapsed = r.Expires, schema.Accounts.EnsureAll(tx, dump.Plain(r.Lapsed)); r.Retagged {
		p.Granted = tx.State.Seq
	}
	if r.Deleted {
		p.Time = r.Time
		posting.AddStub(tx, p)
	} else if added := posting.Add(tx, p, use, posting.Adding{At: r.Time}); r.Score > 0 {
		engagement.Counts.Change(tx, added.Seq, func(c *schema.PostCounts) { c.Prediction = r.Score })
	}
	return nil
}

// linked returns the post or stub that a record names, or else one that has only its id and the number reserved for it.
func linked(tx *schema.Tx, id []byte) *schema.Post {
	if p, _ := schema.Posts.Original(&tx.Reader, id); p != nil {
		return p
	}
	seq := schema.IDs.Reserve(tx, id)
	if p := schema.Posts.Remembered(&tx.Reader, seq); p != nil && !tx.Released {
		return p
	}
	return &schema.Post{Item: schema.Item{Position: schema.Position{Seq: seq}}, ID: id}
}

// restoreLinks joins p to what it quotes and replies to, which may be deleted or absent.
// If nobody knows who wrote the parent, Other is 0, which is nobody's source.
func restoreLinks(tx *schema.Tx, p *schema.Post, r *dump.Record) error {
	if len(r.ReplyTo) > 0 {
		parent, named := linked(tx, r.ReplyTo), len(r.ReplyToAuthor) > 0
		if named && len(parent.AuthorName) > 0 && (!bytes.Equal(parent.ID, r.ReplyTo) || !bytes.Equal(parent.AuthorName, r.ReplyToAuthor)) {
			return refusal.Errorf("NOPOST there is no post %q by %q to reply to", r.ReplyTo, r.ReplyToAuthor)
		} else if named {
			parent.Author = schema.Accounts.Ensure(tx, r.ReplyToAuthor).ID
		}
		author := actorOf(tx, r.Author).ID
		if p.ReplyTo(parent, author); len(r.Root) > 0 {
			p.Root = r.Root
		}
		if len(r.Addressee) > 0 {
			p.Flags, p.Other = p.Flags|schema.SelfReply, schema.Accounts.Ensure(tx, r.Addressee).ID
		}
		switch {
		case r.Audience != "inherited":
		case len(r.AudienceOf) > 0:
			p.Flags, p.Setter, p.Between = p.Flags|schema.Inherits, linked(tx, r.AudienceOf).Seq, schema.Accounts.EnsureAll(tx, dump.Plain(r.Between))
		case parent.Is(schema.MayInherit) && !parent.Is(schema.Restricted) || schema.IDs.Get(&tx.Reader, parent.ID).Status == schema.IDAbsent:
			p.Flags |= schema.MayInherit
		default:
			p.Inherit(&tx.Reader, parent)
		}
	}
	if len(r.QuoteOf) > 0 {
		quoted := linked(tx, r.QuoteOf)
		p.Quote, p.QuoteID = quoted.Seq, quoted.ID
	}
	return nil
}
