package engagement

import (
	"slices"

	"feedline/engine/feed/schema"
)

// The verbs of the notifications that posts cause.
var (
	verbReply   = []byte("reply")
	verbQuote   = []byte("quote")
	verbMention = []byte("mention")
	verbRepost  = []byte("repost")
)

// NotifyOf notifies those whom a new post concerns, and notes in it what undoes that.
func NotifyOf(tx *schema.Tx, p *schema.Post, actor *schema.Draft) {
	after := tx.State.Seq
	notify := func(user uint32, verb []byte, about *schema.Post) {
		if user != actor.ID {
			seq := tx.NextSeq()
			p.Notified = schema.SeqRange{After: after, Before: seq + 1} // already, since a tie goes by it
			Notifications.Add(tx, schema.Accounts.Draft(tx, user), actor, Notification{Verb: verb, Object: about.ID, Post: about, Seq: seq, Time: tx.Now})
		}
	}
	if p.Is(schema.IsRepost) {
		notify(p.Other, verbRepost, &schema.Post{Item: schema.Item{Position: schema.Position{Seq: p.Target}, Author: p.Other}, ID: p.TargetID})
	} else if p.Is(schema.IsReply) {
		notify(p.ParentAuthor(), verbReply, p)
	}
	if quoted := schema.Posts.Head(&tx.Reader, p.Quote); quoted != nil {
		notify(quoted.Author, verbQuote, p)
	}
	for _, user := range p.Mentions {
		if !p.Is(schema.IsReply) || user != p.ParentAuthor() {
			notify(user, verbMention, p)
		}
	}
	if tx.State.Seq > after {
		p.Notified = schema.SeqRange{After: after, Before: tx.State.Seq + 1}
	}
}

// UndoCaused retracts the notifications of a post that is being deleted.
func UndoCaused(tx *schema.Tx, p *schema.Post) {
	if p.Notified.Before != 0 {
		for _, part := range partsIn(tx, p.Owner(), p.Notified.After+1, p.Notified.Before-1) {
			undoPart(tx, p.Owner(), part)
		}
	}
}

// UndoMention retracts the notification that a post's mention of a user caused, if it did.
func UndoMention(tx *schema.Tx, p *schema.Post, user uint32) {
	if g := Notifications.Find(&tx.Reader, schema.Accounts.Draft(tx, user).Incarnation, verbMention, p.ID); g != nil && p.Notified.Before != 0 {
		parts := partsIn(tx, p.Owner(), p.Notified.After+1, p.Notified.Before-1)
		if i := slices.IndexFunc(parts, func(part action) bool { return part.target == g.list.id }); i >= 0 {
			undoPart(tx, p.Owner(), parts[i])
		}
	}
}
