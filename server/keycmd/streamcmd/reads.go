package streamcmd

import (
	"math"
	"strconv"
	"time"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/streamtype"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

func streamReadCommands() []command.Command {
	const options, streams = "[COUNT count] [BLOCK milliseconds] ", "STREAMS key [key ...] id [id ...]"
	return []command.Command{{
		Name: "XREAD", Syntax: options + streams, Arity: -4, Flags: keycall.ReadsKeys | command.Blocks, Read: readStreams, Waits: streamWaits(false), Await: awaitStreams,
		Summary: "Lists each stream's entries above an id, or waits for one.", Cost: "O(log N + entries returned) for each key",
	}, {
		Name: "XREADGROUP", Syntax: "GROUP group consumer " + options + "[NOACK] " + streams, Arity: -7, Flags: command.Blocks, Write: deliverEntries, Waits: streamWaits(true),
		Summary: "Gives a consumer up to 2,000 entries that are new to its group, or waits for one. With an id, gives its pending entries again.", Cost: "O(log N) for each entry",
	}}
}

// streamQuery is the arguments of XREAD or XREADGROUP.
type streamQuery struct {
	group, consumer []byte
	grouped, noAck  bool
	count           int64
	waits           bool
	timeout         time.Duration
	keys, ids       [][]byte
}

func parseStreamQuery(c *command.Call, args [][]byte, forGroup bool) (q streamQuery, err error) {
	rest := args[1:]
	for ; err == nil && (len(rest) < 2 || !command.IsWord(rest[0], "STREAMS")); rest = rest[min(1, len(rest)):] {
		switch {
		case len(rest) > 1 && command.IsWord(rest[0], "COUNT"):
			q.count, err = command.ParseInteger(rest[1])
			rest = rest[1:]
		case len(rest) > 1 && command.IsWord(rest[0], "BLOCK"):
			q.timeout, err = parseBlock(c, rest[1])
			q.waits, rest = true, rest[1:]
		case len(rest) > 2 && command.IsWord(rest[0], "GROUP"):
			q.grouped, q.group, q.consumer, rest, err = true, rest[1], rest[2], rest[2:], onlyForGroup(forGroup, "GROUP")
		case len(rest) > 0 && command.IsWord(rest[0], "NOACK"):
			q.noAck, err = true, onlyForGroup(forGroup, "NOACK")
		default:
			err = command.ErrSyntax
		}
	}
	switch {
	case err != nil:
		return q, err
	case len(rest)%2 == 0 && forGroup:
		return q, refusal.Error("ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified.")
	case len(rest)%2 == 0:
		return q, refusal.Error("ERR Unbalanced 'xread' list of streams: for each stream key an ID or '$' must be specified.")
	case forGroup && !q.grouped:
		return q, refusal.Error("ERR Missing GROUP option for XREADGROUP")
	case q.count <= 0:
		q.count = math.MaxInt64
	}
	q.keys, q.ids = rest[1:1+len(rest)/2], rest[1+len(rest)/2:]
	return q, nil
}

func onlyForGroup(forGroup bool, option string) error {
	if forGroup {
		return nil
	}
	return refusal.Errorf("ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", option)
}

func parseBlock(c *command.Call, arg []byte) (time.Duration, error) {
	switch milliseconds, err := command.ParseInteger(arg); {
	case err != nil:
		return 0, refusal.Error("ERR timeout is not an integer or out of range")
	case milliseconds < 0:
		return 0, refusal.Error("ERR timeout is negative")
	case milliseconds > math.MaxInt64-c.Now:
		return 0, refusal.Error("ERR timeout is out of range")
	default:
		return time.Duration(min(milliseconds, int64(math.MaxInt64/time.Millisecond))) * time.Millisecond, nil
	}
}

// streamWaits tells a request that may wait. A consumer that asks for its pending entries always gets an answer.
func streamWaits(forGroup bool) func(*command.Call, [][]byte) bool {
	return func(c *command.Call, args [][]byte) bool {
		q, err := parseStreamQuery(c, args, forGroup)
		for _, id := range q.ids {
			q.waits = q.waits && (!forGroup || string(id) == ">")
		}
		return err == nil && q.waits
	}
}

// resolveAfter returns the id above which XREAD lists a stream.
func resolveAfter(s *streamtype.Stream, arg []byte) (streamtype.ID, error) {
	switch text := string(arg); {
	case text == "+" && s.Len() > 0:
		return s.IDAt(s.Len() - 1).Previous(), nil
	case text == "$" || text == "+":
		return s.LastID, nil
	case text == ">":
		return streamtype.ID{}, refusal.Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
	}
	return streamtype.ParseID(arg, 0)
}

// startStreams starts a reply that startStream goes on with for each key.
func startStreams(c *command.Call, count int) {
	switch {
	case count == 0:
		c.NullArray()
	case c.RESP3:
		c.Map(count)
	default:
		c.Array(count)
	}
}

func startStream(c *command.Call, key []byte) {
	if !c.RESP3 {
		c.Array(2)
	}
	c.Bulk(key)
}

func readStreams(c *command.Call, args [][]byte) error {
	q, err := parseStreamQuery(c, args, false)
	if err != nil {
		return err
	}
	type unread struct {
		*streamtype.Stream
		key  []byte
		from int
	}
	var found []unread
	return keycall.OpenTogether(c, q.keys, func(i int, value keyspace.Value, stored kv.Reader) error {
		s, err := streamtype.Open(c.DB, value, stored)
		if err != nil {
			return err
		}
		after, err := resolveAfter(s, q.ids[i])
		if err != nil {
			return err
		}
		if from := s.After(after); from < s.Len() {
			found = append(found, unread{s, q.keys[i], from})
		}
		return s.Err()
	}, func() error {
		if len(found) > 0 || c.TurnAt == nil {
			startStreams(c, len(found))
		}
		for _, s := range found {
			count := int(min(q.count, int64(s.Len()-s.from)))
			if startStream(c, s.key); !c.Expect(s.AverageBytes()) {
				return nil
			}
			if sendEach(c, count, s.Walk(s.from, s.from+count, false), writeEntry); s.Err() != nil || !c.Spill() {
				return s.Err()
			}
		}
		return nil
	})
}

// awaitStreams replaces $ and + with the ids that they stand for now.
func awaitStreams(c *command.Call, args [][]byte) (*command.Wait, error) {
	q, err := parseStreamQuery(c, args, false)
	lowest := map[string]streamtype.ID{} // a key may be given twice
	for i := 0; i < len(q.keys) && err == nil; i++ {
		err = readStream(c, q.keys[i], func(s *streamtype.Stream) error {
			after, err := resolveAfter(s, q.ids[i])
			if other, twice := lowest[string(q.keys[i])]; !twice || after.Less(other) {
				lowest[string(q.keys[i])] = after
			}
			q.ids[i] = after.Append(nil)
			return err
		})
	}
	// Readers do not compete, so each has a line of its own.
	return &command.Wait{Keys: q.keys, Timeout: q.timeout, Line: "reader " + strconv.FormatInt(c.ID, 10), Available: func(c *command.Call, key []byte) (count int, _ error) {
		err := readStream(c, key, func(s *streamtype.Stream) error {
			count = s.Len() - s.After(lowest[string(key)])
			return nil
		})
		return count, err
	}}, err
}

var resultAsBatches = keycall.ResultReplier(func(c *command.Call, result keyspace.Result) {
	startStreams(c, int(result.Count))
	for _, b := range streamtype.Batches(result.Text) {
		startStream(c, b.Key)
		writeBatch(c, b, false)
	}
})

func writeBatch(c *command.Call, b streamtype.Batch, justID bool) {
	c.Array(len(b.Entries))
	for _, e := range b.Entries {
		if justID {
			writeEntryID(c, e.ID)
		} else {
			writeEntry(c, e)
		}
	}
}

func deliverEntries(c *command.Call, args [][]byte) (command.Write, error) {
	q, err := parseStreamQuery(c, args, true)
	op := &streamtype.Deliver{DB: c.DB, Group: q.group, Consumer: q.consumer, Count: q.count, NoAck: q.noAck, Sources: make([]streamtype.Source, len(q.keys))}
	for i := 0; i < len(q.keys) && err == nil; i++ {
		source := &op.Sources[i]
		switch source.Key = q.keys[i]; string(q.ids[i]) {
		case ">":
		case "$", "+":
			err = refusal.Errorf("ERR The %[1]s ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by specifying "+
				"a proper ID, or use the > ID to get new messages. The %[1]s ID would just return an empty result set.", q.ids[i])
		default:
			source.Again = true
			source.After, err = streamtype.ParseID(q.ids[i], 0)
		}
	}
	if err != nil {
		return command.Write{}, err
	}
	if c.TurnAt != nil && len(c.TurnAt) == 0 {
		op.Count = 0
	}
	w, err := keycall.Write(c, op, resultAsBatches)
	for _, key := range q.keys {
		w.ReplyBytes += deliveredBytes(c, key, op.Count)
	}
	w.Wait = &command.Wait{Keys: q.keys, Timeout: q.timeout, Line: "group " + string(q.group), Announces: true, NeedsType: true, Available: func(c *command.Call, key []byte) (count int, _ error) {
		err := readStream(c, key, func(s *streamtype.Stream) error {
			g, found := s.Group(q.group)
			if !found {
				return streamtype.NothingToReadFrom(key, q.group)
			}
			count = s.Len() - s.After(g.LastID)
			return nil
		})
		return count, err
	}}
	return w, err
}
