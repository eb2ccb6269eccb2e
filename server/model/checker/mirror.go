package checker

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"feedline/server/model"
	"feedline/server/model/msg"
)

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
	entries map[string]msg.Reply
	issued  model.Moment // of the cursor
	loaded  model.Moment // of the first page
}

// Poll brings the copy up to date, count events at a time, and checks it
// against m. The server must have no background work left.
func (c *Mirror) Poll(ctx context.Context, client redis.UniversalClient, m *model.Model, count string) error {
	for c.cursor != "" {
		poll := msg.Command{"FCHANGES", c.Reader, c.cursor, "COUNT", count}.With(c.Options...)
		got := Send(ctx, client, poll)
		if got.Code() == "RELOAD" && (c.Crashed || m.MayReload(c.Reader, c.issued) || m.MayHaveTrimmed(c.issued)) {
			c.Reloads++
			break
		}
		if got.Kind != msg.Array || !got.At(0).IsCursor() || len(got.At(1).Items) > int(msg.MustParse(count)) {
			return fmt.Errorf("%v: reply is %v", poll, got)
		}
		for _, event := range got.At(1).Items {
			if err := c.apply(m, event); err != nil {
				return fmt.Errorf("%v: %w", poll, err)
			}
		}
		c.cursor = got.At(0).Text
		if len(got.At(1).Items) == 0 {
			c.issued, c.Crashed = m.Moment(), false
			return m.CheckCopy(c.firstPage(), c.entries, c.loaded)
		}
	}
	return c.load(ctx, client, m)
}

func (c *Mirror) firstPage() msg.Command {
	return msg.Command{"FTIMELINE", c.Reader, "COUNT", "200"}.With(c.Options...)
}

func (c *Mirror) load(ctx context.Context, client redis.UniversalClient, m *model.Model) error {
	c.entries, c.cursor, c.issued, c.loaded, c.Crashed = map[string]msg.Reply{}, "", m.Moment(), m.Moment(), false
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
		read = msg.NextPage(read, got)
	}
	return nil
}

func (c *Mirror) apply(m *model.Model, event msg.Reply) error {
	c.Events++
	word, id := event.At(0).Text, event.At(1).Text+event.At(1, 0).Text
	if !m.MayBeSent(c.firstPage(), word, id) {
		return fmt.Errorf("the reader must not be sent %v", event)
	}
	if word == "delete" {
		delete(c.entries, id)
	} else {
		c.entries[id] = event.At(1)
	}
	return nil
}
