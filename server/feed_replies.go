package server

import (
	"feedline/engine"
	"feedline/engine/feed"
)

// session is the state that feed reads reuse.
func (c *conn) session() *feed.Session {
	if c.work == nil {
		return new(feed.Session)
	}
	return &c.work.session
}

// write ends the parsing of a feed write, whose result answer will send.
func (a *feedArgs) write(op feed.Op, answer func(*conn, engine.Op) error) (write, error) {
	return write{op: engine.Op{Feed: op}, reply: answer}, a.end()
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
func (c *conn) entry(page *feed.Page, i int) (more bool, err error) {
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
func (c *conn) pin(page *feed.Page) {
	if c.pinned == 0 {
		c.pinned = page.HeldBytes()
	}
}

// entries writes all of a page's entries, without an array header, and releases the page.
func (c *conn) entries(page *feed.Page) error {
	defer page.Release()
	for i := range page.Len() {
		if more, err := c.entry(page, i); !more {
			return err
		}
	}
	return nil
}

// page writes [older, newer, entries].
func (c *conn) page(page *feed.Page, err error) error {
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
func (c *conn) listing(page *feed.Page, err error) error {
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
func (c *conn) names(page feed.Names, err error) error {
	c.array(2)
	c.cursor(page.Next)
	c.allNames(page.Names)
	return err
}
