package server

import (
	"feedline/engine"
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
)

// session begins a read of feeds.
func (c *conn) session() *timeline.Session {
	if c.work == nil {
		return new(timeline.Session).Begin(c.feeds, c.now)
	}
	return c.work.session.Begin(c.feeds, c.now)
}

// write ends the parsing of a feed write, whose result answer will send.
func (a *feedArgs) write(op write.Op, answer func(*conn, engine.Op) error) (pendingWrite, error) {
	return pendingWrite{op: engine.Op{Feed: op}, reply: answer}, a.end()
}

func answerNumber(c *conn, op engine.Op) error {
	result := op.Feed.Result()
	c.integer(result.N)
	return result.Err
}

func answerID(c *conn, op engine.Op) error {
	result := op.Feed.Result()
	c.bulk(result.ID)
	return result.Err
}

func answerOK(c *conn, op engine.Op) error {
	c.ok()
	return op.Feed.Result().Err
}

func (c *conn) cursor(cursor []byte) {
	if cursor == nil {
		c.null()
	} else {
		c.bulk(cursor)
	}
}

// entry writes one of a page's entries. A page can be a gigabyte, so it is sent as it is written.
func (c *conn) entry(page *timeline.Page, i int) (more bool, err error) {
	if page.Missing(i) {
		c.null()
	} else if page.IsLarge(i) && !c.isDetached() {
		c.pin(page)
		return c.sendLarge(page.Size(i), func(dst []byte) ([]byte, error) { return page.Append(dst, i) })
	} else if c.isDetached() && !c.expect(page.Size(i)) {
		return false, nil
	} else if c.out, err = page.Append(c.out, i); err != nil {
		return false, err
	}
	if len(c.out) >= flushBytes {
		c.pin(page)
	}
	return c.spill(), nil
}

// pin counts the page as memory that the reply holds.
func (c *conn) pin(page *timeline.Page) {
	if c.pinned == 0 {
		c.pinned = page.HeldBytes()
	}
}

// entries writes all of a page's entries, without an array header, and releases the page.
func (c *conn) entries(page *timeline.Page) error {
	defer page.Release()
	for i := range page.Len() {
		if more, err := c.entry(page, i); !more {
			return err
		}
	}
	return nil
}

// page writes [older, newer, entries].
func (c *conn) page(page *timeline.Page, err error) error {
	if err != nil {
		return err
	}
	c.array(3)
	c.cursor(page.Older)
	c.cursor(page.Newer)
	c.array(page.Len())
	return c.entries(page)
}

// listing writes [next, entries].
func (c *conn) listing(page *timeline.Page, err error) error {
	if err != nil {
		return err
	}
	c.array(2)
	c.cursor(page.Next)
	c.array(page.Len())
	return c.entries(page)
}

// allNames writes an array that may be too long to hold twice.
func (c *conn) allNames(names []string) {
	for _, name := range names {
		c.pinned += argumentBytes + len(name)
	}
	c.array(len(names))
	for i := 0; i < len(names) && c.spill(); i++ {
		c.bulkString(names[i])
	}
}

// names writes [next, names].
func (c *conn) names(page query.Names, err error) error {
	c.array(2)
	c.cursor(page.Next)
	c.allNames(page.Names)
	return err
}
