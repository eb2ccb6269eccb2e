package feed

import (
	"feedline/engine/refusal"
)

// Event is one thing that happened to a timeline.
type Event struct {
	Word  string
	ID    []byte // for a delete
	Entry int    // otherwise, the index of the post in the page
}

// Changes reads up to count events since a cursor, oldest first. The page's Next is the cursor after them.
func (sv *Service) Changes(s *Session, now int64, user, cursor []byte, count int) (_ *Page, _ []Event, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	c := changeReader{changeLog: changeLog{Session: s}, count: count}
	if err := c.cursor.parse(cursor); err != nil {
		return nil, nil, err
	}
	if c.cursor.issued == 0 {
		return nil, nil, refusal.Error("ERR invalid cursor; FCHANGES takes a first page's newer cursor, or its own next")
	}
	page := s.newPage(Style{})
	s.home(user)
	if reason := c.reloadReason(); reason != "" {
		return nil, nil, refusal.Errorf("RELOAD %s; read the first page again", reason)
	}
	// A cursor from a node that is further on stays where it is.
	if c.cursor.arrival.seq <= s.state.seq && c.read() {
		c.cursor.arrival, c.cursor.issued = s.state.head(), now
	}
	c.cursor.saw = max(c.cursor.saw, c.cursor.arrival.seq, sv.decided.Load())
	page.Next = c.cursor.append(page.cursors[0][:0])
	return page, c.events, nil
}

// changeReader merges, by arrival, the reader's timeline and their sources' change logs.
type changeReader struct {
	changeLog
	cursor pageCursor
	count  int
	events []Event
}

func (c *changeReader) reloadReason() string {
	filters, changed := c.viewer.filters, c.viewer.filters.changed
	if c.held != nil {
		changed = max(changed, c.held.changed, c.standing(c.viewer.life.id).changed)
	}
	switch {
	case c.now-c.cursor.issued > changesLifeMs || c.cursor.arrival.seq < c.state.pruned:
		return "the cursor is too old"
	case c.state.wasUndone(c.cursor.saw):
		return "a crash undid writes that this cursor may have seen"
	case changed > c.cursor.arrival.seq || filters.expired > c.cursor.issued:
		return "the reader's follows or filters have changed"
	}
	return ""
}

// read gathers events, and reports whether it has caught up.
func (c *changeReader) read() bool {
	c.loadedTo = c.cursor.arrival.seq
	if c.loadedTo == c.state.seq || c.held == nil {
		return true
	}
	room := true
	c.walkHome(c.cursor.arrival.gapAbove(), bottom, ascending, func(e *entry) bool {
		if it := e.item; !it.is(isBackdated) { // the log has the others, at their arrival
			room = c.readLogged(it.seq) && c.take(changePost, it.position, &it, nil)
		}
		return room
	})
	return room && c.readLogged(c.state.seq)
}

// readLogged takes the logged changes up to a sequence number, and reports whether there is room for more.
func (c *changeReader) readLogged(upTo uint64) bool {
	quiet, skipped := seqRange{after: c.cursor.arrival.seq}, 0
	if sparse := c.held.sparse; sparse != nil && sparse.quiet.after <= quiet.after {
		c.skipTo(min(upTo+1, sparse.quiet.before))
	}
	room := c.each(upTo, func(change *change) bool {
		it := &change.item
		if change.kind == changeDelete && c.viewer.screen(it, change.to, true) == verdictShown || change.kind != changeDelete && c.shows(it) {
			c.noteQuiet(quiet, skipped)
			quiet, skipped = seqRange{after: change.arrival.seq}, 0
			return c.take(change.kind, change.arrival, it, change.id)
		}
		quiet.before, skipped = change.arrival.seq+1, skipped+1
		return c.skip(it.position)
	})
	c.noteQuiet(quiet, skipped)
	return room
}

// noteQuiet remembers a long run of logged changes that gave no event, for a client that repeats its cursor.
func (c *changeReader) noteQuiet(quiet seqRange, skipped int) {
	if r := c.held; skipped > minSparseSkips && c.keeps && r.floor != top {
		if c.passOver(r, skipped); r.sparse != nil {
			r.sparse.quiet = quiet
		}
	}
}

// take adds an event, unless its post has died, and reports whether there is room for more.
func (c *changeReader) take(kind changeKind, arrival position, it *item, id []byte) bool {
	c.cursor.arrival = arrival
	event := Event{Word: changeWords[kind]}
	switch {
	case kind == changeDelete:
		event.ID = id
	case c.open(it.seq, it.handle, c.entry()):
		event.Entry = c.page.Len()
		c.page.add()
		if !it.below(c.cursor.gap) {
			c.cursor.gap = it.gapAbove()
		}
	default:
		return c.skip(it.position)
	}
	c.events = append(c.events, event)
	return len(c.events) < c.count
}
