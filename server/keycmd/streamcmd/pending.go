package streamcmd

import (
	"iter"
	"math"
	"strconv"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/streamtype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

const (
	defaultAutoClaimCount = 100
	// maxAutoClaimCount is the highest COUNT that Redis takes.
	maxAutoClaimCount = math.MaxInt64 / 16
)

func streamPendingCommands() []command.Command {
	const claimant = "key group consumer min-idle-time "
	return []command.Command{{
		Name: "XACK", Syntax: "key group id [id ...]", Arity: -4, Flags: command.Fast, Keys: command.FirstKey, Write: acknowledgeEntries,
		Summary: "Marks entries as processed, and replies with how many were pending.", Cost: "O(log N) for each id",
	}, {
		Name: "XPENDING", Syntax: "key group [[IDLE min-idle-time] start end count [consumer]]", Arity: -3, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: listPending,
		Summary: "Sums up or lists the entries that were delivered and not acknowledged.", Cost: "O(log N) for each consumer or entry looked at",
	}, {
		Name: "XCLAIM", Syntax: claimant + "id [id ...] [IDLE milliseconds] [TIME unix-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]", Arity: -6, Flags: command.Fast, Keys: command.FirstKey, Write: claimEntries,
		Summary: "Gives pending entries that have been idle to another consumer.", Cost: "O(log N) for each id",
	}, {
		Name: "XAUTOCLAIM", Syntax: claimant + "start [COUNT count] [JUSTID]", Arity: -6, Flags: command.Fast, Keys: command.FirstKey, Write: autoClaimEntries,
		Summary: "Is XCLAIM for the pending entries from an id on, a page at a time.", Cost: "O(count * log N)",
	}}
}

func acknowledgeEntries(c *command.Call, args [][]byte) (command.Write, error) {
	ids, err := parseEntryIDs(args[3:])
	if err != nil {
		return command.Write{}, err
	}
	return keycall.Write(c, &streamtype.Acknowledge{Name: keycall.KeyName(c, args[1]), Group: args[2], IDs: ids}, keycall.ResultAsCount)
}

// pendingQuery is the long form of XPENDING.
type pendingQuery struct {
	minIdle, count int64
	first, last    streamtype.ID
	consumer       [][]byte // none for all
}

func (q *pendingQuery) parse(args [][]byte) (err error) {
	if len(args) < 3 || len(args) > 6 {
		return command.ErrSyntax
	}
	if command.IsWord(args[0], "IDLE") {
		if q.minIdle, err = command.ParseInteger(args[1]); err != nil {
			return err
		}
		if args = args[2:]; len(args) < 3 {
			return command.ErrSyntax
		}
	}
	if q.count, err = command.ParseInteger(args[2]); err == nil {
		q.first, q.last, err = parseInterval(args[0], args[1])
	}
	q.count, q.consumer = max(q.count, 0), args[3:]
	return err
}

func listPending(c *command.Call, args [][]byte) error {
	var q pendingQuery
	if len(args) > 3 {
		if err := q.parse(args[3:]); err != nil {
			return err
		}
	}
	return readStream(c, args[1], func(s *streamtype.Stream) error {
		switch g, found := s.Group(args[2]); {
		case !found:
			return streamtype.NoKeyOrGroup(args[1], args[2])
		case len(args) > 3:
			q.send(c, s, g)
		default:
			sumUpPending(c, s, g)
		}
		return nil
	})
}

// send goes over the entries twice, first for the count, so that the reply need not be held whole.
func (q *pendingQuery) send(c *command.Call, s *streamtype.Stream, g streamtype.Group) {
	list, now := s.Pending(g, q.first, q.last), c.Now
	if len(q.consumer) > 0 {
		consumer, _ := s.Consumer(g, q.consumer[0])
		list = s.Owned(g, consumer, q.first, q.last)
	}
	idle := func(yield func(streamtype.Pending) bool) {
		left := q.count
		for p := range list.All() {
			if q.minIdle > 0 && now-p.Delivered < q.minIdle {
				continue
			}
			if left--; left < 0 || !yield(p) {
				return
			}
		}
	}
	sendEach(c, countOf(idle), idle, func(c *command.Call, p streamtype.Pending) {
		c.Array(4)
		writeEntryID(c, p.ID)
		c.Bulk(p.Consumer)
		c.Integer(max(now-p.Delivered, 0))
		c.Integer(p.Deliveries)
	})
}

func countOf[T any](items iter.Seq[T]) (count int) {
	for range items {
		count++
	}
	return count
}

func allOwned(s *streamtype.Stream, g streamtype.Group, consumer streamtype.Consumer) streamtype.List[streamtype.Pending] {
	return s.Owned(g, consumer, streamtype.ID{}, streamtype.MaxID)
}

func allPending(s *streamtype.Stream, g streamtype.Group) streamtype.List[streamtype.Pending] {
	return s.Pending(g, streamtype.ID{}, streamtype.MaxID)
}

func sumUpPending(c *command.Call, s *streamtype.Stream, g streamtype.Group) {
	all := allPending(s, g)
	c.Array(4)
	if c.Integer(int64(all.Len())); all.Len() == 0 {
		c.Null()
		c.Null()
		c.NullArray()
		return
	}
	writeEntryID(c, all.At(0).ID)
	writeEntryID(c, all.At(all.Len()-1).ID)
	busy := func(yield func(streamtype.Consumer) bool) {
		for consumer := range s.Consumers(g).All() {
			if allOwned(s, g, consumer).Len() > 0 && !yield(consumer) {
				return
			}
		}
	}
	sendEach(c, countOf(busy), busy, func(c *command.Call, consumer streamtype.Consumer) {
		c.Array(2)
		c.Bulk(consumer.Name)
		c.BulkString(strconv.Itoa(allOwned(s, g, consumer).Len()))
	})
}

func parseClaimNumber(arg []byte, what, name string) (int64, error) {
	n, err := command.ParseInteger(arg)
	if err != nil {
		err = refusal.Errorf("ERR Invalid %s argument for %s", what, name)
	}
	return n, err
}

func parseClaimant(c *command.Call, args [][]byte) (by streamtype.Claimant, err error) {
	by = streamtype.Claimant{Name: keycall.KeyName(c, args[1]), Group: args[2], Consumer: args[3]}
	by.MinIdle, err = parseClaimNumber(args[4], "min-idle-time", c.Command.Name)
	return by, err
}

func claimEntries(c *command.Call, args [][]byte) (_ command.Write, err error) {
	op, rest := &streamtype.Claim{Delivered: streamtype.Unknown, Deliveries: streamtype.Unknown}, args[5:]
	for op.By, err = parseClaimant(c, args); len(rest) > 0; rest = rest[1:] {
		id, notID := streamtype.ParseID(rest[0], 0)
		if notID != nil {
			break
		}
		op.IDs = append(op.IDs, id)
	}
	for ; len(rest) > 0 && err == nil; rest = rest[1:] {
		switch option, more := rest[0], len(rest) > 1; {
		case command.IsWord(option, "FORCE"):
			op.Force = true
		case command.IsWord(option, "JUSTID"):
			op.By.JustID = true
		case more && command.IsWord(option, "IDLE"):
			op.Delivered, err = parseClaimNumber(rest[1], "IDLE option", "XCLAIM")
			op.Relative, rest = true, rest[1:]
		case more && command.IsWord(option, "TIME"):
			op.Delivered, err = parseClaimNumber(rest[1], "TIME option", "XCLAIM")
			op.Relative, rest = false, rest[1:]
		case more && command.IsWord(option, "RETRYCOUNT"):
			op.Deliveries, err = parseClaimNumber(rest[1], "RETRYCOUNT option", "XCLAIM")
			rest = rest[1:]
		case more && command.IsWord(option, "LASTID"):
			op.LastID, err = streamtype.ParseID(rest[1], 0)
			rest = rest[1:]
		default:
			err = refusal.Errorf("ERR Unrecognized XCLAIM option '%s'", command.Excerpt(option))
		}
	}
	if err != nil {
		return command.Write{}, err
	}
	w, err := keycall.Write(c, op, keycall.ResultReplier(func(c *command.Call, result keyspace.Result) {
		writeBatch(c, streamtype.Batches(result.Text)[0], op.By.JustID)
	}))
	w.ReplyBytes = deliveredBytes(c, args[1], int64(len(op.IDs)))
	return w, err
}

func autoClaimEntries(c *command.Call, args [][]byte) (_ command.Write, err error) {
	op := &streamtype.AutoClaim{Count: defaultAutoClaimCount}
	if op.By, err = parseClaimant(c, args); err == nil {
		op.Start, err = parseStartID(args[5])
	}
	for rest := args[6:]; len(rest) > 0 && err == nil; rest = rest[1:] {
		switch {
		case len(rest) > 1 && command.IsWord(rest[0], "COUNT"):
			if op.Count, err = command.ParseInteger(rest[1]); err != nil || op.Count < 1 || op.Count > maxAutoClaimCount {
				err = refusal.Error("ERR COUNT must be > 0")
			}
			rest = rest[1:]
		case command.IsWord(rest[0], "JUSTID"):
			op.By.JustID = true
		default:
			err = command.ErrSyntax
		}
	}
	if err != nil {
		return command.Write{}, err
	}
	w, err := keycall.Write(c, op, keycall.ResultReplier(func(c *command.Call, result keyspace.Result) {
		batches := streamtype.Batches(result.Text)
		c.Array(3)
		writeEntryID(c, batches[2].Entries[0].ID)
		writeBatch(c, batches[0], op.By.JustID)
		writeBatch(c, batches[1], true)
	}))
	w.ReplyBytes = deliveredBytes(c, args[1], op.Count)
	return w, err
}
