package schema

import (
	"cmp"
	"slices"

	"feedline/engine/feed/record"
)

const jobAdopt jobKind = 4 // move an absent post's replies and quotes to the post

var _ = define(table{jobs: map[jobKind]sweeper{jobAdopt: {
	prefixes: func(j *job) []record.Bytes {
		return []record.Bytes{QuotesOf(j.post).prefix(), RepliesTo(j.post).prefix()}
	},
	sweep: func(tx *Tx, _ *job, key []byte, value *record.Decoder) { relink(tx, decodeItemAt(key, value).Seq) },
}}})

// ReplyTo makes a post by an author, who is 0 if they are new, a reply to a parent.
func (p *Post) ReplyTo(parent *Post, author uint32) {
	p.Flags = p.Flags&^SelfReply | IsReply
	p.Target, p.TargetID, p.Other, p.Root = parent.Seq, parent.ID, parent.Author, parent.Thread(parent.ID)
	if parent.Author == author && author != 0 && parent.Is(IsReply) && parent.Other != author {
		p.Flags, p.Other = p.Flags|SelfReply, parent.Other
	}
}

// Inherit keeps a reply to its parent's audience, unless that is the public.
func (p *Post) Inherit(r *Reader, parent *Post) {
	if !parent.Is(Restricted) {
		return
	}
	if p.Flags, p.Setter = p.Flags|Inherits, parent.Seq; parent.Is(Inherits) {
		between := slices.DeleteFunc(append(slices.Clone(parent.Between), parent.Author), func(id uint32) bool { return Marks.ErasedAt(r, id) > parent.Seq })
		p.Setter, p.Between = parent.Setter, sortedSet(between)
	}
}

// relink points a reply at its parent, and a quote at what it quotes. Either may have been deleted since the job began.
// Readers learn of it as an edit, which is an upsert.
func relink(tx *Tx, seq uint64) {
	p := loadForSweep(tx, seq)
	if p == nil {
		return
	}
	index(tx, p, -1)
	was := *p
	resolve := func(id []byte) *Post {
		original, _ := Posts.Original(&tx.Reader, id)
		return cmp.Or(original, &Post{Item: Item{Position: Position{Seq: IDs.Get(&tx.Reader, id).Seq}}, ID: id})
	}
	if p.Is(IsQuote) {
		quoted := resolve(p.QuoteID)
		p.Quote, p.QuoteID = quoted.Seq, quoted.ID
	}
	if p.Is(IsReply) {
		if parent := resolve(p.TargetID); parent.Author != 0 {
			if p.ReplyTo(parent, p.Author); p.Flags&(MayInherit|Restricted) == MayInherit {
				p.Inherit(&tx.Reader, parent)
			}
			p.Flags &^= MayInherit &^ parent.Flags
		} else {
			p.Target = parent.Seq
		}
	}
	index(tx, p, +1)
	putPost(tx, p)
	putID(tx, p.ID, useOf(p))
	noteChange(tx, ChangeEdit, p)
	tx.effects.Posts[len(tx.effects.Posts)-1].Altered = true
	if tx.alterPost(ChangeReload, p); p.Is(Inherits) && !was.Is(Inherits) {
		reloadPost(tx, p)
	}
	if !tx.Released && (string(was.Root) != string(p.Root) || was.Other != p.Other || was.Flags != p.Flags) {
		tx.startJob(job{kind: jobAdopt, post: p.Seq}) // the replies below go by this one
	}
}
