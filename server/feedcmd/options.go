package feedcmd

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
	"feedline/server/command"
)

const defaultCount = 20

// maxSeconds is about a thousand years, and far from overflowing a time.
const maxSeconds = 1 << 35

// feedArgs reads a feed command's arguments from left to right. It keeps the
// first fault, so a handler takes what it needs and then checks err once.
type feedArgs struct {
	cmd    *command.Command
	all    [][]byte
	next   int
	option []byte
	err    error
}

func argsOf(c *command.Call, args [][]byte) feedArgs {
	return feedArgs{cmd: c.Command, all: args, next: 1}
}

func (a *feedArgs) failf(format string, args ...any) {
	if a.err == nil {
		a.err = refusal.Errorf(format, args...)
	}
}

func (a *feedArgs) more() bool { return a.err == nil && a.next < len(a.all) }

// value takes the next argument, which is never nil unless it is missing.
func (a *feedArgs) value(what string) []byte {
	if a.next == len(a.all) {
		a.failf("ERR %s needs a value", what)
		return nil
	}
	a.next++
	return a.all[a.next-1]
}

func (a *feedArgs) name(what string) []byte {
	name := a.value(what)
	if len(name) == 0 || len(name) > schema.MaxNameBytes {
		a.failf("ERR %s must be 1 to %d bytes, not %d", what, schema.MaxNameBytes, len(name))
	}
	return name
}

// names takes all the remaining arguments, in a slice of its own.
func (a *feedArgs) names(what string) [][]byte {
	names := make([][]byte, 0, len(a.all)-a.next)
	for a.more() {
		names = append(names, a.name(what))
	}
	return names
}

func (a *feedArgs) body() []byte {
	body := a.value("body")
	if len(body) > schema.MaxBodyBytes {
		a.failf("ERR body must be at most %d bytes (1 MiB), not %d", schema.MaxBodyBytes, len(body))
	}
	return body
}

func (a *feedArgs) positive(what string, most int64) int64 {
	text := a.value(what)
	n, err := command.ParseInteger(text)
	if err != nil || n < 1 || n > most {
		a.failf("ERR %s must be an integer from 1 to %d, not %q", what, most, command.Excerpt(text))
	}
	return n
}

func (a *feedArgs) number(what string, least, most float64) float64 {
	text := a.value(what)
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(n) || n < least || n > most {
		a.failf("ERR %s must be a number from %g to %g, not %q", what, least, most, command.Excerpt(text))
	}
	return n
}

func (a *feedArgs) count() int { return int(a.positive("COUNT", query.MaxCount)) }

func (a *feedArgs) forMs() int64 { return 1000 * a.positive("EX", maxSeconds) }

// oneOf takes one of some words, in any case, and returns its place among them.
func (a *feedArgs) oneOf(what string, words ...string) int {
	text := a.value(what)
	i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, string(text)) })
	if i < 0 {
		a.failf("ERR %s must be one of %s, not %q", what, strings.Join(words, ", "), command.Excerpt(text))
	}
	return max(i, 0)
}

// repeated reports whether the current option is one that may be given up to some times, and adds its name to a set.
func (a *feedArgs) repeated(word string, set *[][]byte, most int) bool {
	if !a.is(word) {
		return false
	}
	if *set = append(*set, a.name(word)); len(*set) > most {
		a.failf("ERR %s may be given at most %d times", word, most)
	}
	return true
}

func (a *feedArgs) at() int64 {
	text := a.value("AT")
	ms, err := command.ParseInteger(text)
	if err != nil || ms < schema.MinTimeMs {
		a.failf("ERR AT must be Unix milliseconds (not seconds), at least %d, not %q", schema.MinTimeMs, command.Excerpt(text))
	}
	return ms
}

// nextOption moves to the next option word, if there is one.
func (a *feedArgs) nextOption() bool {
	if !a.more() {
		return false
	}
	a.option = a.value("")
	return true
}

func (a *feedArgs) is(word string) bool { return command.IsWord(a.option, word) }

// unknown refuses the current option.
func (a *feedArgs) unknown() {
	a.failf("ERR unknown option %q; the syntax is %s", command.Excerpt(a.option), a.cmd.Usage())
}

// end refuses any further argument.
func (a *feedArgs) end() error {
	if a.nextOption() {
		a.unknown()
	}
	return a.err
}
