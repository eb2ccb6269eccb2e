package trends

import (
	"context"
	"errors"
	"slices"

	"feedline/engine/feed/matview"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
)

const (
	// maxNotes is over a second of the fastest writes. If background work falls that far behind, the indexes are dropped.
	maxNotes  = 1 << 17
	noteBytes = 24
)

// note is one thing that a commit has done which may change counts.
type note struct {
	kind     noteKind
	account  uint32
	time     int64  // of the post
	erasedAt uint64 // of an erasure that is still being swept
}

type noteKind uint8

const (
	sent      noteKind = iota // a post to a feed
	withdrawn                 // one that may have counted, from a feed
	marked                    // an author, who has been made private, suspended or erased, or is no longer
	narrowed                  // an audience that replies may inherit
	widened
)

// Note takes in a commit that memory has installed. It reads nothing.
func (xs *Indexes) Note(effects *schema.Effects, state *schema.State) {
	if !xs.indexes.Active() {
		return
	}
	xs.mu.Lock()
	defer xs.mu.Unlock()
	for i := range effects.Posts {
		xs.notePostLocked(&effects.Posts[i])
	}
	for i := range effects.Users {
		if e := &effects.Users[i]; e.Kind == schema.Erased {
			xs.notes = append(xs.notes, note{kind: marked, account: e.ID, erasedAt: state.Erasing[e.ID].Seq}, note{kind: narrowed})
		} else if e.Kind == schema.Suspension {
			xs.notes = append(xs.notes, note{kind: marked, account: e.ID})
		}
	}
	for _, a := range effects.Alterations {
		if a.Kind == schema.ChangeStrangers {
			xs.notes = append(xs.notes, note{kind: marked, account: a.Account})
		}
	}
	if len(xs.notes) > maxNotes {
		xs.indexes.Clear()
		xs.notes = nil
	}
}

func (xs *Indexes) notePostLocked(e *schema.PostEffect) {
	add := func(kind noteKind, p *schema.Post) {
		if !p.Is(neverPublic) {
			for _, feed := range p.To {
				xs.notes = append(xs.notes, note{kind: kind, account: feed, time: p.Time})
			}
		}
	}
	switch p, was := e.Post, e.Was; {
	case e.Kind == schema.ChangeEdit:
	case e.Kind == schema.ChangeDelete:
		add(withdrawn, p)
	case was == nil:
		add(sent, p)
	case (p.Flags^was.Flags)&(schema.Restricted|schema.TakenDown) != 0 || !slices.Equal(p.To, was.To) || p.Setter != was.Setter:
		add(withdrawn, was)
		if add(sent, p); p.Is(schema.Restricted) && !was.Is(schema.Restricted) {
			xs.notes = append(xs.notes, note{kind: narrowed})
		} else if was.Is(schema.Restricted) && !p.Is(schema.Restricted) {
			xs.notes = append(xs.notes, note{kind: widened})
		}
	}
}

// drain hands the notes to every index. When it returns, they have all that was noted before the call.
func (xs *Indexes) drain(now int64) {
	xs.draining.Lock()
	defer xs.draining.Unlock()
	var all []*index
	xs.mu.Lock()
	notes := xs.notes
	if xs.notes = nil; len(notes) > 0 {
		all = slices.Collect(xs.indexes.All())
	}
	xs.mu.Unlock()
	for _, x := range all {
		x.take(notes, now)
	}
}

// Drain is background work that is never long, so that notes do not pile up behind a recount.
func (xs *Indexes) Drain(now int64) {
	xs.mu.Lock()
	xs.indexes.Expire(now)
	xs.indexes.SetNotesBytes(noteBytes * int64(cap(xs.notes)))
	xs.mu.Unlock()
	xs.drain(now)
}

// Tend is the background work that keeps the indexes from growing stale.
func (xs *Indexes) Tend(ctx context.Context, now int64) (err error) {
	xs.mu.Lock()
	all := slices.Collect(xs.indexes.All())
	xs.mu.Unlock()
	for _, x := range all {
		c := xs.counter(ctx, now)
		if x.resolveAuthors(c); x.behind(now, matview.RefreshMs) {
			x.tryRefresh(c)
		}
		err = errors.Join(err, xs.account(x, c))
	}
	return err
}

func (x *index) take(notes []note, now int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	var inherited trait
	for _, n := range notes {
		switch n.kind {
		case sent, withdrawn:
			x.driftLocked(n, now)
		case marked:
			x.authors, x.sorted = append(x.authors, n), false // a feed may have been suspended
		case narrowed:
			inherited |= countsInherited
		case widened:
			inherited |= omitsInherited
		}
	}
	for i := 0; inherited != 0 && i < len(x.tallies); i++ {
		// A count in progress may be of an audience that has just changed.
		if t := &x.tallies[i]; t.traits&(inherited|beingCounted) != 0 {
			t.withdrawals++
			t.drift[current] += t.slack(current) + 1
			x.outdateLocked(t, now)
		}
	}
	x.pruneLocked()
}

// driftLocked notes a post against the span in which it is, or may have been counted.
func (x *index) driftLocked(n note, now int64) {
	age := now - n.time
	if age > 2*x.spanMs+schema.MinuteMs {
		x.latest = max(x.latest, now-schema.MinuteMs)
		return
	}
	t := x.ensureLocked(n.account)
	if age <= x.spanMs+schema.MinuteMs {
		t.drift[current]++
	}
	if age > x.spanMs-schema.MinuteMs {
		t.drift[previous]++
	}
	if n.kind == withdrawn {
		t.withdrawals++
	}
	if t.drifted() {
		x.outdateLocked(t, now)
	}
}

// resolveAuthors finds the feeds that the marked authors have posted to, and notes their posts as withdrawn.
func (x *index) resolveAuthors(c *counter) {
	x.mu.Lock()
	none := len(x.authors) == 0
	x.mu.Unlock()
	if none {
		return
	}
	x.resolving.Lock()
	defer x.resolving.Unlock()
	x.mu.Lock()
	authors := x.authors
	x.mu.Unlock()
	for _, author := range authors {
		c.eachSent(author, c.Now-2*x.spanMs-schema.MinuteMs, func(time int64, to []uint32) {
			x.mu.Lock()
			defer x.mu.Unlock()
			for _, feed := range to {
				x.driftLocked(note{kind: withdrawn, account: feed, time: time}, c.Now)
			}
		})
	}
	if c.Err == nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.authors, x.latest = slices.Clone(x.authors[len(authors):]), max(x.latest, c.Now-schema.MinuteMs)
	}
}

// eachSent visits the posts that an author has sent to feeds since a time.
func (c *counter) eachSent(author note, from int64, visit func(time int64, to []uint32)) {
	posts := c.Scan()
	defer posts.Close()
	c.work += matview.LookUpWork
	schema.FeedTimeline(author.account).Each(&posts, schema.Position{Time: max(0, from)}, schema.Top, record.Ascending, func(it schema.Item) bool {
		if it.Author == author.account && it.Is(schema.HasTo) && !it.Is(neverPublic) {
			if p := schema.Posts.Head(c.Reader, it.Seq); p != nil {
				visit(p.Time, p.To)
			}
		}
		return true
	})
	if author.erasedAt != 0 { // what the sweep has just taken may not have been noted yet
		log := c.Scan()
		defer log.Close()
		posting.Changes.Each(&log, author.account, author.erasedAt, func(change posting.Change) bool {
			visit(change.Item.Time, change.To)
			return true
		})
	}
}
