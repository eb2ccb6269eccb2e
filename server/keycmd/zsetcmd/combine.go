package zsetcmd

import (
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/zsettype"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
	"feedline/server/keycmd/setcmd"
)

func sortedCombinationCommands() []command.Command {
	const (
		keys, weights = "numkeys key [key ...]", " [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX>]"
		sorting       = " + M log M for a result of M)"
		unionCost     = "O(all members" + sorting
		interCost     = "O(smallest set * keys" + sorting
		diffCost      = "O(first set * keys" + sorting
	)
	return []command.Command{{
		Name: "ZUNION", Syntax: keys + weights + " [WITHSCORES]", Arity: -3, Flags: keycall.ReadsKeys, Read: combinationLister(zsettype.Union),
		Summary: "Lists the members that are in any of the keys.", Cost: unionCost,
	}, {
		Name: "ZINTER", Syntax: keys + weights + " [WITHSCORES]", Arity: -3, Flags: keycall.ReadsKeys, Read: combinationLister(zsettype.Intersection),
		Summary: "Lists the members that are in all of the keys.", Cost: interCost,
	}, {
		Name: "ZDIFF", Syntax: keys + " [WITHSCORES]", Arity: -3, Flags: keycall.ReadsKeys, Read: combinationLister(zsettype.Difference),
		Summary: "Lists the members that are only in the first key.", Cost: diffCost,
	}, {
		Name: "ZINTERCARD", Syntax: keys + " [LIMIT limit]", Arity: -3, Flags: keycall.ReadsKeys, Read: countScoredIntersection,
		Summary: "Counts the members that are in all of the keys.", Cost: "O(smallest set * keys)",
	}, {
		Name: "ZUNIONSTORE", Syntax: "destination " + keys + weights, Arity: -4, Flags: command.Grows, Keys: command.FirstKey, Write: combinationStorer(zsettype.Union),
		Summary: "Replaces a key with a union.", Cost: unionCost,
	}, {
		Name: "ZINTERSTORE", Syntax: "destination " + keys + weights, Arity: -4, Flags: command.Grows, Keys: command.FirstKey, Write: combinationStorer(zsettype.Intersection),
		Summary: "Replaces a key with an intersection.", Cost: interCost,
	}, {
		Name: "ZDIFFSTORE", Syntax: "destination " + keys, Arity: -4, Flags: command.Grows, Keys: command.FirstKey, Write: combinationStorer(zsettype.Difference),
		Summary: "Replaces a key with a difference.", Cost: diffCost,
	}}
}

// combinationQuery is the arguments of ZUNION and its relatives.
type combinationQuery struct {
	zsettype.Combination
	lists, counts bool
	withScores    bool
	limit         int64
}

// parse takes the arguments from numkeys on.
func (q *combinationQuery) parse(c *command.Call, args [][]byte) error {
	count, err := command.ParseInteger(args[0])
	switch {
	case err != nil:
		return err
	case count < 1:
		return refusal.Errorf("ERR at least 1 input key is needed for '%s' command", c.Command.Label)
	case count >= int64(len(args)):
		return command.ErrSyntax
	}
	q.Keys = slices.Clone(args[1 : 1+count])
	weighs := q.Operator != zsettype.Difference && !q.counts
	for rest := args[1+count:]; len(rest) > 0 && err == nil; rest = rest[1:] {
		switch arg := rest[0]; {
		case command.IsWord(arg, "WEIGHTS") && weighs && len(rest) > len(q.Keys):
			q.Weights = make([]float64, count)
			for i := 0; i < len(q.Weights) && err == nil; i++ {
				q.Weights[i], err = parseScore(rest[1+i], refusal.Error("ERR weight value is not a float"))
			}
			rest = rest[count:]
		case command.IsWord(arg, "AGGREGATE") && weighs && len(rest) > 1:
			q.Aggregate, err = parseAggregate(rest[1])
			rest = rest[1:]
		case command.IsWord(arg, "WITHSCORES") && q.lists:
			q.withScores = true
		case command.IsWord(arg, "LIMIT") && q.counts && len(rest) > 1:
			if q.limit, err = command.ParseInteger(rest[1]); err != nil || q.limit < 0 {
				err = refusal.Error("ERR LIMIT can't be negative")
			}
			rest = rest[1:]
		default:
			err = command.ErrSyntax
		}
	}
	return err
}

func parseAggregate(arg []byte) (zsettype.Aggregate, error) {
	switch {
	case command.IsWord(arg, "SUM"):
		return zsettype.Sum, nil
	case command.IsWord(arg, "MIN"):
		return zsettype.Min, nil
	case command.IsWord(arg, "MAX"):
		return zsettype.Max, nil
	}
	return 0, command.ErrSyntax
}

// read parses the request, and calls read with its keys as of one moment.
func (q *combinationQuery) read(c *command.Call, args [][]byte, read func(*zsettype.Sources) error) error {
	if err := q.parse(c, args[1:]); err != nil {
		return err
	}
	sources := q.Sources()
	return keycall.OpenTogether(c, q.Keys, func(_ int, value keyspace.Value, stored kv.Reader) error {
		return sources.Add(c.DB, value, stored)
	}, func() error { return read(sources) })
}

func combinationLister(operator zsettype.Operator) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		q := combinationQuery{Combination: zsettype.Combination{Operator: operator}, lists: true}
		return q.read(c, args, func(sources *zsettype.Sources) error {
			// The result is sorted in memory, so it has the limit of a request.
			if size, limit := int64(sources.Bytes()), c.HeldBytesLimit(); size > limit {
				return refusal.TooLargef("OOM combining these sorted sets may take %d bytes, and the limit under this maxmemory is %d", size, limit)
			}
			if !c.Expect(sources.Bytes()) {
				return nil
			}
			members, err := sources.Members()
			c.Pinned = sources.Bytes()
			w := startScored(c, len(members), q.withScores)
			for i := 0; err == nil && i < len(members) && w.send(members[i].Name, members[i].Score); i++ {
			}
			return err
		})
	}
}

func countScoredIntersection(c *command.Call, args [][]byte) error {
	q := combinationQuery{Combination: zsettype.Combination{Operator: zsettype.Intersection}, counts: true}
	return q.read(c, args, func(sources *zsettype.Sources) error {
		var count int64
		for range sources.Filtered() {
			if count++; count == q.limit {
				break
			}
		}
		c.Integer(count)
		return sources.Err()
	})
}

func combinationStorer(operator zsettype.Operator) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		q := combinationQuery{Combination: zsettype.Combination{Operator: operator}}
		if err := q.parse(c, args[2:]); err != nil {
			return command.Write{}, err
		}
		op := &zsettype.StoreCombined{Name: keycall.KeyName(c, args[1]), Combination: q.Combination}
		w, err := keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
		for _, key := range q.Keys {
			w.StoredBytes += peekScored(c, key).MoveBytes(math.MaxInt64) + setcmd.StoredBytes(c, key, math.MaxInt64)
		}
		return w, err
	}
}
