package workload

import (
	"fmt"
	"slices"
	"strconv"
)

// Checker judges a server's replies by the writes in its ledger.
type Checker struct {
	ledger *Ledger
	posts  [][]int  // by author
	likes  [][]Like // by post
}

// Checker holds until the ledger's next write. No write may be in flight.
func (l *Ledger) Checker() Checker {
	c := Checker{l, make([][]int, l.Users), l.LikesByPost()}
	for i, p := range l.posts {
		c.posts[p.author] = append(c.posts[p.author], i+1)
	}
	return c
}

// LikesByPost gives each post's likes, oldest first.
func (l *Ledger) LikesByPost() [][]Like {
	likes := make([][]Like, len(l.posts)+1)
	for _, like := range l.Likes {
		likes[like.Post] = append(likes[like.Post], like)
	}
	return likes
}

// Page checks a first page's posts, order, bodies, counts and own likes.
func (c Checker) Page(reader int, page []Entry) error {
	var all []candidate
	for _, feed := range c.ledger.Following.Of(reader) {
		posts := c.posts[feed]
		for _, post := range posts {
			all = append(all, candidate{post, c.ledger.posts[post-1].Span})
		}
	}
	return checkNewest(all, PageSize, page, UUID, func(e Entry) string { return e.ID }, func(e Entry, post int) error {
		likes := c.likes[post]
		want := Entry{e.ID, string(c.ledger.JSONBody(post, c.ledger.posts[post-1].author)), len(likes),
			slices.ContainsFunc(likes, func(like Like) bool { return like.User == reader })}
		if e != want {
			return fmt.Errorf("got %+v, want %+v", e, want)
		}
		return nil
	})
}

// Notifications checks a first page's groups, order, sizes and actors.
func (c Checker) Notifications(user int, groups []Group) error {
	var all []candidate
	for _, post := range c.posts[user] {
		var latest Span
		for _, like := range c.likes[post] {
			latest = Span{max(latest.Sent, like.Sent), max(latest.Acknowledged, like.Acknowledged)}
		}
		if len(c.likes[post]) > 0 {
			all = append(all, candidate{post, latest})
		}
	}
	return checkNewest(all, PageSize, groups, UUID, func(g Group) string { return g.ID }, func(g Group, post int) error {
		var actors []candidate
		for _, like := range c.likes[post] {
			actors = append(actors, candidate{like.User, like.Span})
		}
		if g.Size != len(actors) {
			return fmt.Errorf("got %d actors, want %d", g.Size, len(actors))
		}
		return checkNewest(actors, ShownActors, g.Actors, strconv.Itoa, func(name string) string { return name }, func(string, int) error { return nil })
	})
}

// candidate is a post or an actor that a reply could show.
type candidate struct {
	number int
	Span
}

// checkNewest fails unless got is the newest of all, newest first, in some order that their spans allow.
func checkNewest[T Entry | Group | string](all []candidate, limit int, got []T, name func(int) string, nameOf func(T) string, check func(T, int) error) error {
	if want := min(limit, len(all)); len(got) != want {
		return fmt.Errorf("got %d items, want %d", len(got), want)
	}
	slices.SortFunc(all, func(a, b candidate) int { return b.Sent - a.Sent })
	for _, item := range got {
		at := slices.IndexFunc(all, func(c candidate) bool { return name(c.number) == nameOf(item) })
		if at < 0 {
			return fmt.Errorf("%s does not belong, or is repeated", nameOf(item))
		}
		if all[at].Acknowledged < all[0].Sent {
			return fmt.Errorf("%s stands where the newer %s should", nameOf(item), name(all[0].number))
		}
		if err := check(item, all[at].number); err != nil {
			return fmt.Errorf("%s: %w", nameOf(item), err)
		}
		all = slices.Delete(all, at, at+1)
	}
	return nil
}
