package schema

import (
	"bytes"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
)

// writePost writes a stored post or stub. One that is dead is written as a stub, if it leads to a live reply.
func (x *exporter) writePost(p *Post) bool {
	if !Posts.live(x.Reader, p) {
		if !p.Is(Gone) {
			x.write(dump.Record{Type: dump.TypeDeleted, ID: p.ID})
			p = p.stub()
		}
		needed := x.leadsToReply(p.Seq)
		if delete(x.leads, p.Seq); !needed {
			return true
		}
	}
	r := dump.Record{Type: dump.TypePost, ID: p.ID, Author: x.name(p.Author), Time: p.Time, Expires: p.Expires, TakenDown: p.Is(TakenDown), Deleted: p.Is(Gone)}
	if p.Notified.Before != 0 {
		r.Order = []int64{int64(p.Notified.After), int64(p.Notified.Before)}
	}
	if p.Is(IsRepost) {
		r.RepostOf, r.Expires = p.TargetID, 0
		return x.write(r)
	}
	r.Body, r.Edited, r.Score, r.QuoteOf = p.Body, p.Edited, Counts.Get(x.Reader, p.Seq).Prediction, p.QuoteID
	if p.Is(IsReply) {
		x.addThread(&r, p)
	}
	x.addTags(&r, p)
	return x.write(r)
}

// leadsToReply reports whether a live post lies below a dead one. Its count of children
// cannot say, since that includes expired and erased ones until they are swept.
func (x *exporter) leadsToReply(seq uint64) bool {
	if leads, known := x.leads[seq]; known || Counts.Get(x.Reader, seq).Children == 0 {
		return leads
	}
	var dead []uint64
	live := false
	x.Under(RepliesTo(seq).prefix(), nil, func(rest, d *record.Decoder) bool {
		reply := decodeItem(decodePosition(rest), d).Seq
		if live = Posts.live(x.Reader, Posts.Head(x.Reader, reply)); !live {
			dead = append(dead, reply)
		}
		return !live
	})
	x.leads[seq] = false // a hand-made dump may have stated a cycle
	x.leads[seq] = live || slices.ContainsFunc(dead, x.leadsToReply)
	return x.leads[seq]
}

func (x *exporter) addThread(r *dump.Record, p *Post) {
	if r.ReplyTo, r.ReplyToAuthor = p.TargetID, x.name(p.ParentAuthor()); !bytes.Equal(p.Detail, p.TargetID) {
		r.Via = p.Detail
	}
	if !bytes.Equal(p.Root, p.TargetID) {
		r.Root = p.Root
	}
	if p.Is(SelfReply) {
		r.Addressee = x.name(p.Other)
	}
}

func (x *exporter) addTags(r *dump.Record, p *Post) {
	lapsed := func(id uint32) bool { return !p.Grants(x.Reader, p.Seq, id) }
	namesOf := func(ids []uint32, leftOut func(uint32) bool) (names []dump.Text) {
		for _, id := range slices.DeleteFunc(slices.Clone(ids), leftOut) {
			names = append(names, x.name(id))
		}
		return names
	}
	r.To, r.Mentions = namesOf(p.To, func(uint32) bool { return false }), namesOf(p.Mentions, lapsed)
	r.Between = namesOf(p.Between, func(id uint32) bool { return Marks.ErasedAt(x.Reader, id) > p.Seq })
	if r.Lapsed = namesOf(p.To, func(id uint32) bool { return !lapsed(id) }); !p.AuthorLasts(x.Reader) {
		r.Lapsed = append(r.Lapsed, r.Author)
	}
	for _, label := range p.Labels {
		r.Labels = append(r.Labels, label)
	}
	if r.Only, r.Retagged, r.List = p.Is(IsOnly), p.Is(Retagged), p.List; p.Is(Restricted &^ IsOnly) {
		r.Audience = p.Audience()
	} else if p.Is(MayInherit) {
		r.Audience = "inherited"
	}
	if p.Replies != RepliesEveryone {
		r.Replies = ReplyPolicies[p.Replies]
	}
	if p.Is(Gone) && p.Is(ForList) {
		r.List, _ = Lists.describe(x.Reader, p.owner(), p.ListKey)
	}
	if setter := Posts.Remembered(x.Reader, p.Setter); setter != nil {
		r.AudienceOf = setter.ID
	}
	if p.Is(ForList) && len(r.List) == 0 || p.Is(Inherits) && len(r.AudienceOf) == 0 { // it is for nobody else
		r.Audience, r.Mentions = "mentioned", nil
	}
}
