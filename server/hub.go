package server

import (
	"maps"
	"slices"
	"sync"
)

// topicKind tells channels from patterns.
type topicKind int

const (
	channelTopic topicKind = iota
	patternTopic
	topicKinds
)

// hub knows who has subscribed to what on this node.
type hub struct {
	lock   sync.RWMutex
	topics [topicKinds]map[string]map[*conn]struct{}
	// patterns files each under the bytes that it must start with.
	patterns prefixIndex[string]
	relay    relay
}

func (h *hub) add(kind topicKind, name string, c *conn) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.topics[kind] == nil {
		h.topics[kind] = map[string]map[*conn]struct{}{}
	}
	if h.topics[kind][name] == nil {
		h.topics[kind][name] = map[*conn]struct{}{}
		if kind == patternTopic {
			h.patterns.add(literalPrefix(name), name)
		}
	}
	h.topics[kind][name][c] = struct{}{}
}

// remove returns once no message of the topic can still be on its way to c.
func (h *hub) remove(kind topicKind, name string, c *conn) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if delete(h.topics[kind][name], c); len(h.topics[kind][name]) == 0 {
		delete(h.topics[kind], name)
		if kind == patternTopic {
			h.patterns.remove(literalPrefix(name), name)
		}
	}
}

func (h *hub) count(kind topicKind) int64 {
	h.lock.RLock()
	defer h.lock.RUnlock()
	return int64(len(h.topics[kind]))
}

func (h *hub) channels() []string {
	h.lock.RLock()
	defer h.lock.RUnlock()
	return slices.Collect(maps.Keys(h.topics[channelTopic]))
}

// publish queues a message for this node's subscribers, and returns how many there were.
func (h *hub) publish(channel, message []byte) (receivers int) {
	name := string(channel)
	h.lock.RLock()
	defer h.lock.RUnlock()
	for c := range h.topics[channelTopic][name] {
		c.push(func(r *reply) { r.message(name, message) })
		receivers++
	}
	for pattern := range h.patterns.matching(channel) {
		if !matchGlob(pattern, name) {
			continue
		}
		for c := range h.topics[patternTopic][pattern] {
			c.push(func(r *reply) { r.patternMessage(pattern, name, message) })
			receivers++
		}
	}
	return receivers
}

func (r *reply) message(channel string, message []byte) {
	r.pushOf(3)
	r.bulkString("message")
	r.bulkString(channel)
	r.bulk(message)
}

func (r *reply) patternMessage(pattern, channel string, message []byte) {
	r.pushOf(4)
	r.bulkString("pmessage")
	r.bulkString(pattern)
	r.bulkString(channel)
	r.bulk(message)
}
