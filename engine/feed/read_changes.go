package feed

import (
	"cmp"
	"slices"

	"feedline/engine/kv"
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
	c := changeReader{Session: s, count: count}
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

// changeReader merges, by arrival, the sources' timelines and their change logs.
type changeReader struct {
	*Session
	cursor pageCursor
	count  int
	events []Event

	logged   []change // the next entries of the change logs, in order
	loggedTo uint64   // and how far those are complete
}

// changesPerRound bounds the log entries that one read holds at a time.
const changesPerRound = 1024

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
	c.loggedTo = c.cursor.arrival.seq
	if c.loggedTo == c.state.seq {
		return true
	}
	c.mergeSources(c.cursor.arrival.gapAbove(), ascending)
	return c.pull(func(it *item) bool {
		if it.is(isBackdated) { // the log has it, at its arrival
			return true
		}
		return c.readLogged(it.seq) && c.take(&change{kind: changePost, arrival: it.position, item: *it})
	}) && c.readLogged(c.state.seq)
}

// readLogged takes the logged changes up to a sequence number, and reports whether there is room for more.
func (c *changeReader) readLogged(upTo uint64) bool {
	for c.err == nil {
		if len(c.logged) == 0 {
			if c.loggedTo >= upTo {
				return true
			}
			c.loadLogged()
			continue
		}
		next := &c.logged[0]
		if next.arrival.seq > upTo {
			return true
		}
		if c.logged = c.logged[1:]; !c.take(next) {
			return false
		}
	}
	return false
}

// loadLogged reads the next round from the logs that may have something new.
func (c *changeReader) loadLogged() {
	after := c.loggedTo
	c.loggedTo = c.state.seq
	scan := c.scan()
	defer scan.close()
	for feed := range c.viewer.sources.All() {
		if !c.memory().stamps.after(stampChangeLog, uint64(feed), after) || c.viewer.filters.hidden.Has(feed) {
			continue
		}
		prefix := changesKey(feed)
		scan.each(prefix.u64(after+1), kv.End(prefix), ascending, func(key []byte, d *decoder) bool {
			entry := d.change(decode(key[len(prefix):]).u64())
			if entry.arrival.seq > c.loggedTo {
				return false
			}
			if c.logged = append(c.logged, entry); len(c.logged) == 2*changesPerRound {
				c.trimLogged()
			}
			return true
		})
	}
	c.trimLogged()
}

// trimLogged orders the round, drops the copies that came by several feeds, and cuts it to size.
func (c *changeReader) trimLogged() {
	slices.SortFunc(c.logged, func(a, b change) int { return cmp.Compare(a.arrival.seq, b.arrival.seq) })
	c.logged = slices.CompactFunc(c.logged, func(a, b change) bool { return a.arrival.seq == b.arrival.seq })
	if len(c.logged) > changesPerRound {
		c.logged = c.logged[:changesPerRound]
		c.loggedTo = c.logged[changesPerRound-1].arrival.seq
	}
}

// take turns a change into an event if it concerns the viewer, and reports whether there is room for more.
func (c *changeReader) take(change *change) bool {
	c.cursor.arrival = change.arrival
	it, event := &change.item, Event{Word: changeWords[change.kind]}
	switch {
	case change.kind == changeDelete && c.viewer.screen(it, change.to, true) == verdictShown:
		event.ID = change.id
	case change.kind != changeDelete && c.shows(it) && c.open(it.seq, it.handle, c.entry()):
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
