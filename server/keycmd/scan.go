package keycmd

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/glob"
	"feedline/server/resp"
)

const (
	defaultScanCount = 10
	// maxScanPageBytes ends a page whatever its COUNT. The cursor comes first, so a page cannot be sent in parts.
	maxScanPageBytes = 4 * command.FlushBytes
)

// scanPage is one reply of SCAN or HSCAN, while its elements gather in the output.
type scanPage struct {
	pattern, kind []byte // nil for any
	left          int64  // names still to look at
	start         int    // in the output
	elements      int
	noValues      bool
}

func parseScanCursor(arg []byte) (uint64, error) {
	cursor, err := strconv.ParseUint(string(command.Excerpt(arg)), 10, 64)
	if err != nil {
		return 0, refusal.Error("ERR invalid cursor")
	}
	return cursor, nil
}

func startScanPage(c *command.Call, options [][]byte, takesType bool) (p scanPage, err error) {
	p = scanPage{left: defaultScanCount, start: len(c.Out)}
	for len(options) > 0 && err == nil {
		option, words := options, 2
		switch {
		case command.IsWord(option[0], "NOVALUES") && c.Command.Name != "HSCAN":
			err = refusal.Error("ERR NOVALUES option can only be used in HSCAN")
		case command.IsWord(option[0], "NOVALUES"):
			p.noValues, words = true, 1
		case len(option) < 2:
			err = command.ErrSyntax
		case command.IsWord(option[0], "MATCH"):
			p.pattern = option[1]
		case command.IsWord(option[0], "TYPE") && takesType:
			p.kind = option[1]
		case !command.IsWord(option[0], "COUNT"):
			err = command.ErrSyntax
		default:
			if p.left, err = command.ParseInteger(option[1]); err == nil && p.left < 1 {
				err = command.ErrSyntax
			}
		}
		options = options[min(words, len(options)):]
	}
	return p, err
}

// offer adds elements to the page if the first matches, and reports whether there is room for more.
func (p *scanPage) offer(c *command.Call, elements ...[]byte) bool {
	if len(elements) > 0 && (p.pattern == nil || glob.Match(p.pattern, elements[0])) {
		if p.noValues {
			elements = elements[:1]
		}
		for _, element := range elements {
			c.Bulk(element)
		}
		p.elements += len(elements)
	}
	p.left--
	return p.left > 0 && len(c.Out)-p.start < maxScanPageBytes
}

func (p *scanPage) finish(c *command.Call, next uint64) {
	var head resp.Writer
	head.Array(2)
	head.BulkString(strconv.FormatUint(next, 10))
	head.Array(p.elements)
	c.Out = slices.Insert(c.Out, p.start, head.Out...)
}

// share is the part of the keys that a node answers for.
type share struct{ index, of int }

func scanShare(c *command.Call) share {
	if c.ScanShare == nil || c.Script != nil { // a script must see the same on every node
		return share{0, 1}
	}
	index, of := c.ScanShare()
	return share{index, of}
}

func (s share) has(key []byte) bool {
	return s.of == 1 || xxhash.Sum64(key)%uint64(s.of) == uint64(s.index)
}

// count divides a number of keys so that the shares add up to it.
func (s share) count(keys int64) int64 { return (keys + int64(s.index)) / int64(s.of) }

func scanKeys(c *command.Call, args [][]byte) error {
	cursor, err := parseScanCursor(args[1])
	if err != nil {
		return err
	}
	page, err := startScanPage(c, args[2:], true)
	if err != nil {
		return err
	}
	own := scanShare(c)
	cursor, err = c.Cache.Scan(c.DB, cursor, c.Now, func(key []byte, value keyspace.Value) bool {
		if value == nil || !own.has(key) || page.kind != nil && !command.IsWord(page.kind, c.Cache.TypeName(value)) {
			return page.offer(c)
		}
		return page.offer(c, key)
	})
	page.finish(c, cursor)
	return err
}

func scanFields(c *command.Call, args [][]byte) error {
	cursor, err := parseScanCursor(args[2])
	if err != nil {
		return err
	}
	return readFields(c, args[1], func(h hashtype.Hash) error {
		page, err := startScanPage(c, args[3:], false)
		if err != nil && h.Len() > 0 { // Redis reads the options only once it has found the hash
			return err
		}
		cursor, err = h.Scan(cursor, func(field, value []byte) bool { return page.offer(c, field, value) })
		page.finish(c, cursor)
		return err
	})
}

// listKeys goes over one snapshot twice, first for the count, so that the reply need not be held whole.
func listKeys(c *command.Call, args [][]byte) error {
	now := c.Now
	return c.Cache.Frozen(func(frozen keyspace.Reader) error {
		match := func(key []byte) bool { return glob.Match(args[1], key) }
		count := 0
		if err := frozen.Keys(c.DB, now, match, func([]byte) bool { count++; return true }); err != nil {
			return err
		}
		if c.Array(count); count == 0 {
			return nil
		}
		return frozen.Keys(c.DB, now, match, func(key []byte) bool {
			c.Bulk(key)
			return c.Spill()
		})
	})
}
