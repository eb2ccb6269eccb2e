// Package streamcmd has the handlers of the commands on streams and their consumer groups.
package streamcmd

import (
	"bytes"
	"iter"
	"math"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/streamtype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

// Commands returns them.
func Commands() []command.Command {
	const trimming, listCost = "<MAXLEN | MINID> [= | ~] threshold [LIMIT count]", "O(log N + entries returned)"
	return command.Group("stream", 0, slices.Concat([]command.Command{{
		Name: "XADD", Syntax: "key [NOMKSTREAM] [" + trimming + "] <* | id> field value [field value ...]", Arity: -5, Flags: command.Grows | command.Fast, Keys: command.FirstKey, Write: addEntry,
		Summary: "Appends an entry, and replies with its id.", Cost: "O(log N), and mostly O(1)",
	}, {
		Name: "XTRIM", Syntax: "key " + trimming, Arity: -4, Keys: command.FirstKey, Write: trimStream,
		Summary: "Removes the oldest entries, and replies with how many.", Cost: "O(log N)",
	}, {
		Name: "XDEL", Syntax: "key id [id ...]", Arity: -3, Flags: command.Fast, Keys: command.FirstKey, Write: deleteEntries,
		Summary: "Removes entries, and replies with how many were there.", Cost: "O(log N) for each id",
	}, {
		Name: "XSETID", Syntax: "key last-id [ENTRIESADDED count] [MAXDELETEDID id]", Arity: -3, Flags: command.Fast, Keys: command.FirstKey, Write: setStreamHistory,
		Summary: "Sets the id that new entries must be above.", Cost: "O(log N)",
	}, {
		Name: "XLEN", Syntax: "key", Arity: 2, Flags: keycall.ReadsKeys | command.Fast, Keys: command.FirstKey, Read: countEntries,
		Summary: "Counts the entries.", Cost: "O(1)",
	}, {
		Name: "XRANGE", Syntax: "key start end [COUNT count]", Arity: -4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: entryLister(false),
		Summary: "Lists the entries in a range of ids.", Cost: listCost,
	}, {
		Name: "XREVRANGE", Syntax: "key end start [COUNT count]", Arity: -4, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: entryLister(true),
		Summary: "Is XRANGE, newest first.", Cost: listCost,
	}, {
		Name: "XRESTORE", Syntax: "key record", Arity: 3, Flags: command.Admin | command.Grows, Keys: command.FirstKey, Write: restoreStream,
		Summary: "Adds one line of a dump to a stream. `feedline import dump` uses it.", Cost: "O(log N + bytes)",
	}}, streamReadCommands(), streamGroupCommands(), streamPendingCommands(), streamInfoCommands()))
}

func readStream(c *command.Call, key []byte, read func(*streamtype.Stream) error) error {
	return streamtype.Read(c.Cache, c.DB, key, c.Now, read)
}

// readEntries is readStream once there is memory for the entries that it may load.
func readEntries(c *command.Call, key []byte, read func(*streamtype.Stream) error) error {
	return readStream(c, key, func(s *streamtype.Stream) error {
		if !c.Expect(s.AverageBytes()) {
			return nil
		}
		return read(s)
	})
}

// deliveredBytes estimates the reply of a write that gives up to count entries of a key's stream.
func deliveredBytes(c *command.Call, key []byte, count int64) int {
	value, _ := keycall.PeekValue(c, key) // the write itself reports any failure
	s, err := streamtype.Open(c.DB, value, nil)
	if err != nil {
		return 0
	}
	return int(min(count, int64(s.Len()), streamtype.MaxDelivered)) * s.AverageBytes()
}

func writeEntryID(c *command.Call, id streamtype.ID) {
	var text [41]byte
	c.Bulk(id.Append(text[:0]))
}

func writeEntry(c *command.Call, e streamtype.Entry) {
	c.Array(2)
	writeEntryID(c, e.ID)
	count, texts := e.Fields()
	if count == 0 {
		c.NullArray()
		return
	}
	c.Array(count)
	for text := range texts {
		c.Bulk(text)
	}
}

// sendEach writes an array for a read, and sends it as it gathers.
func sendEach[T any](c *command.Call, count int, items iter.Seq[T], write func(*command.Call, T)) {
	c.Array(count)
	for item := range items {
		if write(c, item); !c.Spill() {
			return
		}
	}
}

func addEntry(c *command.Call, args [][]byte) (_ command.Write, err error) {
	op, rest := &streamtype.Add{Name: keycall.KeyName(c, args[1])}, args[2:]
	var trim trimOptions
	for used := 1; len(rest) > 0 && used > 0 && err == nil; rest = rest[used:] {
		if command.IsWord(rest[0], "NOMKSTREAM") {
			op.OnlyExisting, used = true, 1
		} else {
			used, err = trim.take(rest)
		}
	}
	if err == nil && len(rest) > 0 && string(rest[0]) != "*" {
		time, open := bytes.CutSuffix(rest[0], []byte("-*"))
		op.TimeGiven, op.SequenceGiven = true, !open
		if op.ID, err = streamtype.ParseID(time, 0); open && slices.Contains(time, '-') {
			err = streamtype.ErrInvalidID
		}
	}
	if err == nil {
		op.Trimming, err = trim.finish(false)
	}
	switch {
	case err != nil:
		return command.Write{}, err
	case len(rest) < 3 || len(rest)%2 == 0:
		return command.Write{}, c.Command.WrongArity()
	case op.SequenceGiven && op.ID == streamtype.ID{}:
		return command.Write{}, refusal.Error("ERR The ID specified in XADD must be greater than 0-0")
	}
	op.Fields = slices.Clone(rest[1:])
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsText)
}

func trimStream(c *command.Call, args [][]byte) (_ command.Write, err error) {
	var trim trimOptions
	for rest := args[2:]; len(rest) > 0 && err == nil; {
		var used int
		if used, err = trim.take(rest); used == 0 && err == nil {
			err = command.ErrSyntax
		}
		rest = rest[used:]
	}
	op := &streamtype.Trim{Name: keycall.KeyName(c, args[1])}
	if err == nil {
		op.Trimming, err = trim.finish(true)
	}
	if err != nil {
		return command.Write{}, err
	}
	return keycall.Write(c, op, keycall.ResultAsCount)
}

func deleteEntries(c *command.Call, args [][]byte) (command.Write, error) {
	ids, err := parseEntryIDs(args[2:])
	if err != nil {
		return command.Write{}, err
	}
	return keycall.Write(c, &streamtype.Delete{Name: keycall.KeyName(c, args[1]), IDs: ids}, keycall.ResultAsCount)
}

func setStreamHistory(c *command.Call, args [][]byte) (_ command.Write, err error) {
	op := &streamtype.SetHistory{Name: keycall.KeyName(c, args[1])}
	h := &op.History
	h.LastID, err = streamtype.ParseID(args[2], 0)
	for option := range slices.Chunk(args[3:], 2) {
		switch {
		case err != nil:
		case len(option) == 2 && command.IsWord(option[0], "ENTRIESADDED"):
			var added int64
			added, err = parseNotNegative(option[1], "ERR entries_added must be positive")
			h.Added, op.AddedGiven = uint64(added), true
		case len(option) == 2 && command.IsWord(option[0], "MAXDELETEDID"):
			if h.MaxDeletedID, err = streamtype.ParseID(option[1], 0); h.LastID.Less(h.MaxDeletedID) {
				err = refusal.Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
			}
		default:
			err = command.ErrSyntax
		}
	}
	if err != nil {
		return command.Write{}, err
	}
	return keycall.Write(c, op, keycall.ResultAsOK)
}

func countEntries(c *command.Call, args [][]byte) error {
	value, err := c.Cache.Get(c.DB, args[1], c.Now)
	if err != nil {
		return err
	}
	s, err := streamtype.Open(c.DB, value, nil)
	if err == nil {
		c.Integer(int64(s.Len()))
	}
	return err
}

func entryLister(reverse bool) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		start, end := args[2], args[3]
		if reverse {
			start, end = end, start
		}
		first, last, err := parseInterval(start, end)
		count := int64(math.MaxInt64)
		for rest := args[4:]; len(rest) > 0 && err == nil; rest = rest[2:] {
			if len(rest) < 2 || !command.IsWord(rest[0], "COUNT") {
				return command.ErrSyntax
			}
			count, err = command.ParseInteger(rest[1])
		}
		if err != nil {
			return err
		}
		return readEntries(c, args[1], func(s *streamtype.Stream) error {
			if count <= 0 && s.Exists {
				c.NullArray()
				return nil
			}
			from, to := s.Ranks(first, last)
			size := int(min(max(count, 0), int64(to-from)))
			if reverse {
				from = to - size
			}
			sendEach(c, size, s.Walk(from, from+size, reverse), writeEntry)
			return nil
		})
	}
}

func restoreStream(c *command.Call, args [][]byte) (command.Write, error) {
	record, err := dump.Parse(args[2])
	if err != nil {
		return command.Write{}, err
	}
	op, err := streamtype.RestoreOf(keyspace.Name{DB: c.DB, Key: args[1]}, record)
	if err != nil {
		return command.Write{}, err
	}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsOK)
}
