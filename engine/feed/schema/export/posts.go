package export

import (
	"bytes"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/schema/graph"
)

// writePost writes a stored post or stub. One that is dead is written as a stub, if it leads to a live reply.
func (x *exportation) writePost(p *schema.Post) bool {
	if !schema.Posts.Live(x.Reader, p) {
		if !p.Is(schema.Gone) {
			x.Write(dump.Record{Type: dump.TypeDeleted, ID: p.ID})
			p = p.Stub()
		}
		needed := x.leadsToReply(p.Seq)
		if delete(x.leads, p.Seq); !needed {
			return true
		}
	}
	r := dump.Record{Type: dump.TypePost, ID: p.ID, Author: x.Name(p.Author), Time: p.Time, Expires: p.Expires, TakenDown: p.Is(schema.TakenDown), Deleted: p.Is(schema.Gone)}
	if p.Notified.Before != 0 {
		r.Order = []int64{int64(p.Notified.After), int64(p.Notified.Before)}
	}
	if p.Is(schema.IsRepost) {
		r.RepostOf, r.Expires = p.TargetID, 0
		return x.Write(r)
	}
	r.Body, r.Edited, r.Score, r.QuoteOf = p.Body, p.Edited, engagement.Counts.Get(x.Reader, p.Seq).Prediction, p.QuoteID
	if p.Is(schema.IsReply) {
		x.addThread(&r, p)
	}
	x.addTags(&r, p)
	return x.Write(r)
}

// leadsToReply reports whether a live post lies below a dead one. Its count of children
// cannot say, since that includes expired and erased ones until they are swept.
func (x *exportation) leadsToReply(seq uint64) bool {
	if leads, known := x.leads[seq]; known || engagement.Counts.Get(x.Reader, seq).Children == 0 {
		return leads
	}
	var dead []uint64
	live := false
	schema.RepliesTo(seq).All(x.Reader, func(reply schema.Item) bool {
		if live = schema.Posts.Live(x.Reader, schema.Posts.Head(x.Reader, reply.Seq)); !live {
			dead = append(dead, reply.Seq)
		}
		return !live
	})
	x.leads[seq] = false // a hand-made dump may have stated a cycle
	x.leads[seq] = live || slices.ContainsFunc(dead, x.leadsToReply)
	return x.leads[seq]
}

func (x *exportation) addThread(r *dump.Record, p *schema.Post) {
	if r.ReplyTo, r.ReplyToAuthor = p.TargetID, x.Name(p.ParentAuthor()); !bytes.Equal(p.Detail, p.TargetID) {
		r.Via = p.Detail
	}
	if !bytes.Equal(p.Root, p.TargetID) {
		r.Root = p.Root
	}
	if p.Is(schema.SelfReply) {
		r.Addressee = x.Name(p.Other)
	}
}

func (x *exportation) addTags(r *dump.Record, p *schema.Post) {
	lapsed := func(id uint32) bool { return !p.Grants(x.Reader, p.Seq, id) }
	namesOf := func(ids []uint32, leftOut func(uint32) bool) (names []dump.Text) {
		for _, id := range slices.DeleteFunc(slices.Clone(ids), leftOut) {
			names = append(names, x.Name(id))
		}
		return names
	}
	r.To, r.Mentions = namesOf(p.To, func(uint32) bool { return false }), namesOf(p.Mentions, lapsed)
	r.Between = namesOf(p.Between, func(id uint32) bool { return schema.Marks.ErasedAt(x.Reader, id) > p.Seq })
	if r.Lapsed = namesOf(p.To, func(id uint32) bool { return !lapsed(id) }); !p.AuthorLasts(x.Reader) {
		r.Lapsed = append(r.Lapsed, r.Author)
	}
	for _, label := range p.Labels {
		r.Labels = append(r.Labels, label)
	}
	if r.Only, r.Retagged, r.List = p.Is(schema.IsOnly), p.Is(schema.Retagged), p.List; p.Is(schema.Restricted &^ schema.IsOnly) {
		r.Audience = p.Audience()
	} else if p.Is(schema.MayInherit) {
		r.Audience = "inherited"
	}
	if p.Replies != schema.RepliesEveryone {
		r.Replies = schema.ReplyPolicies[p.Replies]
	}
	if p.Is(schema.Gone) && p.Is(schema.ForList) {
		r.List, _ = graph.Lists.Describe(x.Reader, p.Owner(), p.ListKey)
	}
	if setter := schema.Posts.Remembered(x.Reader, p.Setter); setter != nil {
		r.AudienceOf = setter.ID
	}
	if p.Is(schema.ForList) && len(r.List) == 0 || p.Is(schema.Inherits) && len(r.AudienceOf) == 0 { // it is for nobody else
		r.Audience, r.Mentions = "mentioned", nil
	}
}
