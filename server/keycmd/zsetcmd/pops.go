package zsetcmd

import (
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/zsettype"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

func sortedPopCommands() []command.Command {
	const cost = "O(log N + members taken)"
	allButTimeout := command.KeyRange{First: 1, Last: -2, Step: 1}
	return []command.Command{{
		Name: "ZPOPMIN", Syntax: "key [count]", Arity: -2, Flags: command.Fast, Keys: command.FirstKey, Write: scoredPopper(false),
		Summary: "Takes the lowest members.", Cost: cost,
	}, {
		Name: "ZPOPMAX", Syntax: "key [count]", Arity: -2, Flags: command.Fast, Keys: command.FirstKey, Write: scoredPopper(true),
		Summary: "Takes the highest members.", Cost: cost,
	}, {
		Name: "ZMPOP", Syntax: "numkeys key [key ...] <MIN | MAX> [COUNT count]", Arity: -4, Write: popFirstScored,
		Summary: "Takes members from the first key that has any.", Cost: cost,
	}, {
		Name: "BZPOPMIN", Syntax: "key [key ...] timeout", Arity: -3, Flags: command.Fast | command.Blocks, Keys: allButTimeout, Write: scoredAwaiter(false),
		Summary: "Takes the lowest member of the first key that has any, or waits for one.", Cost: "O(log N)",
	}, {
		Name: "BZPOPMAX", Syntax: "key [key ...] timeout", Arity: -3, Flags: command.Fast | command.Blocks, Keys: allButTimeout, Write: scoredAwaiter(true),
		Summary: "Takes the highest member of the first key that has any, or waits for one.", Cost: "O(log N)",
	}, {
		Name: "BZMPOP", Syntax: "timeout numkeys key [key ...] <MIN | MAX> [COUNT count]", Arity: -5, Flags: command.Blocks, Write: awaitFirstScored,
		Summary: "Is ZMPOP, but waits for a member.", Cost: cost,
	}}
}

// poppedReplier starts the reply with header, and writes the members by the writer that it returns.
func poppedReplier(header func(c *command.Call, key []byte, count int) scoredWriter) command.Replier {
	return keycall.ResultReplier(func(c *command.Call, result keyspace.Result) {
		key, members := zsettype.Popped(result.Text)
		w := header(c, key, int(result.Count))
		for member, score := range members {
			w.add(member, score)
		}
	})
}

var (
	poppedAsOne = poppedReplier(func(c *command.Call, _ []byte, count int) scoredWriter {
		c.Array(2 * count)
		return scoredWriter{Call: c, withScores: true}
	})
	poppedAsList = poppedReplier(func(c *command.Call, _ []byte, count int) scoredWriter { return startScored(c, count, true) })

	poppedAsKeyAndOne = poppedReplier(func(c *command.Call, key []byte, count int) scoredWriter {
		if count == 0 {
			c.NullArray()
		} else {
			c.Array(3)
			c.Bulk(key)
		}
		return scoredWriter{Call: c, withScores: true}
	})
	poppedAsKeyAndList = poppedReplier(func(c *command.Call, key []byte, count int) scoredWriter {
		if count == 0 {
			c.NullArray()
		} else {
			c.Array(2)
			c.Bulk(key)
			c.Array(count)
		}
		return scoredWriter{Call: c, withScores: true, paired: true}
	})
)

func scoredPopper(highest bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (_ command.Write, err error) {
		op := &zsettype.Pop{DB: c.DB, Keys: [][]byte{args[1]}, Highest: highest, Count: 1}
		if len(args) == 2 {
			return popScored(c, op, poppedAsOne)
		}
		if len(args) > 3 {
			return command.Write{}, command.ErrSyntax
		}
		if op.Count, err = keycall.ParseAtLeast(args[2], 0, keycall.ErrNotPositive); err != nil {
			return command.Write{}, err
		}
		return popScored(c, op, poppedAsList)
	}
}

func popScored(c *command.Call, op *zsettype.Pop, reply command.Replier) (command.Write, error) {
	w, err := keycall.Write(c, op, reply)
	for i := 0; i < len(op.Keys) && op.Count > 1 && w.StoredBytes == 0; i++ {
		w.StoredBytes = peekScored(c, op.Keys[i]).MoveBytes(op.Count)
	}
	w.ReplyBytes = w.StoredBytes
	return w, err
}

// parseScoredPop takes the arguments from numkeys on.
func parseScoredPop(c *command.Call, args [][]byte) (op *zsettype.Pop, keys [][]byte, err error) {
	p, err := keycall.ParseMultiPop(args, func(end []byte) (highest bool, err error) {
		if highest = command.IsWord(end, "MAX"); !highest && !command.IsWord(end, "MIN") {
			err = command.ErrSyntax
		}
		return highest, err
	})
	return &zsettype.Pop{DB: c.DB, Keys: c.KeysToTake(p.Keys), Highest: p.End, Count: p.Count}, p.Keys, err
}

func popFirstScored(c *command.Call, args [][]byte) (command.Write, error) {
	op, _, err := parseScoredPop(c, args[1:])
	if err != nil {
		return command.Write{}, err
	}
	return popScored(c, op, poppedAsKeyAndList)
}

func awaitFirstScored(c *command.Call, args [][]byte) (command.Write, error) {
	op, keys, err := parseScoredPop(c, args[2:])
	if err != nil {
		return command.Write{}, err
	}
	return awaitScored(c, op, keys, args[1], poppedAsKeyAndList)
}

func scoredAwaiter(highest bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		keys := args[1 : len(args)-1]
		op := &zsettype.Pop{DB: c.DB, Keys: c.KeysToTake(keys), Highest: highest, Count: 1}
		return awaitScored(c, op, keys, args[len(args)-1], poppedAsKeyAndOne)
	}
}

func awaitScored(c *command.Call, op *zsettype.Pop, keys [][]byte, seconds []byte, reply command.Replier) (command.Write, error) {
	timeout, err := command.ParseTimeout(c, seconds)
	if err != nil {
		return command.Write{}, err
	}
	w, err := popScored(c, op, reply)
	w.Wait = &command.Wait{Keys: keys, Timeout: timeout, Line: zsettype.Type.Name, Available: availableScored}
	return w, err
}

func availableScored(c *command.Call, key []byte) (int, error) {
	value, err := keycall.PeekValue(c, key)
	if err != nil {
		return 0, err
	}
	return zsettype.Len(value)
}
