// Package zsetcmd has the handlers of the commands on sorted sets.
package zsetcmd

import (
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/zsettype"
	"feedline/engine/refusal"
	"feedline/engine/strtod"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
	"feedline/server/resp"
)

const errScoreNotFloat = refusal.Error("ERR value is not a valid float")

// Commands returns them.
func Commands() []command.Command {
	const fastRead, fastGrowth = keycall.ReadsKeys | command.Fast, command.Grows | command.Fast
	return command.Group("sorted-set", 0, slices.Concat([]command.Command{{
		Name: "ZADD", Syntax: "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", Arity: -4, Flags: fastGrowth, Keys: command.FirstKey, Write: scoreSetter(false),
		Summary: "Adds members or changes their scores, and replies with how many are new.", Cost: "O(log N) for each member",
	}, {
		Name: "ZINCRBY", Syntax: "key increment member", Arity: 4, Flags: fastGrowth, Keys: command.FirstKey, Write: scoreSetter(true),
		Summary: "Adds to a member's score.", Cost: "O(log N)",
	}, {
		Name: "ZREM", Syntax: "key member [member ...]", Arity: -3, Flags: command.Fast, Keys: command.FirstKey, Write: removeScored,
		Summary: "Removes members, and the key with the last of them.", Cost: "O(log N) for each member",
	}, {
		Name: "ZCARD", Syntax: "key", Arity: 2, Flags: fastRead, Keys: command.FirstKey, Read: countScored,
		Summary: "Counts the members.", Cost: "O(1)",
	}, {
		Name: "ZSCORE", Syntax: "key member", Arity: 3, Flags: fastRead, Keys: command.FirstKey, Read: scoreGetter(false),
		Summary: "Replies with a member's score, or nil.", Cost: "O(1)",
	}, {
		Name: "ZMSCORE", Syntax: "key member [member ...]", Arity: -3, Flags: fastRead, Keys: command.FirstKey, Read: scoreGetter(true),
		Summary: "Replies with each member's score, or nil.", Cost: "O(members asked for)",
	}, {
		Name: "ZRANK", Syntax: "key member [WITHSCORE]", Arity: -3, Flags: fastRead, Keys: command.FirstKey, Read: rankGetter(false),
		Summary: "Replies with how many members come before this one, or nil.", Cost: "O(log N)",
	}, {
		Name: "ZREVRANK", Syntax: "key member [WITHSCORE]", Arity: -3, Flags: fastRead, Keys: command.FirstKey, Read: rankGetter(true),
		Summary: "Replies with how many members come after this one, or nil.", Cost: "O(log N)",
	}, {
		Name: "ZRANDMEMBER", Syntax: "key [count [WITHSCORES]]", Arity: -2, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: sampleScored,
		Summary: "Replies with random members, which may repeat if the count is negative.", Cost: "O(log N) for each member",
	}, {
		Name: "ZSCAN", Syntax: "key cursor [MATCH pattern] [COUNT count]", Arity: -3, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: scanScored,
		Summary: "Lists members and scores, a page at a time.", Cost: "O(count)",
	}}, sortedRangeCommands(), sortedPopCommands(), sortedCombinationCommands()))
}

// parseDouble is strtod.Parse without NaN.
func parseDouble(arg []byte) (f float64, inRange, ok bool) {
	if f, inRange, ok = strtod.Parse(string(arg)); math.IsNaN(f) {
		return 0, false, false
	}
	return f, inRange, ok
}

func parseScore(arg []byte, invalid error) (float64, error) {
	if score, inRange, _ := parseDouble(arg); inRange {
		return score, nil
	}
	return 0, invalid
}

// scoredWriter writes a list of members. With scores, it is of pairs in RESP3, and flat in RESP2.
type scoredWriter struct {
	*command.Call
	withScores, paired bool
}

func startScored(c *command.Call, count int, withScores bool) scoredWriter {
	if withScores && !c.RESP3 {
		count *= 2
	}
	c.Array(count)
	return scoredWriter{c, withScores, withScores && c.RESP3}
}

func (w scoredWriter) add(member []byte, score float64) {
	if w.paired {
		w.Array(2)
	}
	if w.Bulk(member); w.withScores {
		w.Double(score)
	}
}

// send is add for a read, and reports whether to go on.
func (w scoredWriter) send(member []byte, score float64) bool {
	w.add(member, score)
	return w.Spill()
}

func readScored(c *command.Call, key []byte, read func(*zsettype.Set) error) error {
	return zsettype.Read(c.Cache, c.DB, key, c.Now, read)
}

// peekScored is for estimates by a key's size. It is empty for any other type, and after a failure, which the write itself reports.
func peekScored(c *command.Call, key []byte) *zsettype.Set {
	value, _ := keycall.PeekValue(c, key)
	if !zsettype.Type.Holds(value) {
		value = nil
	}
	s, _ := zsettype.Open(c.DB, value, nil)
	return s
}

var resultAsScore = keycall.ResultReplier(func(c *command.Call, result keyspace.Result) {
	for _, score := range zsettype.Members(result.Text) {
		c.Double(score)
		return
	}
	c.Null()
})

func scoreSetter(increment bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		op := &zsettype.Add{Name: keycall.KeyName(c, args[1]), Increment: increment}
		pairs := takeAddOptions(op, args[2:])
		switch {
		case len(pairs) == 0 || len(pairs)%2 != 0:
			return command.Write{}, command.ErrSyntax
		case op.OnlyNew && op.OnlyExisting:
			return command.Write{}, refusal.Error("ERR XX and NX options at the same time are not compatible")
		case op.OnlyNew && (op.OnlyGreater || op.OnlyLess), op.OnlyGreater && op.OnlyLess:
			return command.Write{}, refusal.Error("ERR GT, LT, and/or NX options at the same time are not compatible")
		case op.Increment && len(pairs) > 2:
			return command.Write{}, refusal.Error("ERR INCR option supports a single increment-element pair")
		}
		op.Members = make([]zsettype.Member, len(pairs)/2)
		for i := range op.Members {
			score, err := parseScore(pairs[2*i], errScoreNotFloat)
			if err != nil {
				return command.Write{}, err
			}
			op.Members[i] = zsettype.Member{Name: pairs[2*i+1], Score: score}
		}
		if op.Increment {
			return keycall.GrowingWrite(c, op, &op.Quota, resultAsScore)
		}
		w, err := keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
		w.StoredBytes = scoredRewriteBytes(c, args[1], len(op.Members))
		return w, err
	}
}

func scoredRewriteBytes(c *command.Call, key []byte, members int) int {
	if members <= zsettype.FreeChanges {
		return 0
	}
	return peekScored(c, key).RewriteBytes(members)
}

func takeAddOptions(op *zsettype.Add, args [][]byte) (rest [][]byte) {
	for ; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case command.IsWord(arg, "NX"):
			op.OnlyNew = true
		case command.IsWord(arg, "XX"):
			op.OnlyExisting = true
		case command.IsWord(arg, "GT"):
			op.OnlyGreater = true
		case command.IsWord(arg, "LT"):
			op.OnlyLess = true
		case command.IsWord(arg, "CH"):
			op.CountChanged = true
		case command.IsWord(arg, "INCR"):
			op.Increment = true
		default:
			return args
		}
	}
	return nil
}

func removeScored(c *command.Call, args [][]byte) (command.Write, error) {
	w, err := keycall.Write(c, &zsettype.Remove{Name: keycall.KeyName(c, args[1]), Members: slices.Clone(args[2:])}, keycall.ResultAsCount)
	w.StoredBytes = scoredRewriteBytes(c, args[1], len(args)-2)
	return w, err
}

func countScored(c *command.Call, args [][]byte) error {
	value, err := c.Cache.Get(c.DB, args[1], c.Now)
	if err != nil {
		return err
	}
	count, err := zsettype.Len(value)
	c.Integer(int64(count))
	return err
}

func scoreGetter(many bool) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		return readScored(c, args[1], func(s *zsettype.Set) error {
			if many {
				c.Array(len(args) - 2)
			}
			for i := 2; i < len(args) && c.Spill(); i++ {
				if score, found := s.Score(args[i]); found {
					c.Double(score)
				} else {
					c.Null()
				}
			}
			return nil
		})
	}
}

func rankGetter(reverse bool) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		withScore := len(args) == 4
		if len(args) > 4 {
			return c.Command.WrongArity()
		}
		if withScore && !command.IsWord(args[3], "WITHSCORE") {
			return command.ErrSyntax
		}
		return readScored(c, args[1], func(s *zsettype.Set) error {
			score, found := s.Score(args[2])
			rank := s.Rank(args[2], score)
			if reverse {
				rank = s.Len() - 1 - rank
			}
			switch {
			case found && withScore:
				c.Array(2)
				c.Integer(int64(rank))
				c.Double(score)
			case found:
				c.Integer(int64(rank))
			case withScore:
				c.NullArray()
			default:
				c.Null()
			}
			return nil
		})
	}
}

func scanScored(c *command.Call, args [][]byte) error {
	cursor, err := keycall.ParseScanCursor(args[2])
	if err != nil {
		return err
	}
	return readScored(c, args[1], func(s *zsettype.Set) error {
		page, err := keycall.StartScanPage(c, args[3:], false)
		if err != nil && s.Len() > 0 { // Redis reads the options only once it has found the set
			return err
		}
		var text []byte
		cursor = s.Scan(cursor, func(member []byte, score float64, gone bool) bool {
			if gone {
				return page.Offer(c)
			}
			text = resp.AppendDouble(text[:0], score)
			return page.Offer(c, member, text)
		})
		page.Finish(c, cursor)
		return nil
	})
}
