package server

import (
	"slices"
	"strconv"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/refusal"
)

const (
	defaultScanCount = 10
	// maxScanPageBytes ends a page whatever its COUNT. The cursor comes first, so a page cannot be sent in parts.
	maxScanPageBytes = 4 * flushBytes
)

// scanPage is one reply of SCAN or HSCAN, while its elements gather in the output.
type scanPage struct {
	pattern, kind []byte // nil for any
	left          int64  // names still to look at
	start         int    // in the output
	elements      int
}

func parseScanCursor(arg []byte) (uint64, error) {
	cursor, err := strconv.ParseUint(string(excerpt(arg)), 10, 64)
	if err != nil {
		return 0, refusal.Error("ERR invalid cursor")
	}
	return cursor, nil
}

func (c *conn) startScanPage(options [][]byte, takesType bool) (p scanPage, err error) {
	p = scanPage{left: defaultScanCount, start: len(c.out)}
	for option := range slices.Chunk(options, 2) {
		switch {
		case len(option) < 2:
			err = errSyntax
		case isWord(option[0], "MATCH"):
			p.pattern = option[1]
		case isWord(option[0], "TYPE") && takesType:
			p.kind = option[1]
		case !isWord(option[0], "COUNT"):
			err = errSyntax
		default:
			if p.left, err = parseInteger(option[1]); err == nil && p.left < 1 {
				err = errSyntax
			}
		}
		if err != nil {
			break
		}
	}
	return p, err
}

// offer adds elements to the page if the first matches, and reports whether there is room for more.
func (p *scanPage) offer(c *conn, elements ...[]byte) bool {
	if len(elements) > 0 && (p.pattern == nil || matchGlob(p.pattern, elements[0])) {
		for _, element := range elements {
			c.bulk(element)
		}
		p.elements += len(elements)
	}
	p.left--
	return p.left > 0 && len(c.out)-p.start < maxScanPageBytes
}

func (p *scanPage) finish(c *conn, next uint64) {
	var head reply
	head.array(2)
	head.bulkString(strconv.FormatUint(next, 10))
	head.array(p.elements)
	c.out = slices.Insert(c.out, p.start, head.out...)
}

func scanKeys(c *conn, args [][]byte) error {
	cursor, err := parseScanCursor(args[1])
	if err != nil {
		return err
	}
	page, err := c.startScanPage(args[2:], true)
	if err != nil {
		return err
	}
	cursor, err = c.cache.Scan(c.db, cursor, c.now, func(key []byte, value keyspace.Value) bool {
		if value == nil || page.kind != nil && !isWord(page.kind, c.cache.TypeName(value)) {
			return page.offer(c)
		}
		return page.offer(c, key)
	})
	page.finish(c, cursor)
	return err
}

func scanFields(c *conn, args [][]byte) error {
	cursor, err := parseScanCursor(args[2])
	if err != nil {
		return err
	}
	return c.readFields(args[1], func(h hashtype.Hash) error {
		page, err := c.startScanPage(args[3:], false)
		if err != nil && h.Len() > 0 { // Redis reads the options only once it has found the hash
			return err
		}
		cursor, err = h.Scan(cursor, func(field, value []byte) bool { return page.offer(c, field, value) })
		page.finish(c, cursor)
		return err
	})
}

// listKeys goes over one snapshot twice, first for the count, so that the reply need not be held whole.
func listKeys(c *conn, args [][]byte) error {
	now := c.now
	return c.cache.Frozen(func(frozen keyspace.Reader) error {
		match := func(key []byte) bool { return matchGlob(args[1], key) }
		count := 0
		if err := frozen.Keys(c.db, now, match, func([]byte) bool { count++; return true }); err != nil {
			return err
		}
		if c.array(count); count == 0 {
			return nil
		}
		return frozen.Keys(c.db, now, match, func(key []byte) bool {
			c.bulk(key)
			return c.spill()
		})
	})
}
