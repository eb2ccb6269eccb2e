package graph

import (
	"slices"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
)

// Sight is whose eyes the may-see rule uses. Every read, event and write that names a post goes by this one rule.
// The zero value is the public.
type Sight struct {
	ID uint32
	// Following and Blocked, if set, spare look-ups.
	Following, Blocked *idset.Set
}

// Follows reports whether the viewer follows a feed.
func (v *Sight) Follows(r *schema.Reader, feed uint32) bool {
	if v.Following != nil {
		return v.Following.Has(feed)
	}
	return v.ID != 0 && Follows.Has(r, new(schema.Accounts.Get(r, v.ID)), feed)
}

// Blocks reports whether there is a block, either way, between the viewer and an account.
func (v *Sight) Blocks(r *schema.Reader, other uint32) bool {
	if v.Blocked != nil {
		return v.Blocked.Has(other)
	}
	a := schema.Accounts.Get(r, v.ID)
	return a.Blocks+a.Blockers > 0 && Blocks.Between(r, &a, new(schema.Accounts.Get(r, other)))
}

// MaySee is the rule for one live post. A repost also needs it to hold for the original.
func (v *Sight) MaySee(r *schema.Reader, it *schema.Item, t *schema.Tags) bool {
	return !r.State.Removed(it) && !v.Blocks(r, it.Author) && v.InAudience(r, it, t)
}

// InAudience reports whether the viewer wrote a post, or is in its audience as things stand.
// For an item that is not restricted it needs no tags, and reads nothing if Following is set.
func (v *Sight) InAudience(r *schema.Reader, it *schema.Item, t *schema.Tags) bool {
	switch {
	case it.Author == v.ID:
		return true
	case !it.Is(schema.Restricted):
		return !r.State.Private().Has(it.Author) || v.Follows(r, it.Author)
	case it.Is(schema.Inherits):
		return v.inInheritedAudience(r, it, t)
	case v.ID == 0:
		return false
	case it.Is(schema.IsOnly):
		return slices.ContainsFunc(t.To, func(feed uint32) bool { return v.Follows(r, feed) && t.Grants(r, it.Seq, feed) })
	case it.Is(schema.ForList):
		return Lists.has(r, schema.Accounts.Get(r, it.Author).Incarnation, t.ListKey, v.ID)
	}
	return it.Is(schema.ForFollowers) && v.Follows(r, it.Author) || t.Mentioned(r, it.Seq, v.ID)
}

func (v *Sight) inInheritedAudience(r *schema.Reader, it *schema.Item, t *schema.Tags) bool {
	setter := schema.Posts.Remembered(r, t.Setter)
	switch {
	case setter == nil || !setter.AuthorLasts(r):
		return false
	case setter.Is(schema.Inherits): // only a hand-made dump can say so
		return false
	case setter.Author == v.ID, slices.Contains(t.Between, v.ID) && schema.Marks.ErasedAt(r, v.ID) < it.Seq:
		return true
	case !setter.Is(schema.Restricted):
		return v.InAudience(r, &schema.Item{Author: it.Author}, nil)
	}
	return v.InAudience(r, &setter.Item, &setter.Tags)
}

// MayReply reports whether a post's policy lets the viewer reply.
func (v *Sight) MayReply(r *schema.Reader, p *schema.Post) bool {
	return p.Replies == schema.RepliesEveryone || v.ID == p.Author ||
		p.Replies != schema.RepliesNobody && p.Mentioned(r, p.Seq, v.ID) || p.Replies == schema.RepliesFollowers && v.Follows(r, p.Author)
}
