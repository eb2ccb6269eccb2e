package pubsub

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"feedline/engine"
	"feedline/server/command"
	"feedline/server/glob"
)

// Broadcast has every other node pass a message to its Hub.Deliver.
type Broadcast func(engine.Message) engine.Future

// Commands returns those of channels and of tracking. broadcast is nil on a single node.
func Commands(broadcast Broadcast) []command.Command {
	const listening = command.WhileSubscribed | command.NoTransaction
	return slices.Concat(trackingCommands(), command.Group("server", command.NeedsClient, []command.Command{{
		Name: "MONITOR", Arity: 1, Flags: command.Admin | command.NoTransaction, Read: monitor,
		Summary: "Streams the commands that this node's clients send, apart from admin commands and passwords.", Cost: "O(1)",
	}}), command.Group("pubsub", command.NeedsClient|command.PubSub, []command.Command{{
		Name: "SUBSCRIBE", Syntax: "channel [channel ...]", Arity: -2, Flags: listening, Read: subscriber(channelTopic),
		Summary: "Listens to channels. `timeline:<user>` and `notifications:<user>` carry that user's live updates.",
		Cost:    "O(channels), and O(follows) for a timeline",
	}, {
		Name: "UNSUBSCRIBE", Syntax: "[channel ...]", Arity: -1, Flags: listening, Read: unsubscriber(channelTopic),
		Summary: "Stops listening to these channels, or to all.", Cost: "O(channels)",
	}, {
		Name: "PSUBSCRIBE", Syntax: "pattern [pattern ...]", Arity: -2, Flags: listening, Read: subscriber(patternTopic),
		Summary: "Listens to PUBLISH on channels that match. A pattern has at most 1,024 bytes, and receives no feed updates.", Cost: "O(patterns)",
	}, {
		Name: "PUNSUBSCRIBE", Syntax: "[pattern ...]", Arity: -1, Flags: listening, Read: unsubscriber(patternTopic),
		Summary: "Stops listening to these patterns, or to all.", Cost: "O(patterns)",
	}, {
		Name: "PUBLISH", Syntax: "channel message", Arity: 3, Flags: command.Fast, Read: broadcast.publisher(channelTopic),
		Summary: "Sends a message, and replies with how many of this node's subscribers it went to.",
		Cost:    "O(subscribers + patterns that start as the channel does)",
	}, {
		Name: "PUBSUB CHANNELS", Syntax: "[pattern]", Arity: -2, Read: channelLister(channelTopic),
		Summary: "Lists the channels that have subscribers on this node.", Cost: "O(channels)",
	}, {
		Name: "PUBSUB NUMSUB", Syntax: "[channel ...]", Arity: -2, Read: subscriberCounter(channelTopic),
		Summary: "Counts each channel's subscribers on this node.", Cost: "O(channels)",
	}, {
		Name: "PUBSUB NUMPAT", Arity: 2, Read: countPatterns,
		Summary: "Counts the patterns that have subscribers on this node.", Cost: "O(1)",
	}, {
		Name: "SSUBSCRIBE", Syntax: "shardchannel [shardchannel ...]", Arity: -2, Flags: listening, Read: subscriber(shardTopic),
		Summary: "Listens to SPUBLISH on shard channels, which every node serves.", Cost: "O(channels)",
	}, {
		Name: "SUNSUBSCRIBE", Syntax: "[shardchannel ...]", Arity: -1, Flags: listening, Read: unsubscriber(shardTopic),
		Summary: "Stops listening to these shard channels, or to all.", Cost: "O(channels)",
	}, {
		Name: "SPUBLISH", Syntax: "shardchannel message", Arity: 3, Flags: command.Fast, Read: broadcast.publisher(shardTopic),
		Summary: "Is PUBLISH for a shard channel.", Cost: "O(subscribers)",
	}, {
		Name: "PUBSUB SHARDCHANNELS", Syntax: "[pattern]", Arity: -2, Read: channelLister(shardTopic),
		Summary: "Lists the shard channels that have subscribers on this node.", Cost: "O(channels)",
	}, {
		Name: "PUBSUB SHARDNUMSUB", Syntax: "[shardchannel ...]", Arity: -2, Read: subscriberCounter(shardTopic),
		Summary: "Counts each shard channel's subscribers on this node.", Cost: "O(channels)",
	}}))
}

func subscriber(kind topicKind) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		s := subscriberOf(c)
		s.hub.relay.wait()
		var added []string
		for _, arg := range args[1:] {
			name := string(arg)
			isNew, err := s.subscribe(kind, name, c.Now)
			if err != nil {
				for _, name := range added {
					s.unsubscribe(kind, name)
				}
				return err
			}
			if isNew {
				added = append(added, name)
			}
			confirm(c, kind, &name)
		}
		return nil
	}
}

func unsubscriber(kind topicKind) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		s := subscriberOf(c)
		s.hub.relay.wait()
		var names []string
		for _, arg := range args[1:] {
			names = append(names, string(arg))
		}
		if names == nil {
			names = slices.Sorted(maps.Keys(s.topics[kind]))
		}
		if len(names) == 0 {
			confirm(c, kind, nil)
		}
		for _, name := range names {
			s.unsubscribe(kind, name)
			s.conn.WritePushes() // after the confirmation, a message would pass for a reply
			confirm(c, kind, &name)
		}
		return nil
	}
}

func confirm(c *command.Call, kind topicKind, topic *string) {
	c.Push(3)
	c.BulkString(c.Command.Label)
	if topic == nil {
		c.Null()
	} else {
		c.BulkString(*topic)
	}
	if s := subscriberOf(c); kind == shardTopic {
		c.Integer(int64(len(s.topics[kind])))
	} else {
		c.Integer(int64(len(s.topics[channelTopic]) + len(s.topics[patternTopic])))
	}
}

func (broadcast Broadcast) publisher(kind topicKind) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error { return broadcast.publish(c, args, kind == shardTopic) }
}

// publish has its reply wait in the output until the log has the message, so a
// pipeline shares the wait, and a publisher cannot outrun the cluster.
func (broadcast Broadcast) publish(c *command.Call, args [][]byte, sharded bool) error {
	channel, message := args[1], args[2]
	if broadcast != nil {
		if err := cmp.Or(c.CheckWriteSize(len(channel)+len(message)), c.Engine.Readable()); err != nil {
			return err
		}
		sent := broadcast(engine.Message{Channel: bytes.Clone(channel), Payload: bytes.Clone(message), Sharded: sharded})
		if refused, ok := sent.(engine.Failed); ok {
			return refused.Err
		}
		c.Client.SendAfter(sent)
	}
	c.Integer(int64(subscriberOf(c).hub.publish(engine.Message{Channel: channel, Payload: message, Sharded: sharded})))
	return nil
}

func channelLister(kind topicKind) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		pattern := "*"
		if len(args) > 3 {
			return c.Command.WrongArity()
		}
		if len(args) == 3 {
			pattern = string(args[2])
		}
		names := slices.DeleteFunc(subscriberOf(c).hub.channels(kind), func(name string) bool { return !glob.Match(pattern, name) })
		slices.Sort(names)
		c.BulkStrings(names...)
		return nil
	}
}

func subscriberCounter(kind topicKind) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		hub := subscriberOf(c).hub
		hub.lock.RLock()
		defer hub.lock.RUnlock()
		c.Array(2 * len(args[2:]))
		for _, name := range args[2:] {
			c.Bulk(name)
			c.Integer(int64(len(hub.topics[kind][string(name)])))
		}
		return nil
	}
}

func countPatterns(c *command.Call, _ [][]byte) error {
	c.Integer(subscriberOf(c).hub.count(patternTopic))
	return nil
}
