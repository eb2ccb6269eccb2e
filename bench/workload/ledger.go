package workload

import (
	"math/rand/v2"

	"feedline/bench/load"
	"feedline/bench/resp"
)

const (
	// maxDraws ends the search for a new like where nearly all have been given. The like is then a repeat.
	maxDraws = 100
	// Of every mixLength operations, 35 are pages, 5 notification pages, 9 likes and 1 a publish.
	mixLength = 50
)

// Like is a user's like of a post.
type Like struct {
	User, Post int
	Span
}

// Span is when a write was sent and acknowledged, by its ledger's clock.
// The server may put writes whose spans overlap in either order.
type Span struct{ Sent, Acknowledged int }

type post struct {
	author int
	Span
}

// A Ledger makes the writes for one server and records them, so that its replies can be checked.
// Servers need one each, since the faster gets through more writes.
type Ledger struct {
	*Workload
	// Likes holds each like once: first the history's, and then the others as they were acknowledged.
	Likes []Like
	// Answered counts the likes after the history, and Changed those that the server said were new.
	Answered, Changed int

	posts     []post // by number - 1
	published []int  // acknowledged posts, which are the ones that can be liked
	given     map[[2]int32]struct{}
	clock     int
	random    *rand.Rand
}

// NewLedger starts from the workload's posts and a history of likes, which is the same every time.
func (w *Workload) NewLedger(likes int) *Ledger {
	l := &Ledger{Workload: w, given: make(map[[2]int32]struct{}, likes), random: rand.New(rand.NewPCG(4, 4))}
	for id := 1; id <= w.History(); id++ {
		l.posts, l.published = append(l.posts, post{w.Author(id), Span{l.tick(), l.tick()}}), append(l.published, id)
	}
	for range likes {
		if like, isNew := l.draw(l.Recent); isNew {
			like.Acknowledged = l.tick()
			l.Likes = append(l.Likes, like)
		}
	}
	return l
}

func (l *Ledger) tick() int {
	l.clock++
	return l.clock
}

// A Choice draws who likes what.
type Choice func() (user, post int)

// Recent is the usual choice: a fifth of the likes go to the newest 1% of posts, and nearly half to the newest 10%.
func (l *Ledger) Recent() (user, post int) {
	u := l.random.Float64()
	return l.random.IntN(l.Users), l.byAge(int(u * u * u * float64(len(l.published))))
}

// Evenly chooses among the first users and the newest posts.
func (l *Ledger) Evenly(users, posts int) Choice {
	return func() (int, int) { return l.random.IntN(users), l.byAge(l.random.IntN(posts)) }
}

func (l *Ledger) byAge(age int) int { return l.published[len(l.published)-1-age] }

// draw looks for a like that has not been given, of someone else's post.
func (l *Ledger) draw(choose Choice) (like Like, isNew bool) {
	for range maxDraws {
		user, post := choose()
		if user == l.posts[post-1].author {
			user = (user + 1) % l.Users
		}
		like = Like{user, post, Span{Sent: l.tick()}}
		key := [2]int32{int32(user), int32(post)}
		if _, given := l.given[key]; !given {
			l.given[key] = struct{}{}
			return like, true
		}
	}
	return like, false
}

// Pages reads the pages of users drawn evenly.
func (l *Ledger) Pages(app SocialApp) load.Source {
	return func(b *resp.Buffer) load.Op { return app.Page(b, l.random.IntN(l.Users), nil) }
}

// Notifications reads the notifications of users drawn evenly.
func (l *Ledger) Notifications(app SocialApp) load.Source {
	return func(b *resp.Buffer) load.Op { return app.Notifications(b, l.random.IntN(l.Users), nil) }
}

// RecentLikes gives new likes, mostly to recent posts.
func (l *Ledger) RecentLikes(app SocialApp) load.Source { return l.ChosenLikes(app, l.Recent) }

// ChosenLikes gives new likes, each with its notification.
func (l *Ledger) ChosenLikes(app SocialApp, choose Choice) load.Source {
	return func(b *resp.Buffer) load.Op {
		like, isNew := l.draw(choose)
		app.Like(b, like, l.posts[like.Post-1].author)
		return load.Op{Write: true, Then: func(_ *resp.Buffer, replies resp.Replies) load.Op {
			l.Answered++
			l.Changed += replies.Integer()
			if like.Acknowledged = l.tick(); isNew {
				l.Likes = append(l.Likes, like)
			}
			return load.Op{}
		}}
	}
}

// Publishes posts as authors drawn evenly.
func (l *Ledger) Publishes(app SocialApp) load.Source {
	return func(b *resp.Buffer) load.Op {
		author := l.random.IntN(l.Users)
		l.posts = append(l.posts, post{author, Span{Sent: l.tick()}})
		number := len(l.posts)
		app.Publish(b, author, UUID(number), l.JSONBody(number, author))
		return load.Op{Write: true, Then: func(*resp.Buffer, resp.Replies) load.Op {
			l.posts[number-1].Acknowledged, l.published = l.tick(), append(l.published, number)
			return load.Op{}
		}}
	}
}

// Mix is 70% pages, 10% notification pages, 18% likes and 2% publishes, in a random order.
func (l *Ledger) Mix(app SocialApp) load.Source {
	pages, notifications, likes, publishes := l.Pages(app), l.Notifications(app), l.RecentLikes(app), l.Publishes(app)
	return func(b *resp.Buffer) load.Op {
		switch n := l.random.IntN(mixLength); {
		case n < 35:
			return pages(b)
		case n < 40:
			return notifications(b)
		case n < 49:
			return likes(b)
		}
		return publishes(b)
	}
}
