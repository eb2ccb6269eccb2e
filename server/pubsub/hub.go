// Package pubsub has channels, patterns, the channels of live feed updates, and the
// tracking of keys for client-side caching, with their commands.
//
// It decides who is sent what. Sending is the connection's job, and never waits for a
// client. A subscriber that may have missed a message is dropped, so that it knows.
//
// The hub's lock and the tracker's are held while a push is queued, so they come
// before a connection's. Neither is taken under the other.
package pubsub

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"feedline/engine"
	"feedline/server/glob"
	"feedline/server/stats"
)

// topicKind tells apart the things that a client can listen to.
type topicKind int

const (
	channelTopic topicKind = iota
	patternTopic
	shardTopic
	monitorTopic // has only the empty name
	topicKinds
)

// Hub knows who has subscribed to what on this node, and who may have cached which keys.
type Hub struct {
	engine *engine.Engine
	find   func(id int64) *Subscriber

	share, subscribedBytes atomic.Int64
	relay                  relay
	tracker                tracker
	events                 atomic.Pointer[KeyspaceEvents]
	monitored              atomic.Bool

	lock   sync.RWMutex
	topics [topicKinds]map[string]map[*Subscriber]struct{}
	// patterns files each under the bytes that it must start with.
	patterns prefixIndex[string]
}

// NewHub starts to follow the engine's changes of keys. find returns a client's subscriber, or nil.
func NewHub(e *engine.Engine, find func(id int64) *Subscriber) *Hub {
	h := &Hub{engine: e, find: find}
	h.tracker.clients, h.tracker.readers = map[int64]*trackingMode{}, map[string][]int64{}
	h.events.Store(&KeyspaceEvents{})
	e.Cache.Observe(h.tracker.changed)
	return h
}

// SetShare sets the clients' base share of memory, from which the limits on subscriptions and tracking follow.
func (h *Hub) SetShare(bytes int64) { h.share.Store(bytes) }

// ReportTopics adds to INFO's Stats.
func (h *Hub) ReportTopics(r *stats.Report) {
	r.Gauge("pubsub_channels", h.count(channelTopic))
	r.Gauge("pubsub_patterns", h.count(patternTopic))
}

func (h *Hub) add(kind topicKind, name string, c *Subscriber) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.topics[kind] == nil {
		h.topics[kind] = map[string]map[*Subscriber]struct{}{}
	}
	if h.topics[kind][name] == nil {
		h.topics[kind][name] = map[*Subscriber]struct{}{}
		if kind == patternTopic {
			h.patterns.add(glob.LiteralPrefix(name), name)
		}
	}
	h.topics[kind][name][c] = struct{}{}
	h.monitored.Store(len(h.topics[monitorTopic]) > 0)
}

// remove returns once no message of the topic can still be on its way to c.
func (h *Hub) remove(kind topicKind, name string, c *Subscriber) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if delete(h.topics[kind][name], c); len(h.topics[kind][name]) == 0 {
		delete(h.topics[kind], name)
		if kind == patternTopic {
			h.patterns.remove(glob.LiteralPrefix(name), name)
		}
		h.monitored.Store(len(h.topics[monitorTopic]) > 0)
	}
}

func (h *Hub) count(kind topicKind) int64 {
	h.lock.RLock()
	defer h.lock.RUnlock()
	return int64(len(h.topics[kind]))
}

func (h *Hub) channels(kind topicKind) []string {
	h.lock.RLock()
	defer h.lock.RUnlock()
	return slices.Collect(maps.Keys(h.topics[kind]))
}

// maxLockedMatching bounds the work of matching one message under the lock, to about a millisecond.
const maxLockedMatching = 500_000

// publish queues a message for this node's subscribers, and returns how many there were.
func (h *Hub) publish(m engine.Message) int {
	receivers, undecided := h.publishQuickly(m)
	for _, pattern := range undecided {
		if glob.Match(pattern, m.Channel) {
			h.lock.RLock()
			receivers += h.sendToPatternRLocked(pattern, m)
			h.lock.RUnlock()
		}
	}
	return receivers
}

// publishQuickly leaves out the patterns that would hold the lock for long, and returns them.
func (h *Hub) publishQuickly(m engine.Message) (receivers int, undecided []string) {
	channel, message := m.Channel, m.Payload
	h.lock.RLock()
	defer h.lock.RUnlock()
	if m.Sharded {
		for c := range h.topics[shardTopic][string(channel)] {
			c.conn.Deliver(Push{kind: shardMessage, channel: channel, payload: message})
		}
		return len(h.topics[shardTopic][string(channel)]), nil
	}
	for c := range h.topics[channelTopic][string(channel)] {
		c.conn.Deliver(Push{kind: channelMessage, channel: channel, payload: message})
		receivers++
	}
	left := maxLockedMatching
	for pattern := range h.patterns.matching(channel) {
		matched, work := glob.MatchWithin(pattern, channel, left)
		if left -= work; matched {
			receivers += h.sendToPatternRLocked(pattern, m)
		} else if left < 0 {
			undecided = append(undecided, pattern)
		}
	}
	return receivers, undecided
}

func (h *Hub) sendToPatternRLocked(pattern string, m engine.Message) (receivers int) {
	for c := range h.topics[patternTopic][pattern] {
		c.conn.Deliver(Push{kind: patternMessage, pattern: pattern, channel: m.Channel, payload: m.Payload})
	}
	return len(h.topics[patternTopic][pattern])
}
