package keycmd

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/refusal"
	"feedline/server/command"
)

const (
	// randomWindow is how many names a pick is made among. They lie at uneven distances, so taking the first would favour some.
	randomWindow = 16
	// maxListedFields is the largest hash whose names are all listed to pick from.
	maxListedFields = 256
)

// nameScan visits names from a cursor on, until visit returns false.
type nameScan func(cursor uint64, visit func(name []byte) bool) error

// around visits count names, or all if there are fewer, from a random place on and then from the start.
func (scan nameScan) around(random *rand.Rand, count int, visit func(name []byte) bool) error {
	var first []byte
	step := func(name []byte) bool {
		if first == nil {
			first = append([]byte{}, name...)
		} else if bytes.Equal(name, first) {
			count = 0
		}
		if count--; count >= 0 && !visit(name) {
			count = 0
		}
		return count > 0
	}
	if err := scan(random.Uint64N(keyspace.CursorLimit), step); err != nil || count <= 0 {
		return err
	}
	return scan(0, step)
}

func (scan nameScan) list(random *rand.Rand, count int) (names [][]byte, err error) {
	err = scan.around(random, count, func(name []byte) bool {
		names = append(names, append([]byte{}, name...))
		return true
	})
	return names, err
}

// pick returns nil if there are no names.
func (scan nameScan) pick(random *rand.Rand) ([]byte, error) {
	names, err := scan.list(random, randomWindow)
	if len(names) == 0 {
		return nil, err
	}
	return names[random.IntN(len(names))], err
}

func newRandom(c *command.Call) *rand.Rand { return rand.New(rand.NewPCG(c.Seed(), 0)) }

func randomKey(c *command.Call, _ [][]byte) error {
	return c.Cache.Frozen(func(r keyspace.Reader) error {
		key, err := nameScan(func(cursor uint64, visit func([]byte) bool) error {
			_, err := r.Scan(c.DB, cursor, c.Now, func(key []byte, value keyspace.Value) bool { return value == nil || visit(key) })
			return err
		}).pick(newRandom(c))
		c.BulkOrNull(key)
		return err
	})
}

func fieldNames(h hashtype.Hash) nameScan {
	return func(cursor uint64, visit func([]byte) bool) error {
		_, err := h.Scan(cursor, func(field, _ []byte) bool { return visit(field) })
		return err
	}
}

func randomFields(c *command.Call, args [][]byte) error {
	if len(args) == 2 {
		return readFields(c, args[1], func(h hashtype.Hash) error {
			field, err := fieldPicker(h, newRandom(c), true)()
			c.BulkOrNull(field)
			return err
		})
	}
	count, err := command.ParseInteger(args[2])
	withValues := len(args) == 4
	switch {
	case err != nil:
		return err
	case count == math.MinInt64:
		return refusal.Errorf("ERR value is out of range, value must between %d and %d", -math.MaxInt64, math.MaxInt64)
	case len(args) > 4 || withValues && !command.IsWord(args[3], "WITHVALUES"):
		return command.ErrSyntax
	case withValues && max(count, -count) > math.MaxInt64/2:
		return refusal.Error("ERR value is out of range")
	}
	return readFields(c, args[1], func(h hashtype.Hash) error { return writeRandomFields(c, h, int(count), withValues) })
}

// fieldPicker returns a source of random fields, which may come again if repeats is set, and must not outrun the hash otherwise.
func fieldPicker(h hashtype.Hash, random *rand.Rand, repeats bool) func() ([]byte, error) {
	if h.Len() > maxListedFields {
		return func() ([]byte, error) { return fieldNames(h).pick(random) }
	}
	names, err := fieldNames(h).list(random, h.Len())
	return func() ([]byte, error) {
		if len(names) == 0 {
			return nil, err
		}
		i := random.IntN(len(names))
		name := names[i]
		if !repeats {
			names = slices.Delete(names, i, i+1)
		}
		return name, err
	}
}

// writeRandomFields takes a negative count to allow repeats.
func writeRandomFields(c *command.Call, h hashtype.Hash, count int, withValues bool) error {
	live, failure := h.LiveLen()
	repeats := count < 0 && live > 0
	if count = max(count, -count); !repeats {
		count = min(count, live)
	}
	if withValues && !c.RESP3 {
		c.Array(2 * count)
	} else {
		c.Array(count)
	}
	write := func(field []byte) bool {
		if withValues && c.RESP3 {
			c.Array(2)
		}
		if c.Bulk(field); withValues {
			value, err := h.Get(field)
			c.Bulk(value)
			failure = cmp.Or(failure, err)
		}
		return failure == nil && c.Spill()
	}
	if !repeats && h.Len() > maxListedFields { // neighbours by hash are as good as strangers
		err := fieldNames(h).around(newRandom(c), count, write)
		return cmp.Or(err, failure)
	}
	next := fieldPicker(h, newRandom(c), repeats)
	for range count {
		if field, err := next(); err != nil || !write(field) {
			return cmp.Or(err, failure)
		}
	}
	return failure
}
