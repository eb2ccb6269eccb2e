package query

import (
	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
	"feedline/engine/feed/timeline"
	"feedline/engine/refusal"
)

// Event is one thing that happened to a timeline.
type Event struct {
	Word  string
	ID    []byte // for a delete
	Entry int    // otherwise, the index of the post in the page
}

// Changes reads up to count events since a cursor, oldest first. The page's Next is the cursor after them.
func Changes(s *timeline.Session, user []byte, q *Page) (_ *timeline.Page, _ []Event, err error) {
	defer s.End(&err)
	c := changeReader{Session: s, count: q.Count}
	if err := c.cursor.Parse(q.Cursor); err != nil {
		return nil, nil, err
	}
	if c.cursor.Issued == 0 {
		return nil, nil, refusal.Error("ERR invalid cursor; FCHANGES takes a first page's newer cursor, or its own next")
	}
	s.Select(user, &q.Selection)
	if reason := c.reloadReason(q.List != nil); reason != "" {
		return nil, nil, errReload(reason)
	}
	c.page = s.NewPage(q.Style)
	// A cursor from a node that is further on stays where it is.
	if c.cursor.Arrival.Seq <= s.State.Seq && c.read() {
		c.cursor.Arrival, c.cursor.Issued = s.State.Head(), s.Now
	}
	if c.altered {
		return nil, nil, errReload("who may see some of its posts has changed")
	}
	c.cursor.Saw = max(c.cursor.Saw, c.cursor.Arrival.Seq, s.Source.Decided.Load())
	c.page.Next = c.cursor.Append(c.page.Cursors[0][:0])
	return c.page, c.events, nil
}

func errReload(reason string) error {
	return refusal.Errorf("RELOAD %s; read the first page again", reason)
}

// changeReader merges, by arrival, the reader's timeline and their sources' change logs.
type changeReader struct {
	*timeline.Session
	log     timeline.ChangeLog
	cursor  cursor.Page
	count   int
	page    *timeline.Page
	events  []Event
	altered bool // a log has asked for a reload
}

func (c *changeReader) reloadReason(ofList bool) string {
	filters, changed := c.Viewer.Filters, c.Viewer.Filters.Changed
	if c.Inbox.Reader != nil {
		a := schema.Accounts.Get(&c.Reader, c.Viewer.ID)
		if changed = max(changed, c.Inbox.Changed, a.Changed); ofList {
			changed = max(changed, a.ListsChanged, c.Inbox.Side.Changed)
		}
	}
	switch {
	case c.Now-c.cursor.Issued > schema.ChangesKeptMs || c.cursor.Arrival.Seq < c.State.Pruned:
		return "the cursor is too old"
	case c.State.WasUndone(c.cursor.Saw):
		return "a crash undid writes that this cursor may have seen"
	case changed > c.cursor.Arrival.Seq || filters.Expired > c.cursor.Issued:
		return "the reader's follows or filters, or the list, have changed"
	}
	return ""
}

// read gathers events, and reports whether it has caught up.
func (c *changeReader) read() bool {
	if c.cursor.Arrival.Seq == c.State.Seq || c.Inbox.Reader == nil {
		return true
	}
	c.log = c.ChangesAfter(c.cursor.Arrival.Seq)
	room := true
	c.Inbox.Walk(c.cursor.Arrival.GapAbove(), schema.Bottom, record.Ascending, func(p *hot.Post) bool {
		if !p.Is(schema.IsBackdated) { // the log has the others, at their arrival
			room = c.readLogged(p.Seq) && c.add(p.Position, Event{Word: schema.ChangePost.String()}, p)
		}
		return room
	})
	return room && c.readLogged(c.State.Seq)
}

// readLogged takes the logged changes up to a sequence number, and reports whether there is room for more.
func (c *changeReader) readLogged(upTo uint64) bool {
	quiet, skipped := schema.SeqRange{After: c.cursor.Arrival.Seq}, 0
	if sparse := c.Inbox.Sparse; sparse != nil && sparse.Quiet.After <= quiet.After {
		c.log.SkipTo(min(upTo+1, sparse.Quiet.Before))
	}
	var p hot.Post
	room := c.log.Each(upTo, func(change *posting.Change) bool {
		kind, told := c.EventOf(change, &p)
		if c.altered = told && kind == schema.ChangeReload; c.altered {
			return false
		} else if !told {
			quiet.Before, skipped = change.Arrival.Seq+1, skipped+1
			return c.Skip(change.Item.Position)
		}
		c.noteQuiet(quiet, skipped)
		if quiet, skipped = (schema.SeqRange{After: change.Arrival.Seq}), 0; kind == schema.ChangeDelete {
			return c.add(change.Arrival, Event{Word: kind.String(), ID: change.ID}, nil)
		}
		return c.add(change.Arrival, Event{Word: kind.String()}, &p)
	})
	c.noteQuiet(quiet, skipped)
	return room
}

// noteQuiet remembers a long run of logged changes that gave no event, for a client that repeats its cursor.
func (c *changeReader) noteQuiet(quiet schema.SeqRange, skipped int) {
	if b := &c.Inbox; skipped > timeline.MinSparseSkips && b.Active && b.Floor != schema.Top {
		if b.PassOver(skipped); b.Sparse != nil {
			b.Sparse.Quiet = quiet
		}
	}
}

// add takes an event, with its post unless it is a delete, and reports whether there is room for more.
func (c *changeReader) add(arrival schema.Position, event Event, p *hot.Post) bool {
	if c.cursor.Arrival = arrival; p != nil {
		event.Entry = c.page.Len()
		if c.page.Add(p); !p.Below(c.cursor.Gap) {
			c.cursor.Gap = p.GapAbove()
		}
	}
	c.events = append(c.events, event)
	return len(c.events) < c.count
}
