package server

import "slices"

func init() {
	const listening = flagPubSub | flagSubscribed | flagNoTransaction
	register("pubsub", []command{
		{
			name: "SUBSCRIBE", syntax: "channel [channel ...]", arity: -2, flags: listening,
			read:    subscriber(channelTopic, "subscribe"),
			summary: "Listens to channels. `timeline:<user>` and `notifications:<user>` carry that user's live updates.",
			cost:    "O(channels), and O(follows) for a timeline",
		},
		{
			name: "UNSUBSCRIBE", syntax: "[channel ...]", arity: -1, flags: listening,
			read:    unsubscriber(channelTopic, "unsubscribe"),
			summary: "Stops listening to these channels, or to all.", cost: "O(channels)",
		},
		{
			name: "PSUBSCRIBE", syntax: "pattern [pattern ...]", arity: -2, flags: listening,
			read:    subscriber(patternTopic, "psubscribe"),
			summary: "Listens to PUBLISH on channels that match. A pattern has at most 1,024 bytes, and receives no feed updates.", cost: "O(patterns)",
		},
		{
			name: "PUNSUBSCRIBE", syntax: "[pattern ...]", arity: -1, flags: listening,
			read:    unsubscriber(patternTopic, "punsubscribe"),
			summary: "Stops listening to these patterns, or to all.", cost: "O(patterns)",
		},
		{
			name: "PUBLISH", syntax: "channel message", arity: 3, flags: flagPubSub | flagFast, read: publishMessage,
			summary: "Sends a message, and replies with how many of this node's subscribers it went to.",
			cost:    "O(subscribers + patterns that start as the channel does)",
		},
		{
			name: "PUBSUB CHANNELS", syntax: "[pattern]", arity: -2, flags: flagPubSub, read: listChannels,
			summary: "Lists the channels that have subscribers on this node.", cost: "O(channels)",
		},
		{
			name: "PUBSUB NUMSUB", syntax: "[channel ...]", arity: -2, flags: flagPubSub, read: countSubscribers,
			summary: "Counts each channel's subscribers on this node.", cost: "O(channels)",
		},
		{
			name: "PUBSUB NUMPAT", arity: 2, flags: flagPubSub, read: countPatterns,
			summary: "Counts the patterns that have subscribers on this node.", cost: "O(1)",
		},
	})
}

func subscriber(kind topicKind, word string) readHandler {
	return func(c *conn, args [][]byte) error {
		c.server.hub.relay.wait()
		var added []string
		for _, arg := range args[1:] {
			name := string(arg)
			isNew, err := c.subscribe(kind, name)
			if err != nil {
				for _, name := range added {
					c.unsubscribe(kind, name)
				}
				return err
			}
			if isNew {
				added = append(added, name)
			}
			c.confirm(word, &name)
		}
		return nil
	}
}

func unsubscriber(kind topicKind, word string) readHandler {
	return func(c *conn, args [][]byte) error {
		c.server.hub.relay.wait()
		var names []string
		for _, arg := range args[1:] {
			names = append(names, string(arg))
		}
		if names == nil {
			names = c.topicNames(kind)
		}
		if len(names) == 0 {
			c.confirm(word, nil)
		}
		for _, name := range names {
			c.unsubscribe(kind, name)
			c.deliverPushes() // after the confirmation, a message would pass for a reply
			c.confirm(word, &name)
		}
		return nil
	}
}

func (c *conn) confirm(word string, topic *string) {
	c.pushOf(3)
	c.bulkString(word)
	if topic == nil {
		c.null()
	} else {
		c.bulkString(*topic)
	}
	c.integer(int64(c.subscribed.total))
}

func publishMessage(c *conn, args [][]byte) error {
	if err := c.broadcast(args[1], args[2]); err != nil {
		return err
	}
	c.integer(int64(c.server.hub.publish(args[1], args[2])))
	return nil
}

func listChannels(c *conn, args [][]byte) error {
	pattern := "*"
	if len(args) > 3 {
		return wrongArity("pubsub|channels")
	}
	if len(args) == 3 {
		pattern = string(args[2])
	}
	names := slices.DeleteFunc(c.server.hub.channels(), func(name string) bool { return !matchGlob(pattern, name) })
	slices.Sort(names)
	c.bulkStrings(names...)
	return nil
}

func countSubscribers(c *conn, args [][]byte) error {
	hub := &c.server.hub
	hub.lock.RLock()
	defer hub.lock.RUnlock()
	c.array(2 * len(args[2:]))
	for _, name := range args[2:] {
		c.bulk(name)
		c.integer(int64(len(hub.topics[channelTopic][string(name)])))
	}
	return nil
}

func countPatterns(c *conn, _ [][]byte) error {
	c.integer(c.server.hub.count(patternTopic))
	return nil
}
