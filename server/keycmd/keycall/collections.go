package keycall

import (
	"cmp"
	"iter"
	"math"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/refusal"
	"feedline/server/command"
)

// Redis's wording.
const (
	ErrNotPositive = refusal.Error("ERR value is out of range, must be positive")
	ErrNoKeysGiven = refusal.Error("ERR numkeys should be greater than 0")
)

// ParseAtLeast has one refusal for a number that is too low and for what is no number, as Redis does.
func ParseAtLeast(arg []byte, least int64, refused refusal.Error) (int64, error) {
	n, err := command.ParseInteger(arg)
	if err != nil || n < least {
		return 0, refused
	}
	return n, nil
}

// ParseNegatable reads a number whose sign chooses a mode.
func ParseNegatable(arg []byte) (int64, error) {
	n, err := command.ParseInteger(arg)
	if n == math.MinInt64 && err == nil {
		err = refusal.Errorf("ERR value is out of range, value must between %d and %d", -math.MaxInt64, math.MaxInt64)
	}
	return n, err
}

// PeekValue returns a key's live value, and counts as neither a use nor a look-up.
func PeekValue(c *command.Call, key []byte) (keyspace.Value, error) {
	value, err := c.Cache.Inspect(c.DB, key)
	if at := value.ExpiresAt(); at != 0 && at < c.Now {
		return nil, err
	}
	return value, err
}

// WriteAll writes bulk strings, and sends them as they gather.
func WriteAll(c *command.Call, texts iter.Seq[[]byte]) {
	for text := range texts {
		if c.Bulk(text); !c.Spill() {
			return
		}
	}
}

// WriteRest writes what is left of a result's texts.
func WriteRest(c *command.Call, texts ranktree.Decoder) {
	for len(texts.Rest) > 0 {
		c.Bulk(texts.Text())
	}
}

// MultiPop is the arguments of LMPOP or ZMPOP, from numkeys on.
type MultiPop[End any] struct {
	Keys  [][]byte
	End   End
	Count int64
}

// ParseMultiPop reads them, and leaves the word for the end to parseEnd.
func ParseMultiPop[End any](args [][]byte, parseEnd func([]byte) (End, error)) (p MultiPop[End], err error) {
	keys, err := ParseAtLeast(args[0], 1, ErrNoKeysGiven)
	if err != nil || keys > int64(len(args)-2) {
		return p, cmp.Or(err, error(command.ErrSyntax))
	}
	p.Keys, p.Count = args[1:1+keys], 1
	p.End, err = parseEnd(args[1+keys])
	options := args[2+keys:]
	if err == nil && len(options) >= 2 && command.IsWord(options[0], "COUNT") {
		p.Count, err = ParseAtLeast(options[1], 1, "ERR count should be greater than 0")
		options = options[2:]
	}
	if err == nil && len(options) > 0 {
		err = command.ErrSyntax
	}
	return p, err
}

// ParseIndexes reads two numbers.
func ParseIndexes(args [][]byte) (start, stop int64, err error) {
	start, err = command.ParseInteger(args[0])
	stop, stopErr := command.ParseInteger(args[1])
	return start, stop, cmp.Or(err, stopErr)
}
