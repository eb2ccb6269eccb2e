package listcmd

import (
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/listtype"
	"feedline/engine/keyspace/ranktree"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

// queueCommands are those that work at the ends of lists.
func queueCommands() []command.Command {
	const left, right, fastGrowth = listtype.Left, listtype.Right, command.Grows | command.Fast
	const pushed, popped = "key element [element ...]", "key [count]"
	twoKeys, beforeTimeout := command.KeyRange{First: 1, Last: 2, Step: 1}, command.KeyRange{First: 1, Last: -2, Step: 1}
	return []command.Command{{
		Name: "LPUSH", Syntax: pushed, Arity: -3, Flags: fastGrowth, Keys: command.FirstKey, Write: listPusher(left, false),
		Summary: "Adds elements at the left, and replies with the length.", Cost: "O(elements given)",
	}, {
		Name: "RPUSH", Syntax: pushed, Arity: -3, Flags: fastGrowth, Keys: command.FirstKey, Write: listPusher(right, false),
		Summary: "Adds elements at the right, and replies with the length.", Cost: "O(elements given)",
	}, {
		Name: "LPUSHX", Syntax: pushed, Arity: -3, Flags: fastGrowth, Keys: command.FirstKey, Write: listPusher(left, true),
		Summary: "Is LPUSH for a list that exists.", Cost: "O(elements given)",
	}, {
		Name: "RPUSHX", Syntax: pushed, Arity: -3, Flags: fastGrowth, Keys: command.FirstKey, Write: listPusher(right, true),
		Summary: "Is RPUSH for a list that exists.", Cost: "O(elements given)",
	}, {
		Name: "LPOP", Syntax: popped, Arity: -2, Flags: command.Fast, Keys: command.FirstKey, Write: listPopper(left),
		Summary: "Takes elements from the left.", Cost: "O(count)",
	}, {
		Name: "RPOP", Syntax: popped, Arity: -2, Flags: command.Fast, Keys: command.FirstKey, Write: listPopper(right),
		Summary: "Takes elements from the right.", Cost: "O(count)",
	}, {
		Name: "LMPOP", Syntax: "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]", Arity: -4, Write: popFirstList,
		Summary: "Takes elements from the first list that has any.", Cost: "O(keys + count)",
	}, {
		Name: "LMOVE", Syntax: "source destination <LEFT | RIGHT> <LEFT | RIGHT>", Arity: 5, Keys: twoKeys, Write: moveElement,
		Summary: "Moves an element from an end of one list to an end of another, and replies with it.", Cost: "O(1)",
	}, {
		Name: "RPOPLPUSH", Syntax: "source destination", Arity: 3, Keys: twoKeys, Write: moveElement,
		Summary: "Is LMOVE from the right to the left.", Cost: "O(1)",
	}, {
		Name: "BLPOP", Syntax: "key [key ...] timeout", Arity: -3, Flags: command.Blocks, Keys: beforeTimeout, Write: blockingPopper(left),
		Summary: "Takes the left element of the first list that has one, waiting up to so many seconds, or for ever with 0.", Cost: "O(keys)",
	}, {
		Name: "BRPOP", Syntax: "key [key ...] timeout", Arity: -3, Flags: command.Blocks, Keys: beforeTimeout, Write: blockingPopper(right),
		Summary: "Is BLPOP for the right element.", Cost: "O(keys)",
	}, {
		Name: "BLMPOP", Syntax: "timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]", Arity: -5, Flags: command.Blocks, Write: awaitFirstList,
		Summary: "Is LMPOP, waiting as BLPOP does.", Cost: "O(keys + count)",
	}, {
		Name: "BLMOVE", Syntax: "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout", Arity: 6, Flags: command.Blocks, Keys: twoKeys, Write: awaitMove,
		Summary: "Is LMOVE, waiting as BLPOP does.", Cost: "O(1)",
	}, {
		Name: "BRPOPLPUSH", Syntax: "source destination timeout", Arity: 4, Flags: command.Blocks, Keys: twoKeys, Write: awaitMove,
		Summary: "Is BLMOVE from the right to the left.", Cost: "O(1)",
	}}
}

func listPusher(end listtype.End, onlyExists bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		op := &listtype.Push{Name: keycall.KeyName(c, args[1]), End: end, Elements: slices.Clone(args[2:]), OnlyExists: onlyExists}
		return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
	}
}

// popReplier answers a listtype.Pop. head starts the reply, and the elements follow.
func popReplier(missing func(*command.Call), head func(c *command.Call, key []byte, count int)) command.Replier {
	return keycall.ResultReplier(func(c *command.Call, result keyspace.Result) {
		if result.Text == nil {
			missing(c)
			return
		}
		texts := ranktree.Decoder{Rest: result.Text}
		head(c, texts.Text(), int(result.Count))
		keycall.WriteRest(c, texts)
	})
}

var (
	poppedElement  = popReplier((*command.Call).Null, func(*command.Call, []byte, int) {})
	poppedElements = popReplier((*command.Call).NullArray, func(c *command.Call, _ []byte, count int) { c.Array(count) })

	poppedKeyAndElement = popReplier((*command.Call).NullArray, func(c *command.Call, key []byte, _ int) {
		c.Array(2)
		c.Bulk(key)
	})
	poppedKeyAndElements = popReplier((*command.Call).NullArray, func(c *command.Call, key []byte, count int) {
		c.Array(2)
		c.Bulk(key)
		c.Array(count)
	})
)

func popList(c *command.Call, keys [][]byte, end listtype.End, count int64, reply command.Replier) (command.Write, error) {
	op := &listtype.Pop{DB: c.DB, Keys: c.KeysToTake(keys), End: end, Count: count}
	w, err := keycall.Write(c, op, reply)
	for i := 0; i < len(op.Keys) && w.StoredBytes == 0; i++ {
		w.StoredBytes = listBytes(c, op.Keys[i], count)
	}
	w.ReplyBytes = w.StoredBytes
	return w, err
}

func listPopper(end listtype.End) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		if len(args) == 2 {
			return popList(c, args[1:2], end, 1, poppedElement)
		}
		if len(args) > 3 {
			return command.Write{}, c.Command.WrongArity()
		}
		count, err := keycall.ParseAtLeast(args[2], 0, keycall.ErrNotPositive)
		if err != nil {
			return command.Write{}, err
		}
		return popList(c, args[1:2], end, count, poppedElements)
	}
}

func parseListEnd(arg []byte) (listtype.End, error) {
	switch {
	case command.IsWord(arg, "LEFT"):
		return listtype.Left, nil
	case command.IsWord(arg, "RIGHT"):
		return listtype.Right, nil
	}
	return 0, command.ErrSyntax
}

func popFirstList(c *command.Call, args [][]byte) (command.Write, error) {
	p, err := keycall.ParseMultiPop(args[1:], parseListEnd)
	if err != nil {
		return command.Write{}, err
	}
	return popList(c, p.Keys, p.End, p.Count, poppedKeyAndElements)
}

func moveElement(c *command.Call, args [][]byte) (command.Write, error) {
	op := &listtype.Move{From: keycall.KeyName(c, args[1]), To: args[2], FromEnd: listtype.Right, ToEnd: listtype.Left}
	if len(args) > 3 {
		var fromErr, toErr error
		op.FromEnd, fromErr = parseListEnd(args[3])
		if op.ToEnd, toErr = parseListEnd(args[4]); fromErr != nil || toErr != nil {
			return command.Write{}, command.ErrSyntax
		}
	}
	w, err := keycall.Write(c, op, keycall.ResultAsText)
	w.StoredBytes = listBytes(c, args[1], 1)
	return w, err
}

// awaitLists makes a write wait for an element in one of the keys.
func awaitLists(c *command.Call, w command.Write, keys [][]byte, seconds []byte) (command.Write, error) {
	timeout, err := command.ParseTimeout(c, seconds)
	w.Wait = &command.Wait{Keys: keys, Timeout: timeout, Line: listtype.Type.Name, Available: availableElements}
	return w, err
}

func availableElements(c *command.Call, key []byte) (int, error) {
	l, err := peekList(c, key)
	return l.Len(), err
}

func blockingPopper(end listtype.End) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		keys := args[1 : len(args)-1]
		w, err := popList(c, keys, end, 1, poppedKeyAndElement)
		if err != nil {
			return w, err
		}
		return awaitLists(c, w, keys, args[len(args)-1])
	}
}

func awaitFirstList(c *command.Call, args [][]byte) (w command.Write, err error) {
	p, err := keycall.ParseMultiPop(args[2:], parseListEnd)
	if err == nil {
		w, err = popList(c, p.Keys, p.End, p.Count, poppedKeyAndElements)
	}
	if err != nil {
		return w, err
	}
	return awaitLists(c, w, p.Keys, args[1])
}

func awaitMove(c *command.Call, args [][]byte) (command.Write, error) {
	w, err := moveElement(c, args[:len(args)-1])
	if err != nil {
		return w, err
	}
	return awaitLists(c, w, args[1:2], args[len(args)-1])
}
