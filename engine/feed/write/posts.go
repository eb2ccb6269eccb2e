package write

import (
	"bytes"
	"slices"

	"feedline/engine/feed/schema"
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
}

func (op *Publish) decide(tx *schema.Tx) error {
	if err := checkTime(tx, op.At); err != nil {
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
	if len(op.ReplyTo) > 0 {
		parent, err := engageable(tx, op.Author, op.ReplyTo)
		if err != nil {
			return err
		}
		p.Flags, p.Target, p.Other, p.TargetID = schema.IsReply, parent.Seq, parent.Author, parent.ID
	}
	op.result.ID = op.add(tx, p, use).ID
	return nil
}

// add stores the post, of which p has only what links it to a parent.
func (op *Publish) add(tx *schema.Tx, p schema.Post, use schema.IDUse) *schema.Post {
	p.ID, p.AuthorName, p.Body, p.Detail = op.ID, op.Author, op.Body, op.ReplyTo
	if len(op.To) > 0 {
		p.Flags, p.To = p.Flags|schema.HasTo, schema.Accounts.EnsureAll(tx, op.To)
	}
	if op.Only {
		p.Flags |= schema.IsOnly
	}
	return schema.Posts.Add(tx, p, use, op.At)
}

// checkRepeats accepts a retry of the publish that made p.
func (op *Publish) checkRepeats(tx *schema.Tx, p *schema.Post) error {
	to, unknown := schema.Accounts.FindAll(tx, op.To)
	if p.Is(schema.IsRepost) || !bytes.Equal(p.AuthorName, op.Author) || !bytes.Equal(p.Detail, op.ReplyTo) ||
		p.Is(schema.IsOnly) != op.Only || unknown || !slices.Equal(p.To, to) ||
		p.Edited == 0 && !schema.Posts.HasBody(&tx.Reader, p, op.Body) {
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
}

func (op *Repost) decide(tx *schema.Tx) error {
	if err := checkTime(tx, op.At); err != nil {
		return err
	}
	original, err := schema.Posts.Original(&tx.Reader, op.Post)
	if err != nil {
		return err
	}
	if original.Is(schema.IsOnly) {
		return refusal.Errorf("ERR post %q was published with ONLY and cannot be reposted", original.ID)
	}
	if earlier := repostBy(tx, op.User, original); earlier != nil {
		if len(op.ID) > 0 && !bytes.Equal(op.ID, earlier.ID) {
			return refusal.Errorf("EXISTS %q has already reposted this post, with ID %q", op.User, earlier.ID)
		}
		op.result.ID = bytes.Clone(earlier.ID) // a retry is safe even if a block has come since
		return nil
	}
	if err := checkEngagement(tx, op.User, original); err != nil {
		return err
	}
	earlier, use, err := schema.Posts.Using(&tx.Reader, op.ID)
	if err != nil {
		return err
	} else if earlier != nil {
		return errExists(op.ID)
	}
	op.result.ID = schema.Posts.Add(tx, schema.Post{
		Item: schema.Item{Flags: schema.IsRepost, Target: original.Seq, Other: original.Author},
		ID:   op.ID, AuthorName: op.User, TargetID: original.ID, Detail: original.AuthorName,
	}, use, op.At).ID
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
			schema.Posts.Remove(tx, p)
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
	case op.At == 0 || op.At > tx.Now:
		p.Edited = max(p.Edited, tx.Now)
	case op.At < p.Edited:
		return nil
	default:
		p.Edited = op.At
	}
	schema.Posts.Edit(tx, p, op.Body)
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
		if schema.IDs.Delete(tx, id) {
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

// engageable returns the original of the post that a user is about to reply or react to.
func engageable(tx *schema.Tx, user, id []byte) (*schema.Post, error) {
	p, err := schema.Posts.Original(&tx.Reader, id)
	if err != nil {
		return nil, err
	}
	return p, checkEngagement(tx, user, p)
}

func checkEngagement(tx *schema.Tx, name []byte, p *schema.Post) error {
	if user := schema.Accounts.Find(tx, name); user != nil {
		return schema.Blocks.Check(tx, user, p.Author)
	}
	return nil
}

// repostBy returns a user's live repost of a post, or nil.
func repostBy(tx *schema.Tx, name []byte, original *schema.Post) *schema.Post {
	if user := schema.Accounts.Find(tx, name); user != nil {
		return schema.Reposters.Get(&tx.Reader, user.Incarnation, original.Seq)
	}
	return nil
}
