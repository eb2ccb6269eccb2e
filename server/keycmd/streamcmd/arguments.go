package streamcmd

import (
	"bytes"
	"math"

	"feedline/engine/keyspace/streamtype"
	"feedline/engine/refusal"
	"feedline/server/command"
)

// defaultTrimLimit is the most entries that an approximate trim removes without LIMIT, as in Redis.
const defaultTrimLimit = 10_000

// parseLooseID also takes - and + for the lowest and highest id.
func parseLooseID(arg []byte, sequence uint64) (streamtype.ID, error) {
	switch string(arg) {
	case "-":
		return streamtype.ID{}, nil
	case "+":
		return streamtype.MaxID, nil
	}
	return streamtype.ParseID(arg, sequence)
}

func parseEntryIDs(args [][]byte) (ids []streamtype.ID, err error) {
	ids = make([]streamtype.ID, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		ids[i], err = streamtype.ParseID(args[i], 0)
	}
	return ids, err
}

// parseStartID returns the first id of an interval, which a parenthesis excludes.
func parseStartID(arg []byte) (streamtype.ID, error) {
	rest, exclusive := bytes.CutPrefix(arg, []byte("("))
	if !exclusive {
		return parseLooseID(arg, 0)
	}
	id, err := streamtype.ParseID(rest, 0)
	if id == streamtype.MaxID {
		err = refusal.Error("ERR invalid start ID for the interval")
	}
	return id.Next(), err
}

func parseInterval(start, end []byte) (first, last streamtype.ID, err error) {
	if first, err = parseStartID(start); err != nil {
		return first, last, err
	}
	rest, exclusive := bytes.CutPrefix(end, []byte("("))
	if !exclusive {
		last, err = parseLooseID(end, math.MaxUint64)
		return first, last, err
	}
	if last, err = streamtype.ParseID(rest, math.MaxUint64); err == nil && last == (streamtype.ID{}) {
		err = refusal.Error("ERR invalid end ID for the interval")
	}
	return first, last.Previous(), err
}

// trimOptions gathers the options that XADD and XTRIM share.
type trimOptions struct {
	streamtype.Trimming
	given, limited bool
}

// take parses the option that args start with, and returns how many of them it is: 0 if it is none of these.
func (t *trimOptions) take(args [][]byte) (used int, err error) {
	byLength := command.IsWord(args[0], "MAXLEN")
	switch {
	case len(args) < 2:
		return 0, nil
	case command.IsWord(args[0], "LIMIT"):
		t.limited = true
		t.Limit, err = parseNotNegative(args[1], "ERR The LIMIT argument must be >= 0.")
		return 2, err
	case !byLength && !command.IsWord(args[0], "MINID"):
		return 0, nil
	case t.given:
		return 0, refusal.Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
	}
	t.given, t.ByLength, used = true, byLength, 2
	if sign := string(args[1]); len(args) > 2 && (sign == "~" || sign == "=") {
		t.Approximate, used = sign == "~", 3
	}
	if byLength {
		t.MaxLength, err = parseNotNegative(args[used-1], "ERR The MAXLEN argument must be >= 0.")
	} else {
		t.MinID, err = streamtype.ParseID(args[used-1], 0)
	}
	return used, err
}

func parseNotNegative(arg []byte, negative refusal.Error) (int64, error) {
	n, err := command.ParseInteger(arg)
	if err == nil && n < 0 {
		err = negative
	}
	return n, err
}

func (t *trimOptions) finish(required bool) (streamtype.Trimming, error) {
	switch {
	case t.Limit > 0 && !t.given:
		return t.Trimming, refusal.Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	case required && !t.given:
		return t.Trimming, refusal.Error("ERR syntax error, XTRIM must be called with a trimming strategy")
	case t.limited && !t.Approximate:
		return t.Trimming, refusal.Error("ERR syntax error, LIMIT cannot be used without the special ~ option")
	case t.Approximate && !t.limited:
		t.Limit = defaultTrimLimit
	}
	return t.Trimming, nil
}
