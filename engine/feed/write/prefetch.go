package write

import "feedline/engine/feed/schema"

// Prefetch looks up what deciding an operation will, so that it is in the row cache before the writer
// lock is taken. It changes nothing, and a failure is left for the operation itself to meet.
func Prefetch(r *schema.Reader, op Op) {
	account := func(name []byte) schema.Account { return schema.Accounts.Named(r, name) }
	react := func(name, id, kind []byte, notify bool) {
		var p schema.Post
		if user, author, found := schema.Reactions.Parties(r, name, id, &p); found {
			if schema.Reactions.Prefetch(r, user, p.Seq); notify {
				schema.Notifications.Prefetch(r, author, user, kind, p.ID)
			}
		}
	}
	post := func(name, id, target []byte) {
		if len(id) > 0 {
			schema.IDs.Get(r, id)
		}
		if len(target) == 0 {
			schema.Accounts.Prefetch(r, name)
		} else if p, missing := schema.Posts.Original(r, target); missing == nil {
			schema.Counts.Get(r, p.Seq)
			schema.Affinities.Prefetch(r, account(name).Incarnation, p.Author)
		}
	}
	follow := func(name []byte, feeds [][]byte) {
		for _, feed := range feeds[:min(len(feeds), maxPrefetchedFeeds)] {
			schema.Accounts.Prefetch(r, feed)
		}
		schema.Follows.Prefetch(r, account(name).Incarnation)
	}
	switch op := op.(type) {
	case *React:
		react(op.User, op.Post, op.Kind, op.Notify)
	case *Unreact:
		react(op.User, op.Post, op.Kind, false)
	case *Notify:
		schema.Notifications.Prefetch(r, account(op.User).Incarnation, account(op.Actor).Incarnation, op.Verb, op.Object)
	case *Unnotify:
		schema.Notifications.Prefetch(r, account(op.User).Incarnation, account(op.Actor).Incarnation, op.Verb, op.Object)
	case *Publish:
		post(op.Author, op.ID, op.ReplyTo)
		for _, feed := range op.To {
			schema.Accounts.Prefetch(r, feed)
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
		schema.Accounts.Prefetch(r, op.User)
	}
}

// maxPrefetchedFeeds leaves out most of a bulk follow, whose feeds are mostly cached and would be looked up twice.
const maxPrefetchedFeeds = 8
