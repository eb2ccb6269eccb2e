package pubsub

import (
	"strings"
	"sync/atomic"

	"feedline/engine/feed/live"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
	"feedline/server/command"
)

const (
	// subscriptionBytes is about what the server holds for a subscription, beside its name.
	subscriptionBytes = 512
	// maxSubscribedBytes lets a gateway watch about half a million timelines on one connection.
	maxSubscribedBytes = 256 << 20
	// maxPatternBytes bounds what a pattern can make another client's PUBLISH cost for each byte of its channel.
	maxPatternBytes = 1024
	// indexShares bounds the index of subscribed users' follows, which is part of the feeds' memory.
	indexShares = 2
)

// feedChannels are the prefixes of the channels on which feeds announce a user's updates.
var feedChannels = map[string]live.Channel{
	"timeline":      live.Timeline,
	"notifications": live.Notifications,
}

// Conn is the connection of a subscriber. Any goroutine may call Deliver, Drop and Killed.
type Conn interface {
	command.Client
	Subscriber() *Subscriber
	// Deliver queues a push, and encodes it before it returns.
	Deliver(Push)
	// WritePushes moves those that are queued to the output.
	WritePushes()
	Drop(why string)
	Killed() bool
}

// Subscriber is what one connection listens to and tracks. Only that connection's
// goroutine uses it, except that any may call Subscribed and Counts.
type Subscriber struct {
	hub  *Hub
	id   int64
	conn Conn

	topics [topicKinds]map[string]*subscription
	counts [topicKinds]atomic.Int32
	bytes  int

	mode   *trackingMode // nil while tracking is off
	chosen bool          // CLIENT CACHING came before this command
}

type subscription struct {
	ended   atomic.Bool
	unwatch func() // nil unless it is a feed channel
}

// NewSubscriber returns one that listens to nothing.
func (h *Hub) NewSubscriber(id int64, conn Conn) *Subscriber {
	return &Subscriber{hub: h, id: id, conn: conn}
}

func subscriberOf(c *command.Call) *Subscriber { return c.Client.(Conn).Subscriber() }

// Counts returns how many subscriptions there are of each kind.
func (s *Subscriber) Counts() (channels, patterns int32) {
	return s.counts[channelTopic].Load(), s.counts[patternTopic].Load()
}

// Subscribed reports whether there is any subscription.
func (s *Subscriber) Subscribed() bool {
	channels, patterns := s.Counts()
	return channels+patterns+s.counts[shardTopic].Load() > 0
}

// Reset ends all subscriptions, and tracking.
func (s *Subscriber) Reset() {
	for kind := range topicKinds {
		for name := range s.topics[kind] {
			s.unsubscribe(kind, name)
		}
	}
	s.stopTracking()
}

// subscribe reports whether the subscription is new.
func (s *Subscriber) subscribe(kind topicKind, name string, now int64) (added bool, err error) {
	if s.topics[kind][name] != nil {
		return false, nil
	}
	if kind == patternTopic && len(name) > maxPatternBytes {
		return false, refusal.Errorf("ERR a pattern is at most %d bytes, and this one has %d", maxPatternBytes, len(name))
	}
	size := subscriptionBytes + len(name)
	if s.bytes+size > maxSubscribedBytes {
		return false, refusal.Errorf("ERR a connection's subscriptions may take at most %d bytes", maxSubscribedBytes)
	}
	// Subscriptions leave a quarter of their share for the messages that they bring.
	if limit := s.hub.share.Load() * 3 / 4; s.hub.subscribedBytes.Load() >= limit {
		return false, refusal.Errorf("OOM all clients' subscriptions may take at most %d bytes under this maxmemory", limit)
	}
	sub := &subscription{}
	if kind == channelTopic {
		if err := s.watchFeeds(name, sub, now); err != nil {
			return false, err
		}
	}
	if s.topics[kind] == nil {
		s.topics[kind] = map[string]*subscription{}
	}
	s.topics[kind][name] = sub
	s.counts[kind].Add(1)
	s.bytes += size
	s.conn.Hold(size)
	s.hub.subscribedBytes.Add(int64(size))
	s.hub.add(kind, name, s)
	return true, nil
}

// feedChannel reports whether a channel carries a user's updates.
func feedChannel(name string) (channel live.Channel, user string, ok bool) {
	prefix, user, _ := strings.Cut(name, ":")
	channel, ok = feedChannels[prefix]
	return channel, user, ok && user != ""
}

func (s *Subscriber) watchFeeds(name string, sub *subscription, now int64) (err error) {
	channel, user, ok := feedChannel(name)
	if !ok {
		return nil
	}
	if len(user) > schema.MaxNameBytes {
		prefix := strings.TrimSuffix(name, ":"+user)
		return refusal.Errorf("ERR the user of a %s channel must be 1 to %d bytes, not %d", prefix, schema.MaxNameBytes, len(user))
	}
	if limit := indexShares * s.hub.share.Load(); s.hub.engine.Feeds.SubscriberBytes() >= limit {
		return refusal.Errorf("OOM the follows of subscribed users may take at most %d bytes under this maxmemory", limit)
	}
	encoded := []byte(name)
	sub.unwatch, err = s.hub.engine.Feeds.Watch(channel, user, now, func(message []byte) {
		s.conn.Deliver(Push{kind: channelMessage, channel: encoded, payload: message, subscription: sub})
	})
	return err
}

// unsubscribe ends a topic. None of its messages comes after the next WritePushes.
func (s *Subscriber) unsubscribe(kind topicKind, name string) {
	sub := s.topics[kind][name]
	if sub == nil {
		return
	}
	size := subscriptionBytes + len(name)
	sub.ended.Store(true)
	delete(s.topics[kind], name)
	s.counts[kind].Add(-1)
	s.bytes -= size
	s.conn.Hold(-size)
	s.hub.subscribedBytes.Add(-int64(size))
	s.hub.remove(kind, name, s)
	if sub.unwatch != nil {
		sub.unwatch()
	}
}
