package keycmd

import (
	"math"

	"feedline/engine/refusal"
	"feedline/server/command"
)

// timeForm is a way in which commands give and take expiry times.
type timeForm struct {
	milliseconds int64 // in one unit
	relative     bool
}

var (
	secondsLeft      = timeForm{1000, true}
	millisecondsLeft = timeForm{1, true}
	unixSeconds      = timeForm{1000, false}
	unixMilliseconds = timeForm{1, false}
)

// parse returns Unix milliseconds. The number as given must be at least least.
func (f timeForm) parse(arg []byte, least int64, c *command.Call) (int64, error) {
	n, err := command.ParseInteger(arg)
	if err != nil {
		return 0, err
	}
	now := c.Now
	if !f.relative {
		now = 0
	}
	if n < max(least, math.MinInt64/f.milliseconds) || n > (math.MaxInt64-now)/f.milliseconds {
		return 0, invalidExpiry(c)
	}
	return n*f.milliseconds + now, nil
}

func invalidExpiry(c *command.Call) error {
	return refusal.Errorf("ERR invalid expire time in '%s' command", c.Command.Label)
}

// roundUp is format for a field's expiry.
func (f timeForm) roundUp(at, now int64) int64 { return f.format(at+(f.milliseconds-1)/2, now) }

// format rounds to the nearest unit.
func (f timeForm) format(at, now int64) int64 {
	if f.relative {
		at -= now
	}
	return at/f.milliseconds + at%f.milliseconds*2/f.milliseconds
}

// expiryOption gathers the expiry that SET or GETEX was given. As in Redis, one may be repeated but not mixed with another.
type expiryOption struct {
	form     timeForm
	argument []byte
	// timeless is KEEPTTL or PERSIST.
	timeless bool
}

var expiryWords = []struct {
	word string
	form timeForm
}{{"EX", secondsLeft}, {"PX", millisecondsLeft}, {"EXAT", unixSeconds}, {"PXAT", unixMilliseconds}}

// take reads one option from the front of args, and returns the rest.
func (o *expiryOption) take(args [][]byte, timelessWord string) ([][]byte, error) {
	timed := o.form != timeForm{}
	if command.IsWord(args[0], timelessWord) && !timed {
		o.timeless = true
		return args[1:], nil
	}
	for _, known := range expiryWords {
		if command.IsWord(args[0], known.word) && len(args) > 1 && !o.timeless && (!timed || o.form == known.form) {
			o.form, o.argument = known.form, args[1]
			return args[2:], nil
		}
	}
	return nil, command.ErrSyntax
}

// time is 0 if none was given.
func (o *expiryOption) time(c *command.Call) (int64, error) {
	if o.form == (timeForm{}) {
		return 0, nil
	}
	return o.form.parse(o.argument, 1, c)
}
