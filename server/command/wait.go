package command

import (
	"math"
	"slices"
	"strconv"
	"time"

	"feedline/engine/refusal"
)

// Wait is what a write with the flag Blocks waits for. Only a connection waits: in a transaction
// or a script the write runs once. An operation whose count is 0 has taken nothing.
type Wait struct {
	Keys    [][]byte      // in order of preference
	Timeout time.Duration // 0 is for ever
	// Line is the same for the waiters on a key that compete for its elements, such as the name of its type.
	Line string
	// Announces is set for a write that has an effect even if it takes nothing. If it has to
	// wait, it first runs once with a Call.TurnAt that is empty, and not nil.
	Announces bool
	// NeedsType ends the wait with WRONGTYPE once a key has another type. Otherwise that key counts as empty.
	NeedsType bool
	// Available counts the elements that a key has to give.
	Available func(c *Call, key []byte) (int, error)
}

// KeysToTake returns the keys that a blocking write may take from, in a slice of its own.
// A waiter gets only the key at which its turn has come.
func (c *Call) KeysToTake(keys [][]byte) [][]byte {
	if c.TurnAt != nil {
		keys = c.TurnAt
	}
	return slices.Clone(keys)
}

// ParseTimeout reads a blocking command's seconds.
func ParseTimeout(c *Call, arg []byte) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(string(arg), 64)
	switch milliseconds := math.Ceil(seconds * 1000); {
	case err != nil || math.IsNaN(seconds) || slices.Contains(arg, '_'):
		return 0, refusal.Error("ERR timeout is not a float or out of range")
	case milliseconds < 0:
		return 0, refusal.Error("ERR timeout is negative")
	case milliseconds >= float64(math.MaxInt64-c.Now):
		return 0, refusal.Error("ERR timeout is out of range")
	default:
		return time.Duration(min(int64(milliseconds), int64(math.MaxInt64/time.Millisecond))) * time.Millisecond, nil
	}
}
