package keycmd

import (
	"iter"
	"math"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/refusal"
	"feedline/server/command"
)

const (
	errNotPositive = refusal.Error("ERR value is out of range, must be positive")
	errNoKeysGiven = refusal.Error("ERR numkeys should be greater than 0")
)

// parseAtLeast has one refusal for a number that is too low and for what is no number, as Redis does.
func parseAtLeast(arg []byte, least int64, refused refusal.Error) (int64, error) {
	n, err := command.ParseInteger(arg)
	if err != nil || n < least {
		return 0, refused
	}
	return n, nil
}

// parseNegatable reads a number whose sign chooses a mode.
func parseNegatable(arg []byte) (int64, error) {
	n, err := command.ParseInteger(arg)
	if n == math.MinInt64 && err == nil {
		err = refusal.Errorf("ERR value is out of range, value must between %d and %d", -math.MaxInt64, math.MaxInt64)
	}
	return n, err
}

// peekValue returns a key's live value, and counts as neither a use nor a look-up.
func peekValue(c *command.Call, key []byte) (keyspace.Value, error) {
	value, err := c.Cache.Inspect(c.DB, key)
	if at := value.ExpiresAt(); at != 0 && at < c.Now {
		return nil, err
	}
	return value, err
}

// writeAll writes bulk strings, and sends them as they gather.
func writeAll(c *command.Call, texts iter.Seq[[]byte]) {
	for text := range texts {
		if c.Bulk(text); !c.Spill() {
			return
		}
	}
}

// writeRest writes what is left of a result's texts.
func writeRest(c *command.Call, texts ranktree.Decoder) {
	for len(texts.Rest) > 0 {
		c.Bulk(texts.Text())
	}
}
