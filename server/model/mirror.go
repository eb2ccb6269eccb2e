package model

import (
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"
)

const changesKeptMs = 7 * dayMs

// Mirror is a client that keeps a copy of one timeline by polling FCHANGES.
type Mirror struct {
	Reader string
	// Options, such as WITH or LIST, say which of the reader's timelines it is.
	Options []string
	// Crashed allows the next poll to be told RELOAD.
	Crashed bool
	// Events and Reloads count what it has been sent.
	Events, Reloads int

	cursor  string
	entries map[string]Reply
	write   int64 // the last write before the cursor was issued
	time    int64 // the clock then
	loaded  int64 // the last write before the first page
}

// Poll brings the copy up to date, count events at a time, and checks it
// against m. The server must have no background work left.
func (c *Mirror) Poll(ctx context.Context, client redis.UniversalClient, m *Model, count string) error {
	for c.cursor != "" {
		poll := Command{"FCHANGES", c.Reader, c.cursor, "COUNT", count}.With(c.Options...)
		got := Send(ctx, client, poll)
		if got.Code() == "RELOAD" && c.mayReload(m) {
			c.Reloads++
			break
		}
		if got.Kind != Array || !cursorForm.MatchString(got.At(0).Text) || len(got.At(1).Items) > int(mustParse(count)) {
			return fmt.Errorf("%v: reply is %v", poll, got)
		}
		for _, event := range got.At(1).Items {
			if err := c.apply(m, event); err != nil {
				return fmt.Errorf("%v: %w", poll, err)
			}
		}
		c.cursor = got.At(0).Text
		if len(got.At(1).Items) == 0 {
			c.write, c.time, c.Crashed = m.writes, m.now, false
			return c.compare(m)
		}
	}
	return c.load(ctx, client, m)
}

func (c *Mirror) mayReload(m *Model) bool {
	return c.Crashed || m.ranOut(c.Reader) > c.time || m.lastReload(c.Reader) > c.write || m.present()-c.time > changesKeptMs
}

func (c *Mirror) firstPage() Command {
	return Command{"FTIMELINE", c.Reader, "COUNT", "200"}.With(c.Options...)
}

func (c *Mirror) request() request { return parse(c.firstPage(), 1, Reply{}) }

func (c *Mirror) view(m *Model) view { return view{m, c.Reader, c.request().option("LIST")} }

func (c *Mirror) load(ctx context.Context, client redis.UniversalClient, m *Model) error {
	c.entries, c.cursor, c.write, c.time, c.Crashed = map[string]Reply{}, "", m.writes, m.now, false
	c.loaded = m.writes
	for read := c.firstPage(); read != nil; {
		got := Send(ctx, client, read)
		if err := m.Check(read, got); err != nil {
			return err
		}
		if c.cursor == "" {
			c.cursor = got.At(1).Text
		}
		for _, entry := range got.At(2).Items {
			c.entries[entry.At(0).Text] = entry
		}
		read = NextPage(read, got)
	}
	return nil
}

func (c *Mirror) apply(m *Model, event Reply) error {
	c.Events++
	word, id := event.At(0).Text, event.At(1).Text+event.At(1, 0).Text
	if !c.view(m).mayHear(word, id) {
		return fmt.Errorf("the reader must not be sent %v", event)
	}
	if word == "delete" {
		delete(c.entries, id)
	} else {
		c.entries[id] = event.At(1)
	}
	return nil
}

// compare allows only the differences that come of a repost later becoming, or ceasing to be, a duplicate.
func (c *Mirror) compare(m *Model) error {
	home, timeline := c.view(m), m.timelineOf(c.request())
	shaken := m.lastReload(c.Reader) > c.loaded // any copy may have come or gone
	for _, p := range timeline {
		_, held := c.entries[p.id]
		if !held && !slices.ContainsFunc(m.posts, func(q post) bool { return m.shadows(&q, p) && (shaken || m.deleted[q.id]) }) {
			return fmt.Errorf("FCHANGES never gave %q the post %v", c.Reader, m.entry(p))
		}
	}
	for id, entry := range c.entries {
		p := m.live(id)
		if p == nil || home.obstacle(p) != "" || len(m.narrow(c.request(), []*post{p})) == 0 {
			return fmt.Errorf("FCHANGES left %q holding %v", c.Reader, entry)
		}
		if slices.Contains(timeline, p) {
			if diff := m.entry(p).diff(entry); diff != "" {
				return fmt.Errorf("FCHANGES left %q with a stale entry: it%s", c.Reader, diff)
			}
		} else if !slices.ContainsFunc(m.posts, func(q post) bool { return m.shadows(&q, p) && (shaken || q.order > p.order) }) {
			return fmt.Errorf("FCHANGES gave %q the duplicate %v", c.Reader, entry)
		}
	}
	return nil
}
