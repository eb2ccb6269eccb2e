package streamcmd

import (
	"math"

	"feedline/engine/keyspace/streamtype"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

const defaultFullInfoCount = 10

func streamInfoCommands() []command.Command {
	return []command.Command{{
		Name: "XINFO STREAM", Syntax: "key [FULL [COUNT count]]", Arity: -3, Flags: keycall.ReadsKeys, Keys: subcommandKey, Read: streamDescriber(describeStream),
		Summary: "Describes a stream, and with FULL its entries, groups and consumers.", Cost: "O(log N), and with FULL that for each item",
	}, {
		Name: "XINFO GROUPS", Syntax: "key", Arity: 3, Flags: keycall.ReadsKeys, Keys: subcommandKey, Read: streamDescriber(describeGroups),
		Summary: "Describes each consumer group, with its lag.", Cost: "O(log N) for each group",
	}, {
		Name: "XINFO CONSUMERS", Syntax: "key group", Arity: 4, Flags: keycall.ReadsKeys, Keys: subcommandKey, Read: streamDescriber(describeConsumers),
		Summary: "Describes each consumer of a group.", Cost: "O(log N) for each consumer",
	}}
}

func streamDescriber(describe func(c *command.Call, s *streamtype.Stream, args [][]byte) error) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		return readEntries(c, args[2], func(s *streamtype.Stream) error {
			if !s.Exists {
				return streamtype.ErrNoSuchKey
			}
			return describe(c, s, args)
		})
	}
}

func writeIDField(c *command.Call, name string, id streamtype.ID) {
	c.BulkString(name)
	writeEntryID(c, id)
}

func writeNameField(c *command.Call, name []byte) {
	c.BulkString("name")
	c.Bulk(name)
}

func writeKnownField(c *command.Call, name string, n int64) {
	if c.BulkString(name); n == streamtype.Unknown {
		c.Null()
	} else {
		c.Integer(n)
	}
}

func writeProgress(c *command.Call, s *streamtype.Stream, g streamtype.Group) {
	writeIDField(c, "last-delivered-id", g.LastID)
	writeKnownField(c, "entries-read", g.Read)
	writeKnownField(c, "lag", s.Lag(g))
}

func startStreamInfo(c *command.Call, s *streamtype.Stream, moreFields int) {
	c.Map(7 + moreFields)
	c.IntegerField("length", int64(s.Len()))
	c.IntegerField("radix-tree-keys", int64(s.Rows()))
	c.IntegerField("radix-tree-nodes", int64(s.Rows())+1)
	writeIDField(c, "last-generated-id", s.LastID)
	writeIDField(c, "max-deleted-entry-id", s.MaxDeletedID)
	c.IntegerField("entries-added", int64(s.Added))
	writeIDField(c, "recorded-first-entry-id", s.IDAt(0))
}

func writeEntryField(c *command.Call, name string, s *streamtype.Stream, rank int) {
	if c.BulkString(name); s.Len() == 0 {
		c.Null()
	}
	for e := range s.Walk(rank, rank+1, false) {
		writeEntry(c, e)
	}
}

func describeStream(c *command.Call, s *streamtype.Stream, args [][]byte) (err error) {
	count := int64(defaultFullInfoCount)
	switch options := args[3:]; {
	case len(options) == 0:
		startStreamInfo(c, s, 3)
		c.IntegerField("groups", int64(s.Groups().Len()))
		writeEntryField(c, "first-entry", s, 0)
		writeEntryField(c, "last-entry", s, s.Len()-1)
		return nil
	case !command.IsWord(options[0], "FULL"), len(options) > 1 && (len(options) != 3 || !command.IsWord(options[1], "COUNT")):
		return badSubcommand(args, "XINFO")
	case len(options) == 3:
		if count, err = command.ParseInteger(options[2]); err != nil {
			return err
		}
	}
	if count < 0 {
		count = defaultFullInfoCount
	} else if count == 0 {
		count = math.MaxInt64
	}
	startStreamInfo(c, s, 2)
	c.BulkString("entries")
	entries := int(min(count, int64(s.Len())))
	sendEach(c, entries, s.Walk(0, entries, false), writeEntry)
	c.BulkString("groups")
	sendList(c, s.Groups(), func(c *command.Call, g streamtype.Group) { describeGroupFully(c, s, g, count) })
	return nil
}

func sendList[T any](c *command.Call, list streamtype.List[T], write func(*command.Call, T)) {
	sendEach(c, list.Len(), list.All(), write)
}

func describeGroupFully(c *command.Call, s *streamtype.Stream, g streamtype.Group, count int64) {
	c.Map(7)
	writeNameField(c, g.Name)
	writeProgress(c, s, g)
	describePending(c, allPending(s, g), count, true)
	c.BulkString("consumers")
	sendList(c, s.Consumers(g), func(c *command.Call, consumer streamtype.Consumer) {
		c.Map(5)
		writeNameField(c, consumer.Name)
		c.IntegerField("seen-time", consumer.Seen)
		c.IntegerField("active-time", consumer.Active)
		describePending(c, allOwned(s, g, consumer), count, false)
	})
}

func describePending(c *command.Call, list streamtype.List[streamtype.Pending], count int64, withConsumer bool) {
	c.IntegerField("pel-count", int64(list.Len()))
	c.BulkString("pending")
	sendList(c, list.First(count), func(c *command.Call, p streamtype.Pending) {
		if withConsumer {
			c.Array(4)
			writeEntryID(c, p.ID)
			c.Bulk(p.Consumer)
		} else {
			c.Array(3)
			writeEntryID(c, p.ID)
		}
		c.Integer(p.Delivered)
		c.Integer(p.Deliveries)
	})
}

func describeGroups(c *command.Call, s *streamtype.Stream, _ [][]byte) error {
	sendList(c, s.Groups(), func(c *command.Call, g streamtype.Group) {
		c.Map(6)
		writeNameField(c, g.Name)
		c.IntegerField("consumers", int64(s.Consumers(g).Len()))
		c.IntegerField("pending", int64(allPending(s, g).Len()))
		writeProgress(c, s, g)
	})
	return nil
}

func describeConsumers(c *command.Call, s *streamtype.Stream, args [][]byte) error {
	g, found := s.Group(args[3])
	if !found {
		return streamtype.NoSuchGroup(args[2], args[3])
	}
	sendList(c, s.Consumers(g), func(c *command.Call, consumer streamtype.Consumer) {
		inactive := int64(streamtype.Unknown)
		if consumer.Active != streamtype.Unknown {
			inactive = max(c.Now-consumer.Active, 0)
		}
		c.Map(4)
		writeNameField(c, consumer.Name)
		c.IntegerField("pending", int64(allOwned(s, g, consumer).Len()))
		c.IntegerField("idle", max(c.Now-consumer.Seen, 0))
		c.IntegerField("inactive", inactive)
	})
	return nil
}
