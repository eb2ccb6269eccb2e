package workload

import (
	"math/rand/v2"

	"feedline/bench/load"
	"feedline/bench/resp"
)

// App is how an application asks one kind of server for the basic feed operations.
type App interface {
	Page(b *resp.Buffer, reader int) load.Op
	Publish(b *resp.Buffer, author int, body []byte)
	Follow(b *resp.Buffer, user, feed int)
	Unfollow(b *resp.Buffer, user, feed int)
}

// Feedline is the App that sends Feedline's commands.
type Feedline struct {
	// PageOptions follow the reader in FTIMELINE.
	PageOptions []string
}

func (f Feedline) Page(b *resp.Buffer, reader int) load.Op {
	b.Begin("FTIMELINE").Int(reader).Str(f.PageOptions...).End()
	return load.Op{}
}

func (Feedline) Publish(b *resp.Buffer, author int, body []byte) {
	b.Begin("FPUBLISH").Int(author).Bytes(body).End()
}

func (Feedline) Follow(b *resp.Buffer, user, feed int) {
	b.Begin("FFOLLOW").Int(user).Int(feed).End()
}

func (Feedline) Unfollow(b *resp.Buffer, user, feed int) {
	b.Begin("FUNFOLLOW").Int(user).Int(feed).End()
}

// FollowAll appends the command that loads a user's follows into Feedline.
func (w *Workload) FollowAll(b *resp.Buffer, user int) {
	feeds := w.Following.Of(user)
	if len(feeds) == 0 {
		return
	}
	b.Begin("FFOLLOW").Int(user)
	for _, feed := range feeds {
		b.Int(int(feed))
	}
	b.End()
}

// Post appends the command that loads post i+1 into Feedline.
func (w *Workload) Post(b *resp.Buffer, i int) {
	id := i + 1
	b.Begin("FPUBLISH").Int(w.Author(id)).Bytes(w.Body(id)).Str("ID").Int(id).End()
}

// Pages reads the first page of users drawn evenly from the first readers.
func Pages(app App, readers int) load.Source {
	return func(b *resp.Buffer) load.Op { return app.Page(b, rand.IntN(readers)) }
}

// FirstPages reads the first page of each user from first to end-1, once.
func FirstPages(app App, first, end int) load.Source {
	return func(b *resp.Buffer) load.Op {
		if first >= end {
			return load.Op{}
		}
		first++
		return app.Page(b, first-1)
	}
}

// Publishes posts as authors drawn evenly from all users.
func (w *Workload) Publishes(app App) load.Source {
	return func(b *resp.Buffer) load.Op {
		app.Publish(b, rand.IntN(w.Users), w.Body(rand.IntN(textBytes)))
		return load.Op{Write: true}
	}
}

// Mix takes one operation from publishes for every ReadsPerPublish from reads.
func Mix(reads, publishes load.Source) load.Source {
	turn := 0
	return func(b *resp.Buffer) load.Op {
		if turn++; turn%(ReadsPerPublish+1) == 0 {
			return publishes(b)
		}
		return reads(b)
	}
}

// Traffic is the usual mix, with pages read by the first readers.
func (w *Workload) Traffic(app App, readers int) load.Source {
	return Mix(Pages(app, readers), w.Publishes(app))
}

// Refollows alternates follows and unfollows, each with the user's first page behind it.
// An unfollow drops one of the user's own feeds, and a follow copies someone else's, so
// both pick feeds by popularity.
func (w *Workload) Refollows(app App) load.Source {
	follow := false
	return func(b *resp.Buffer) load.Op {
		user := rand.IntN(w.Users)
		if follow = !follow; follow {
			app.Follow(b, user, w.FeedOf(rand.IntN(w.Users), rand.Int()))
		} else {
			app.Unfollow(b, user, w.FeedOf(user, rand.Int()))
		}
		op := app.Page(b, user)
		op.Ignore = 1
		return op
	}
}

// FeedOf gives the nth feed that a user follows, wrapping around, or the user if they follow none.
func (w *Workload) FeedOf(user, n int) int {
	feeds := w.Following.Of(user)
	if len(feeds) == 0 {
		return user
	}
	return int(feeds[n%len(feeds)])
}
