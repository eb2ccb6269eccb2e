package server

import (
	"maps"
	"slices"
	"strings"

	"feedline/engine/feed/live"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

const (
	// subscriptionBytes is about what the server holds for a subscription, beside its name.
	subscriptionBytes = 512
	// maxSubscribedBytes lets a gateway watch about half a million timelines on one connection.
	maxSubscribedBytes = 256 << 20
	// maxPatternBytes bounds what a pattern can make another client's PUBLISH cost for each byte of its channel.
	maxPatternBytes = 1024
)

// feedChannels are the prefixes of the channels on which feeds announce a user's updates.
var feedChannels = map[string]live.Channel{
	"timeline":      live.Timeline,
	"notifications": live.Notifications,
}

// subscriptions is what one connection listens to.
type subscriptions struct {
	topics [topicKinds]map[string]*subscription
	total  int
	bytes  int
}

type subscription struct {
	ended   bool   // under the connection's lock
	unwatch func() // nil unless it is a feed channel
}

// onlySubscribes is true when replies could not be told from messages.
func (c *conn) onlySubscribes() bool { return c.subscribed.total > 0 && !c.resp3 }

// subscribe reports whether the subscription is new.
func (c *conn) subscribe(kind topicKind, name string) (added bool, err error) {
	all := &c.subscribed
	if all.topics[kind][name] != nil {
		return false, nil
	}
	if kind == patternTopic && len(name) > maxPatternBytes {
		return false, refusal.Errorf("ERR a pattern is at most %d bytes, and this one has %d", maxPatternBytes, len(name))
	}
	size := subscriptionBytes + len(name)
	if all.bytes+size > maxSubscribedBytes {
		return false, refusal.Errorf("ERR a connection's subscriptions may take at most %d bytes", maxSubscribedBytes)
	}
	if err := c.server.checkSubscription(); err != nil {
		return false, err
	}
	sub := &subscription{}
	if kind == channelTopic {
		if err := c.watchFeeds(name, sub); err != nil {
			return false, err
		}
	}
	c.change(func() {
		if all.topics[kind] == nil {
			all.topics[kind] = map[string]*subscription{}
		}
		all.topics[kind][name] = sub
		all.total++
		all.bytes += size
	})
	c.hold(size)
	c.server.subscribedBytes.Add(int64(size))
	c.server.hub.add(kind, name, c)
	return true, nil
}

// feedChannel reports whether a channel carries a user's updates.
func feedChannel(name string) (channel live.Channel, user string, ok bool) {
	prefix, user, _ := strings.Cut(name, ":")
	channel, ok = feedChannels[prefix]
	return channel, user, ok && user != ""
}

func (c *conn) watchFeeds(name string, sub *subscription) (err error) {
	channel, user, ok := feedChannel(name)
	if !ok {
		return nil
	}
	if len(user) > schema.MaxNameBytes {
		prefix := strings.TrimSuffix(name, ":"+user)
		return refusal.Errorf("ERR the user of a %s channel must be 1 to %d bytes, not %d", prefix, schema.MaxNameBytes, len(user))
	}
	if err := c.server.checkIndex(); err != nil {
		return err
	}
	sub.unwatch, err = c.server.engine.Feeds.Watch(channel, user, c.now, func(message []byte) {
		c.push(func(r *reply) {
			if !sub.ended {
				r.message(name, message)
			}
		})
	})
	return err
}

// unsubscribe returns once the topic can add nothing to the push queue.
func (c *conn) unsubscribe(kind topicKind, name string) {
	all := &c.subscribed
	sub := all.topics[kind][name]
	if sub == nil {
		return
	}
	size := subscriptionBytes + len(name)
	c.change(func() {
		sub.ended = true
		delete(all.topics[kind], name)
		all.total--
		all.bytes -= size
	})
	c.hold(-size)
	c.server.subscribedBytes.Add(-int64(size))
	c.server.hub.remove(kind, name, c)
	if sub.unwatch != nil {
		sub.unwatch()
	}
}

func (c *conn) unsubscribeAll() {
	for kind := range topicKinds {
		for _, name := range c.topicNames(kind) {
			c.unsubscribe(kind, name)
		}
	}
}

func (c *conn) topicNames(kind topicKind) []string {
	return slices.Sorted(maps.Keys(c.subscribed.topics[kind]))
}
