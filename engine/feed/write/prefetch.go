package write

import (
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/schema/graph"
)

// Prefetch looks up what deciding an operation will, so that it is in the row cache before the writer
// lock is taken. It changes nothing, and a failure is left for the operation itself to meet.
func Prefetch(r *schema.Reader, op Op) {
	account := func(name []byte) schema.Incarnation { return schema.Accounts.IncarnationNamed(r, name) }
	react := func(name, id, kind []byte, notify bool) {
		var p schema.Post
		if user, author, found := engagement.Reactions.Parties(r, name, id, &p); found {
			if engagement.Reactions.Prefetch(r, user, p.Seq); notify {
				engagement.Notifications.Prefetch(r, author, user, kind, p.ID)
			}
		}
	}
	post := func(name, id, target []byte) {
		if len(id) > 0 {
			schema.IDs.Get(r, id)
		}
		if len(target) == 0 {
			account(name)
		} else if p, missing := schema.Posts.Original(r, target); missing == nil {
			engagement.Counts.Get(r, p.Seq)
			engagement.Affinities.Prefetch(r, account(name), p.Author)
		}
	}
	follow := func(name []byte, feeds [][]byte) {
		for _, feed := range feeds[:min(len(feeds), maxPrefetchedFeeds)] {
			account(feed)
		}
		graph.Follows.Prefetch(r, account(name))
	}
	pair := func(name, otherName []byte) (user, other schema.Account) {
		return schema.Accounts.Named(r, name), schema.Accounts.Named(r, otherName)
	}
	switch op := op.(type) {
	case *Mute:
		user, other := pair(op.User, op.Other)
		graph.Mutes.Get(r, &user, other.ID)
	case *Block:
		user, other := pair(op.User, op.Other)
		graph.Blocks.Has(r, &user, &other)
		graph.Follows.Prefetch(r, user.Incarnation)
		graph.Follows.Prefetch(r, other.Incarnation)
	case *MarkRead:
		engagement.Notifications.Find(r, account(op.User), op.Verb, op.Object)
	case *Score:
		if p, missing := schema.Posts.Original(r, op.Post); missing == nil {
			engagement.Counts.Get(r, p.Seq)
		}
	case *React:
		react(op.User, op.Post, op.Kind, op.Notify)
	case *Unreact:
		react(op.User, op.Post, op.Kind, false)
	case *Notify:
		engagement.Notifications.Prefetch(r, account(op.User), account(op.Actor), op.Verb, op.Object)
	case *Unnotify:
		engagement.Notifications.Prefetch(r, account(op.User), account(op.Actor), op.Verb, op.Object)
	case *Publish:
		post(op.Author, op.ID, op.ReplyTo)
		for _, feed := range op.To {
			account(feed)
		}
	case *Repost:
		post(op.User, op.ID, op.Post)
	case *Follow:
		follow(op.User, op.Feeds)
	case *Unfollow:
		follow(op.User, op.Feeds)
	case *View:
		op.prefetch(r)
	case *See:
		account(op.User)
	}
}

// maxPrefetchedFeeds leaves out most of a bulk follow, whose feeds are mostly cached and would be looked up twice.
const maxPrefetchedFeeds = 8
