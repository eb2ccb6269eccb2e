package write

import (
	"bytes"
	"cmp"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
	"feedline/engine/refusal"
)

// Publish adds a post. Its result is the id.
type Publish struct {
	outcome `op:"101"`
	Author  []byte   `cbor:"1,keyasint,omitzero"`
	Body    []byte   `cbor:"2,keyasint,omitzero"`
	ID      []byte   `cbor:"3,keyasint,omitzero"`
	ReplyTo []byte   `cbor:"4,keyasint,omitzero"`
	At      int64    `cbor:"5,keyasint,omitzero"`
	To      [][]byte `cbor:"6,keyasint,omitzero"`
	Only    bool     `cbor:"7,keyasint,omitzero"`
	Tagging Tagging  `cbor:"8,keyasint,omitzero"`
	Quote   []byte   `cbor:"9,keyasint,omitzero"`
	ForMs   int64    `cbor:"10,keyasint,omitzero"` // 0 is for good
	Notify  bool     `cbor:"11,keyasint,omitzero"`
}

func (op *Publish) decide(tx *schema.Tx) error {
	author, err := adding(tx, op.Author)
	if err = cmp.Or(err, checkTime(tx, op.At)); err != nil {
		return err
	}
	earlier, use, err := schema.Posts.Using(&tx.Reader, op.ID)
	if err != nil {
		return err
	} else if earlier != nil {
		op.result.ID = op.ID
		return op.checkRepeats(tx, earlier)
	}
	var p schema.Post
	if err := op.link(tx, &author, &p); err != nil {
		return err
	}
	op.fill(tx, &p)
	op.result.ID = posting.Add(tx, &p, use, posting.Adding{At: op.At, ForMs: op.ForMs, Notify: op.Notify}).ID
	return nil
}

// link joins the post to those that it replies to and quotes.
func (op *Publish) link(tx *schema.Tx, author *actor, p *schema.Post) error {
	if len(op.ReplyTo) > 0 {
		parent, err := author.original(tx, op.ReplyTo)
		if err != nil {
			return err
		} else if !author.MayReply(&tx.Reader, parent) {
			return refusal.Errorf("FORBIDDEN post %q was published with REPLIES %s", parent.ID, schema.ReplyPolicies[parent.Replies])
		}
		if p.ReplyTo(parent, author.ID); !tx.Released {
			p.Inherit(&tx.Reader, parent)
		}
	}
	if len(op.Quote) == 0 {
		return nil
	}
	quoted, err := schema.Posts.Original(&tx.Reader, op.Quote)
	if err != nil {
		return err
	}
	p.Quote, p.QuoteID = quoted.Seq, quoted.ID
	return author.checkShare(tx, quoted, op.Quote)
}

// fill gives a post all but its links.
func (op *Publish) fill(tx *schema.Tx, p *schema.Post) {
	p.ID, p.AuthorName, p.Body, p.Detail = op.ID, op.Author, op.Body, op.ReplyTo
	op.Tagging.tag(tx, p, op.To, op.Only)
}

// checkRepeats accepts a retry of the publish that made p.
func (op *Publish) checkRepeats(tx *schema.Tx, p *schema.Post) error {
	quote := op.Quote
	if len(quote) > 0 {
		if quoted, missing := schema.Posts.Original(&tx.Reader, quote); missing == nil {
			quote = quoted.ID
		}
	}
	if p.Is(schema.IsRepost) || !bytes.Equal(p.AuthorName, op.Author) || !bytes.Equal(p.Detail, op.ReplyTo) || !bytes.Equal(p.QuoteID, quote) ||
		!p.Is(schema.Retagged) && !op.Tagging.repeats(tx, p, op.To, op.Only) || p.Edited == 0 && !schema.Posts.HasBody(&tx.Reader, p, op.Body) {
		return errExists(op.ID)
	}
	return nil
}

// Repost adds a user's repost of a post. Its result is the repost's id.
type Repost struct {
	outcome `op:"102"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Post    []byte `cbor:"2,keyasint,omitzero"`
	ID      []byte `cbor:"3,keyasint,omitzero"`
	At      int64  `cbor:"4,keyasint,omitzero"`
	Notify  bool   `cbor:"5,keyasint,omitzero"`
}

func (op *Repost) decide(tx *schema.Tx) error { return op.add(tx, &schema.Post{}, false) }

// add fills in p and stores it. One that a dump states is not held to who may see what.
func (op *Repost) add(tx *schema.Tx, p *schema.Post, stated bool) error {
	user, err := adding(tx, op.User)
	if err = cmp.Or(err, checkTime(tx, op.At)); err != nil && !stated {
		return err
	}
	original, err := schema.Posts.Original(&tx.Reader, op.Post)
	if err != nil {
		return err
	}
	if earlier := repostBy(tx, op.User, original); earlier != nil {
		if len(op.ID) > 0 && !bytes.Equal(op.ID, earlier.ID) {
			return refusal.Errorf("EXISTS %q has already reposted this post, with ID %q", op.User, earlier.ID)
		}
		op.result.ID = bytes.Clone(earlier.ID) // a retry is safe even if a block has come since
		return nil
	}
	if err := user.checkShare(tx, original, op.Post); err != nil && !stated {
		return err
	}
	earlier, use, err := schema.Posts.Using(&tx.Reader, op.ID)
	if err != nil {
		return err
	} else if earlier != nil {
		return errExists(op.ID)
	}
	p.Flags, p.Target, p.Other, p.Expires = p.Flags|schema.IsRepost, original.Seq, original.Author, original.Expires
	p.ID, p.AuthorName, p.TargetID, p.Detail = op.ID, op.User, original.ID, original.AuthorName
	op.result.ID = posting.Add(tx, p, use, posting.Adding{At: op.At, Notify: op.Notify}).ID
	return nil
}

// Unrepost removes a user's repost of a post. Its result is 1 or 0.
type Unrepost struct {
	outcome `op:"103"`
	User    []byte `cbor:"1,keyasint,omitzero"`
	Post    []byte `cbor:"2,keyasint,omitzero"`
}

func (op *Unrepost) decide(tx *schema.Tx) error {
	if original, missing := schema.Posts.Original(&tx.Reader, op.Post); missing == nil {
		if p := repostBy(tx, op.User, original); p != nil {
			posting.Remove(tx, p)
			op.result.N = 1
		}
	}
	return nil
}

// Edit replaces a post's body. Its result is 1 or 0.
type Edit struct {
	outcome `op:"104"`
	ID      []byte `cbor:"1,keyasint,omitzero"`
	Body    []byte `cbor:"2,keyasint,omitzero"`
	At      int64  `cbor:"3,keyasint,omitzero"`
}

func (op *Edit) decide(tx *schema.Tx) error {
	if err := checkTime(tx, op.At); err != nil {
		return err
	}
	p, _ := schema.Posts.Find(&tx.Reader, op.ID)
	switch {
	case p == nil:
		return nil
	case p.Is(schema.IsRepost):
		return refusal.Errorf("ERR %q is a repost and has no body of its own; edit %q", op.ID, p.TargetID)
	case tx.State.Suspended().Has(p.Author):
		return checkActive(tx, p.Author, p.AuthorName)
	case op.At == 0 || op.At > tx.Now:
		p.Edited = max(p.Edited, tx.Now)
	case op.At < p.Edited:
		return nil
	default:
		p.Edited = op.At
	}
	posting.Edit(tx, p, op.Body)
	op.result.N = 1
	return nil
}

// Delete removes posts. Its result is how many were live.
type Delete struct {
	outcome `op:"105"`
	IDs     [][]byte `cbor:"1,keyasint,omitzero"`
}

func (op *Delete) decide(tx *schema.Tx) error {
	for _, id := range op.IDs {
		if posting.Delete(tx, id) {
			op.result.N++
		}
	}
	return nil
}

func errExists(id []byte) error {
	return refusal.Errorf("EXISTS ID %q belongs to a different post; a retry must repeat the same arguments", id)
}

func checkTime(tx *schema.Tx, at int64) error {
	if at > tx.Now+schema.MaxAheadMs {
		return refusal.Errorf("ERR AT %d is more than 5 minutes ahead of the server's time, %d; give Unix milliseconds", at, tx.Now)
	}
	return nil
}

// repostBy returns a user's live repost of a post, or nil.
func repostBy(tx *schema.Tx, name []byte, original *schema.Post) *schema.Post {
	if user := schema.Accounts.Find(tx, name); user != nil {
		return posting.Reposters.Get(&tx.Reader, user.Incarnation, original.Seq)
	}
	return nil
}
