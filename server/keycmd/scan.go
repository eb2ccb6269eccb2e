package keycmd

import (
	"github.com/cespare/xxhash/v2"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

// share is the part of the keys that a node answers for.
type share struct{ index, of int }

func scanShare(c *command.Call) (share, error) {
	if c.ScanShare == nil || c.Script != nil { // a script must see the same on every node
		return share{0, 1}, nil
	}
	index, of, err := c.ScanShare()
	return share{index, of}, err
}

func (s share) has(key []byte) bool {
	return s.of == 1 || xxhash.Sum64(key)%uint64(s.of) == uint64(s.index)
}

// count divides a number of keys so that the shares add up to it.
func (s share) count(keys int64) int64 { return (keys + int64(s.index)) / int64(s.of) }

func scanKeys(c *command.Call, args [][]byte) error {
	cursor, err := keycall.ParseScanCursor(args[1])
	if err != nil {
		return err
	}
	own, err := scanShare(c)
	if err != nil {
		return err
	}
	page, err := keycall.StartScanPage(c, args[2:], true)
	if err != nil {
		return err
	}
	cursor, err = c.Cache.Scan(c.DB, cursor, c.Now, func(key []byte, value keyspace.Value) bool {
		if value == nil || !own.has(key) || page.Kind != nil && !command.IsWord(page.Kind, c.Cache.TypeName(value)) {
			return page.Offer(c)
		}
		return page.Offer(c, key)
	})
	page.Finish(c, cursor)
	return err
}

func scanFields(c *command.Call, args [][]byte) error {
	cursor, err := keycall.ParseScanCursor(args[2])
	if err != nil {
		return err
	}
	return readFields(c, args[1], func(h hashtype.Hash) error {
		page, err := keycall.StartScanPage(c, args[3:], false)
		if err != nil && h.Len() > 0 { // Redis reads the options only once it has found the hash
			return err
		}
		cursor, err = h.Scan(cursor, func(field, value []byte) bool { return page.Offer(c, field, value) })
		page.Finish(c, cursor)
		return err
	})
}

// listKeys goes over one snapshot twice, first for the count, so that the reply need not be held whole.
func listKeys(c *command.Call, args [][]byte) error {
	now := c.Now
	return c.Cache.Frozen(func(frozen keyspace.Reader) error {
		match := func(key []byte) bool { return c.Matches(args[1], key) }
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
