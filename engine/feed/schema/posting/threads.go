package posting

import (
	"cmp"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

const jobAdopt schema.JobKind = 4 // move an absent post's replies and quotes to the post

var _ = schema.Define(schema.Table{Jobs: map[schema.JobKind]schema.Sweeper{jobAdopt: {
	Prefixes: func(j *schema.Job) []record.Bytes {
		return []record.Bytes{schema.QuotesOf(j.Post).Prefix(), schema.RepliesTo(j.Post).Prefix()}
	},
	Sweep: func(tx *schema.Tx, _ *schema.Job, key []byte, value *record.Decoder) {
		relink(tx, schema.DecodeItemAt(key, value).Seq)
	},
}}})

// relink points a reply at its parent, and a quote at what it quotes. Either may have been deleted since the job began.
// Readers learn of it as an edit, which is an upsert.
func relink(tx *schema.Tx, seq uint64) {
	p := loadForSweep(tx, seq)
	if p == nil {
		return
	}
	index(tx, p, -1)
	was := *p
	resolve := func(id []byte) *schema.Post {
		original, _ := schema.Posts.Original(&tx.Reader, id)
		return cmp.Or(original, &schema.Post{Item: schema.Item{Position: schema.Position{Seq: schema.IDs.Get(&tx.Reader, id).Seq}}, ID: id})
	}
	if p.Is(schema.IsQuote) {
		quoted := resolve(p.QuoteID)
		p.Quote, p.QuoteID = quoted.Seq, quoted.ID
	}
	if p.Is(schema.IsReply) {
		if parent := resolve(p.TargetID); parent.Author != 0 {
			if p.ReplyTo(parent, p.Author); p.Flags&(schema.MayInherit|schema.Restricted) == schema.MayInherit {
				p.Inherit(&tx.Reader, parent)
			}
			p.Flags &^= schema.MayInherit &^ parent.Flags
		} else {
			p.Target = parent.Seq
		}
	}
	index(tx, p, +1)
	schema.PutPost(tx, p)
	schema.PutID(tx, p.ID, schema.UseOf(p))
	noteChange(tx, schema.ChangeEdit, p)
	tx.Effects().Posts[len(tx.Effects().Posts)-1].Altered = true
	if alterPost(tx, schema.ChangeReload, p); p.Is(schema.Inherits) && !was.Is(schema.Inherits) {
		reloadPost(tx, p)
	}
	if !tx.Released && (string(was.Root) != string(p.Root) || was.Other != p.Other || was.Flags != p.Flags) {
		tx.StartJob(schema.Job{Kind: jobAdopt, Post: p.Seq}) // the replies below go by this one
	}
}
