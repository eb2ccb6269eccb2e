package zsetcmd

import (
	"bytes"
	"math"

	"feedline/engine/keyspace/zsettype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

func sortedRangeCommands() []command.Command {
	const (
		byRank, byScore, byMember = zsettype.ByRank, zsettype.ByScore, zsettype.ByMember
		listCost, limit           = "O(log N + members returned)", " [LIMIT offset count]"
	)
	return []command.Command{{
		Name: "ZRANGE", Syntax: "key start stop [BYSCORE | BYLEX] [REV]" + limit + " [WITHSCORES]", Arity: -4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: rangeQuery{open: true}.list,
		Summary: "Lists the members in a range of ranks, scores or names.", Cost: listCost,
	}, {
		Name: "ZREVRANGE", Syntax: "key start stop [WITHSCORES]", Arity: -4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: fixedRange(byRank, true),
		Summary: "Is ZRANGE with REV.", Cost: listCost,
	}, {
		Name: "ZRANGEBYSCORE", Syntax: "key min max [WITHSCORES]" + limit, Arity: -4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: fixedRange(byScore, false),
		Summary: "Is ZRANGE with BYSCORE.", Cost: listCost,
	}, {
		Name: "ZREVRANGEBYSCORE", Syntax: "key max min [WITHSCORES]" + limit, Arity: -4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: fixedRange(byScore, true),
		Summary: "Is ZRANGE with BYSCORE and REV.", Cost: listCost,
	}, {
		Name: "ZRANGEBYLEX", Syntax: "key min max" + limit, Arity: -4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: fixedRange(byMember, false),
		Summary: "Is ZRANGE with BYLEX.", Cost: listCost,
	}, {
		Name: "ZREVRANGEBYLEX", Syntax: "key max min" + limit, Arity: -4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: fixedRange(byMember, true),
		Summary: "Is ZRANGE with BYLEX and REV.", Cost: listCost,
	}, {
		Name: "ZRANGESTORE", Syntax: "destination source start stop [BYSCORE | BYLEX] [REV]" + limit, Arity: -5, Flags: command.Grows, Keys: command.KeyRange{First: 1, Last: 2, Step: 1}, Write: storeRange,
		Summary: "Replaces a key with a range of another.", Cost: "O(log N) for each member stored",
	}, {
		Name: "ZCOUNT", Syntax: "key min max", Arity: 4, Flags: keycall.ReadsKeys | command.Fast, Keys: command.FirstKey, Read: rangeCounter(byScore),
		Summary: "Counts the members in a range of scores.", Cost: "O(log N)",
	}, {
		Name: "ZLEXCOUNT", Syntax: "key min max", Arity: 4, Flags: keycall.ReadsKeys | command.Fast, Keys: command.FirstKey, Read: rangeCounter(byMember),
		Summary: "Counts the members in a range of names.", Cost: "O(log N)",
	}, {
		Name: "ZREMRANGEBYRANK", Syntax: "key start stop", Arity: 4, Keys: command.FirstKey, Write: rangeRemover(byRank),
		Summary: "Removes a range of ranks.", Cost: "O(log N)",
	}, {
		Name: "ZREMRANGEBYSCORE", Syntax: "key min max", Arity: 4, Keys: command.FirstKey, Write: rangeRemover(byScore),
		Summary: "Removes a range of scores.", Cost: "O(log N)",
	}, {
		Name: "ZREMRANGEBYLEX", Syntax: "key min max", Arity: 4, Keys: command.FirstKey, Write: rangeRemover(byMember),
		Summary: "Removes a range of names.", Cost: "O(log N)",
	}}
}

func parseBound(by zsettype.By, arg []byte) (b zsettype.Bound, err error) {
	if by == zsettype.ByRank {
		b.Rank, err = command.ParseInteger(arg)
		return b, err
	}
	arg, b.Exclusive = bytes.CutPrefix(arg, []byte("("))
	switch {
	case by == zsettype.ByScore:
		var ok bool
		if b.Score, _, ok = parseDouble(bytes.TrimLeft(arg, " ")); !ok && len(arg) > 0 {
			err = refusal.Error("ERR min or max is not a float")
		}
	case b.Exclusive:
		b.Member = arg
	case bytes.HasPrefix(arg, []byte("[")):
		b.Member = arg[1:]
	case string(arg) == "+":
		b.Score = math.Inf(1)
	case string(arg) == "-":
		b.Score = math.Inf(-1)
	default:
		err = refusal.Error("ERR min or max not valid string range item")
	}
	return b, err
}

func parseBounds(r *zsettype.Range, low, high []byte) (err error) {
	if r.Reverse && r.By != zsettype.ByRank {
		low, high = high, low
	}
	if r.Min, err = parseBound(r.By, low); err == nil {
		r.Max, err = parseBound(r.By, high)
	}
	return err
}

// rangeQuery is the arguments of ZRANGE and its relatives.
type rangeQuery struct {
	zsettype.Range
	open       bool // options may set the kind and the direction
	stores     bool
	withScores bool
}

func fixedRange(by zsettype.By, reverse bool) command.ReadHandler {
	return rangeQuery{Range: zsettype.Range{By: by, Reverse: reverse}}.list
}

// parse takes the two bounds and the options.
func (q *rangeQuery) parse(args [][]byte) (err error) {
	for rest := args[2:]; len(rest) > 0 && err == nil; rest = rest[1:] {
		switch arg := rest[0]; {
		case command.IsWord(arg, "WITHSCORES") && !q.stores:
			q.withScores = true
		case command.IsWord(arg, "LIMIT") && len(rest) > 2:
			if q.Offset, err = command.ParseInteger(rest[1]); err == nil {
				q.Count, err = command.ParseInteger(rest[2])
			}
			q.Limited, rest = true, rest[2:]
		case command.IsWord(arg, "REV") && q.open && !q.Reverse:
			q.Reverse = true
		case command.IsWord(arg, "BYSCORE") && q.open && q.By == zsettype.ByRank:
			q.By = zsettype.ByScore
		case command.IsWord(arg, "BYLEX") && q.open && q.By == zsettype.ByRank:
			q.By = zsettype.ByMember
		default:
			err = command.ErrSyntax
		}
	}
	switch {
	case err != nil:
		return err
	case q.Limited && q.Count != -1 && q.By == zsettype.ByRank:
		return refusal.Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	case q.withScores && q.By == zsettype.ByMember:
		return refusal.Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
	}
	return parseBounds(&q.Range, args[0], args[1])
}

func (q rangeQuery) list(c *command.Call, args [][]byte) error {
	if err := q.parse(args[2:]); err != nil {
		return err
	}
	return readScored(c, args[1], func(s *zsettype.Set) error {
		from, to := s.Ranks(q.Range)
		s.Walk(from, to, q.Reverse)(startScored(c, to-from, q.withScores).send)
		return nil
	})
}

func storeRange(c *command.Call, args [][]byte) (command.Write, error) {
	q := rangeQuery{open: true, stores: true}
	if err := q.parse(args[3:]); err != nil {
		return command.Write{}, err
	}
	op := &zsettype.StoreRange{Name: keycall.KeyName(c, args[1]), From: args[2], Range: q.Range}
	w, err := keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
	w.StoredBytes = peekScored(c, args[2]).MoveBytes(math.MaxInt64)
	return w, err
}

func rangeCounter(by zsettype.By) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		r := zsettype.Range{By: by}
		if err := parseBounds(&r, args[2], args[3]); err != nil {
			return err
		}
		return readScored(c, args[1], func(s *zsettype.Set) error {
			from, to := s.Ranks(r)
			c.Integer(int64(to - from))
			return nil
		})
	}
}

func rangeRemover(by zsettype.By) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		op := &zsettype.RemoveRange{Name: keycall.KeyName(c, args[1]), Range: zsettype.Range{By: by}}
		if err := parseBounds(&op.Range, args[2], args[3]); err != nil {
			return command.Write{}, err
		}
		return keycall.Write(c, op, keycall.ResultAsCount)
	}
}
