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
	// Crashed allows the next poll to be told RELOAD.
	Crashed bool
	// Events and Reloads count what it has been sent.
	Events, Reloads int

	cursor  string
	entries map[string]Reply
	write   int64 // the last write before the cursor was issued
	time    int64 // the clock then
}

// Poll brings the copy up to date, count events at a time, and checks it
// against m. The server must have no background work left.
func (c *Mirror) Poll(ctx context.Context, client redis.UniversalClient, m *Model, count string) error {
	for c.cursor != "" {
		poll := Command{"FCHANGES", c.Reader, c.cursor, "COUNT", count}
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
	return c.Crashed || m.MuteRanOut(c.Reader).UnixMilli() > c.time || m.reshaped[c.Reader] > c.write || m.present()-c.time > changesKeptMs
}

func (c *Mirror) load(ctx context.Context, client redis.UniversalClient, m *Model) error {
	c.entries, c.cursor, c.write, c.time, c.Crashed = map[string]Reply{}, "", m.writes, m.now, false
	for read := (Command{"FTIMELINE", c.Reader, "COUNT", "200"}); read != nil; {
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
	if !m.MayHear(c.Reader, word+" "+id) {
		return fmt.Errorf("the reader must not be sent %v", event)
	}
	if word == "delete" {
		delete(c.entries, id)
	} else {
		c.entries[id] = event.At(1)
	}
	return nil
}

// compare allows only the differences that come of rule 5 hiding or revealing a repost later.
func (c *Mirror) compare(m *Model) error {
	home := view{Model: m, reader: c.Reader}
	timeline := home.timeline()
	for _, p := range timeline {
		_, held := c.entries[p.id]
		if !held && !slices.ContainsFunc(m.posts, func(q post) bool { return m.shadows(&q, p) && m.deleted[q.id] }) {
			return fmt.Errorf("FCHANGES never gave %q the post %v", c.Reader, m.entry(p))
		}
	}
	for id, entry := range c.entries {
		p := m.live(id)
		if p == nil || home.obstacle(p) != "" {
			return fmt.Errorf("FCHANGES left %q holding %v", c.Reader, entry)
		}
		if slices.Contains(timeline, p) {
			if diff := m.entry(p).diff(entry); diff != "" {
				return fmt.Errorf("FCHANGES left %q with a stale entry: it%s", c.Reader, diff)
			}
		} else if !slices.ContainsFunc(m.posts, func(q post) bool { return m.shadows(&q, p) && q.order > p.order }) {
			return fmt.Errorf("FCHANGES gave %q the duplicate %v", c.Reader, entry)
		}
	}
	return nil
}
