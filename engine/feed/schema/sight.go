package schema

import (
	"slices"

	"feedline/engine/feed/idset"
)

// Sight is whose eyes the may-see rule uses. Every read, event and write that names a post goes by this one rule.
// The zero value is the public.
type Sight struct {
	ID uint32
	// Following and Blocked, if set, spare look-ups.
	Following, Blocked *idset.Set
}

// Follows reports whether the viewer follows a feed.
func (v *Sight) Follows(r *Reader, feed uint32) bool {
	if v.Following != nil {
		return v.Following.Has(feed)
	}
	return v.ID != 0 && Follows.Has(r, new(Accounts.Get(r, v.ID)), feed)
}

// Blocks reports whether there is a block, either way, between the viewer and an account.
func (v *Sight) Blocks(r *Reader, other uint32) bool {
	if v.Blocked != nil {
		return v.Blocked.Has(other)
	}
	a := Accounts.Get(r, v.ID)
	return a.Blocks+a.Blockers > 0 && Blocks.Between(r, &a, new(Accounts.Get(r, other)))
}

// Removed reports whether moderation has taken an item from everyone.
func (s *State) Removed(it *Item) bool { return it.Is(TakenDown) || s.Suspended().Has(it.Author) }

// MaySee is the rule for one live post. A repost also needs it to hold for the original.
func (v *Sight) MaySee(r *Reader, it *Item, t *Tags) bool {
	return !r.State.Removed(it) && !v.Blocks(r, it.Author) && v.InAudience(r, it, t)
}

// InAudience reports whether the viewer wrote a post, or is in its audience as things stand.
// For an item that is not restricted it needs no tags, and reads nothing if Following is set.
func (v *Sight) InAudience(r *Reader, it *Item, t *Tags) bool {
	switch {
	case it.Author == v.ID:
		return true
	case !it.Is(Restricted):
		return !r.State.Private().Has(it.Author) || v.Follows(r, it.Author)
	case it.Is(Inherits):
		return v.inInheritedAudience(r, it, t)
	case v.ID == 0:
		return false
	case it.Is(IsOnly):
		return slices.ContainsFunc(t.To, func(feed uint32) bool { return v.Follows(r, feed) && t.Grants(r, it.Seq, feed) })
	case it.Is(ForList):
		return Lists.has(r, Accounts.Get(r, it.Author).Incarnation, t.ListKey, v.ID)
	}
	return it.Is(ForFollowers) && v.Follows(r, it.Author) || t.Mentioned(r, it.Seq, v.ID)
}

func (v *Sight) inInheritedAudience(r *Reader, it *Item, t *Tags) bool {
	setter := Posts.Remembered(r, t.Setter)
	switch {
	case setter == nil || !setter.AuthorLasts(r):
		return false
	case !setter.Is(Restricted):
		return v.InAudience(r, &Item{Author: it.Author}, nil)
	case setter.Is(Inherits): // only a hand-made dump can say so
		return false
	}
	return slices.Contains(t.Between, v.ID) && Marks.ErasedAt(r, v.ID) < it.Seq || v.InAudience(r, &setter.Item, &setter.Tags)
}

// MayReply reports whether a post's policy lets the viewer reply.
func (v *Sight) MayReply(r *Reader, p *Post) bool {
	return p.Replies == RepliesEveryone || v.ID == p.Author ||
		p.Replies != RepliesNobody && p.Mentioned(r, p.Seq, v.ID) || p.Replies == RepliesFollowers && v.Follows(r, p.Author)
}
