package feedcmd

import (
	"errors"

	"github.com/tidwall/redcon"

	"feedline/engine"
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/refusal"
	"feedline/server/command"
)

// write ends the parsing of a feed write, whose result answer will send.
func (a *feedArgs) write(op write.Op, answer command.Replier) (command.Write, error) {
	return command.Write{Op: engine.Op{Feed: op}, Reply: answer}, a.end()
}

func answerNumber(c *command.Call, op engine.Op) error {
	result := op.Feed.Result()
	c.Integer(result.N)
	return result.Err
}

func answerID(c *command.Call, op engine.Op) error {
	result := op.Feed.Result()
	c.Bulk(result.ID)
	return result.Err
}

func answerOK(c *command.Call, op engine.Op) error {
	c.OK()
	return op.Feed.Result().Err
}

// reply writes the shapes that feed commands share.
type reply struct{ *command.Call }

// entry writes one of a page's entries. A page can be a gigabyte, so it is sent as it is written.
func (c reply) entry(page *timeline.Page, i int) (more bool, err error) {
	if out, usual := page.AppendUsual(c.Out, i); usual { // it is too small to wait for memory
		c.Out = out
	} else if page.IsLarge(i) {
		c.pin(page)
		return c.AppendLarge(page.Size(i), func(dst []byte) ([]byte, error) { return page.Append(dst, i, c) })
	} else if c.InTransaction && !c.Expect(page.Size(i)) {
		return false, nil
	} else if c.Out, err = page.Append(c.Out, i, c); err != nil {
		return false, err
	}
	if c.Full() && c.Pinned == 0 {
		if err := page.CheckProfiles(i+1, c); err != nil { // once a part is sent, an error could only close the connection
			return false, err
		}
		c.pin(page)
	}
	return c.Spill(), nil
}

// pin counts the page as memory that the reply holds.
func (c reply) pin(page *timeline.Page) {
	if c.Pinned == 0 {
		c.Pinned = page.HeldBytes()
	}
}

// entries writes all of a page's entries, without an array header, and releases the page.
func (c reply) entries(page *timeline.Page) error {
	defer page.Release()
	_, err := c.someEntries(page, 0, page.Len())
	return err
}

func (c reply) someEntries(page *timeline.Page, from, to int) (more bool, err error) {
	for i := from; i < to; i++ {
		if more, err := c.entry(page, i); !more {
			return false, err
		}
	}
	return true, nil
}

// AppendNull is part of timeline.Encoder.
func (c reply) AppendNull(dst []byte) []byte {
	if c.RESP3 {
		return append(dst, "_\r\n"...)
	}
	return redcon.AppendNull(dst)
}

// maxProfileBytes bounds an entry, which is written whole.
const maxProfileBytes = 1 << 20

// AppendProfile is part of timeline.Encoder.
func (c reply) AppendProfile(dst, prefix, name []byte) ([]byte, error) {
	key := append(append(dst, prefix...), name...)[len(dst):] // in the room that the profile is about to take
	var profile []byte
	err := stringtype.Read(c.Cache, c.DB, key, c.Now, func(t stringtype.Text) (err error) {
		if t.Len() > maxProfileBytes {
			return refusal.Errorf("ERR the profile at %q is over the limit of %d bytes (1 MiB)", command.Excerpt(key), maxProfileBytes)
		}
		profile, err = t.Bytes()
		return err
	})
	switch {
	case errors.Is(err, keyspace.ErrWrongType):
		return c.AppendNull(dst), nil
	case profile == nil:
		return c.AppendNull(dst), err
	}
	return redcon.AppendBulk(dst, profile), err
}

// page writes [older, newer, entries].
func (c reply) page(page *timeline.Page, err error) error {
	if err != nil {
		return err
	}
	c.Array(3)
	c.BulkOrNull(page.Older)
	c.BulkOrNull(page.Newer)
	c.Array(page.Len())
	return c.entries(page)
}

// listing writes [next, entries].
func (c reply) listing(page *timeline.Page, err error) error {
	if err != nil {
		return err
	}
	c.Array(2)
	c.BulkOrNull(page.Next)
	c.Array(page.Len())
	return c.entries(page)
}

// allNames writes an array that may be too long to hold twice.
func (c reply) allNames(names []string) {
	for _, name := range names {
		c.Pinned += command.ArgumentBytes + len(name)
	}
	c.Array(len(names))
	for i := 0; i < len(names) && c.Spill(); i++ {
		c.BulkString(names[i])
	}
}

// names writes [next, names].
func (c reply) names(page query.Names, err error) error {
	c.Array(2)
	c.BulkOrNull(page.Next)
	c.allNames(page.Names)
	return err
}
