package schema

import "slices"

// The verbs of the notifications that posts cause.
var (
	verbReply   = []byte("reply")
	verbQuote   = []byte("quote")
	verbMention = []byte("mention")
	verbRepost  = []byte("repost")
)

// notifyOf notifies those whom a new post concerns, and notes in it what undoes that.
func notifyOf(tx *Tx, p *Post, actor *Draft) {
	after := tx.state.Seq
	notify := func(user uint32, verb []byte, about *Post) {
		if user != actor.ID {
			seq := tx.NextSeq()
			p.Notified = SeqRange{after, seq + 1} // already, since a tie goes by it
			Notifications.Add(tx, Accounts.Draft(tx, user), actor, Notification{Verb: verb, Object: about.ID, Post: about, Seq: seq, Time: tx.Now})
		}
	}
	if p.Is(IsRepost) {
		notify(p.Other, verbRepost, &Post{Item: Item{Position: Position{Seq: p.Target}, Author: p.Other}, ID: p.TargetID})
	} else if p.Is(IsReply) {
		notify(p.ParentAuthor(), verbReply, p)
	}
	if quoted := Posts.Head(&tx.Reader, p.Quote); quoted != nil {
		notify(quoted.Author, verbQuote, p)
	}
	for _, user := range p.Mentions {
		if !p.Is(IsReply) || user != p.ParentAuthor() {
			notify(user, verbMention, p)
		}
	}
	if tx.state.Seq > after {
		p.Notified = SeqRange{after, tx.state.Seq + 1}
	}
}

// undoCaused retracts the notifications of a post that is being deleted.
func undoCaused(tx *Tx, p *Post) {
	if p.Notified.Before != 0 {
		for _, part := range partsIn(tx, p.owner(), p.Notified.After+1, p.Notified.Before-1) {
			undoPart(tx, p.owner(), part)
		}
	}
}

// undoMention retracts the notification that a post's mention of a user caused, if it did.
func undoMention(tx *Tx, p *Post, user uint32) {
	if g := Notifications.Find(&tx.Reader, Accounts.Draft(tx, user).Incarnation, verbMention, p.ID); g != nil && p.Notified.Before != 0 {
		parts := partsIn(tx, p.owner(), p.Notified.After+1, p.Notified.Before-1)
		if i := slices.IndexFunc(parts, func(part action) bool { return part.target == g.list.id }); i >= 0 {
			undoPart(tx, p.owner(), parts[i])
		}
	}
}
