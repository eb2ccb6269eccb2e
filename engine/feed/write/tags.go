package write

import (
	"bytes"
	"slices"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/schema/posting"
	"feedline/engine/refusal"
)

// Tagging is whom a post names and who may see it. Audience and Replies are the commands' words, or empty if not given.
type Tagging struct {
	Mentions [][]byte `cbor:"1,keyasint,omitzero"`
	Labels   [][]byte `cbor:"2,keyasint,omitzero"`
	Audience string   `cbor:"3,keyasint,omitzero"`
	List     []byte   `cbor:"4,keyasint,omitzero"`
	Replies  string   `cbor:"5,keyasint,omitzero"`
}

func (t *Tagging) labels() [][]byte {
	return slices.CompactFunc(slices.SortedFunc(slices.Values(t.Labels), bytes.Compare), bytes.Equal)
}

func (t *Tagging) policy() schema.ReplyPolicy {
	return schema.ReplyPolicy(max(0, slices.Index(schema.ReplyPolicies[:], t.Replies)))
}

// tag gives a post the three sets, and whatever else was given.
func (t *Tagging) tag(tx *schema.Tx, p *schema.Post, to [][]byte, only bool) {
	if p.To, p.Mentions, p.Labels = nil, nil, nil; len(to)+len(t.Mentions)+len(t.Labels) > 0 {
		p.To, p.Mentions, p.Labels = schema.Accounts.EnsureAll(tx, to), schema.Accounts.EnsureAll(tx, t.Mentions), t.labels()
	}
	if t.Replies != "" {
		p.Replies = t.policy()
	}
	if !only && t.Audience == "" {
		return
	}
	p.Flags, p.Setter, p.Between, p.List, p.ListKey = p.Flags&^(schema.Restricted|schema.MayInherit)|t.audience(only), 0, nil, nil, nil
	if p.Is(schema.ForList) {
		p.List, p.ListKey = t.List, graph.ListKey(t.List)
	}
}

func (t *Tagging) audience(only bool) schema.Flags {
	if only {
		return schema.IsOnly
	}
	return schema.Audiences[t.Audience]
}

// repeats reports whether a post has these tags.
func (t *Tagging) repeats(tx *schema.Tx, p *schema.Post, to [][]byte, only bool) bool {
	names := func(ids []uint32, names [][]byte) bool {
		found, unknown := schema.Accounts.FindAll(tx, names)
		return !unknown && slices.Equal(ids, found)
	}
	return names(p.To, to) && names(p.Mentions, t.Mentions) && slices.EqualFunc(p.Labels, t.labels(), bytes.Equal) && p.Replies == t.policy() && t.hasAudience(p, only)
}

func (t *Tagging) hasAudience(p *schema.Post, only bool) bool {
	return p.Flags&schema.Restricted == t.audience(only) && bytes.Equal(p.List, t.List) || !only && t.Audience == "" && p.Is(schema.Inherits)
}

// Retag replaces a post's TO feeds, mentions and labels and, if they are given, its audience and reply policy. Its result is 1 or 0.
type Retag struct {
	outcome `op:"124"`
	ID      []byte   `cbor:"1,keyasint,omitzero"`
	To      [][]byte `cbor:"2,keyasint,omitzero"`
	Only    bool     `cbor:"3,keyasint,omitzero"`
	Tagging Tagging  `cbor:"4,keyasint,omitzero"`
}

func (op *Retag) decide(tx *schema.Tx) error {
	old, _ := schema.Posts.Find(&tx.Reader, op.ID)
	switch {
	case old == nil:
		return nil
	case old.Is(schema.IsRepost):
		return refusal.Errorf("ERR %q is a repost and has no tags of its own; retag %q", op.ID, old.TargetID)
	case old.Is(schema.IsOnly) && len(op.To) == 0 && op.Tagging.Audience == "":
		return refusal.Errorf("ERR post %q was published with ONLY, so it needs a TO feed or another AUDIENCE", op.ID)
	}
	if err := checkActive(tx, old.Author, old.AuthorName); err != nil {
		return err
	}
	p := new(*old)
	op.Tagging.tag(tx, p, op.To, op.Only)
	posting.Retag(tx, old, p)
	return op.changed(true, nil)
}

// Pin pins a post to a feed that holds it, or unpins it. Its result is 1 or 0.
type Pin struct {
	outcome `op:"125"`
	Feed    []byte `cbor:"1,keyasint,omitzero"`
	ID      []byte `cbor:"2,keyasint,omitzero"`
	On      bool   `cbor:"3,keyasint,omitzero"`
}

func (op *Pin) decide(tx *schema.Tx) error {
	feed, err := adding(tx, op.Feed)
	p, _ := schema.Posts.Find(&tx.Reader, op.ID)
	switch {
	case !op.On:
		return op.changed(p != nil && feed.account != nil && posting.Pins.Remove(tx, feed.account, p.Seq), nil)
	case err != nil:
		return err
	case p == nil || !schema.InFeed(&p.Item, p.To, feed.ID):
		return refusal.Errorf("NOPOST the feed %q has no post %q", op.Feed, op.ID)
	}
	return op.changed(posting.Pins.Add(tx, feed.account, p))
}
