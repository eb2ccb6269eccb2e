package pubsub

import (
	"bytes"
	"sync"

	"feedline/engine"
)

const (
	// maxRelayedBytes bounds the messages that wait to be delivered. It is four times what may wait for one client.
	maxRelayedBytes = 4 * MaxQueuedBytes
	// relayedMessageBytes is about what a waiting message takes beside its channel and payload.
	relayedMessageBytes = 64
)

// relay holds other nodes' messages, and keyspace notifications. They arrive on the goroutine that applies
// writes, which must not spend its time on patterns and subscribers.
type relay struct {
	lock    sync.Mutex
	waiting *relayBatch // nil if there is no message but those being delivered
	latest  *relayBatch // nil once all have been delivered
}

// relayBatch is the messages that came while the batch before it was delivered.
type relayBatch struct {
	messages []engine.Message
	bytes    int
	lost     bool // one did not fit
	done     sync.WaitGroup
}

// Deliver has a message sent to this node's subscribers, in order with the others. It does not wait.
func (h *Hub) Deliver(m engine.Message) {
	r := &h.relay
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.waiting == nil {
		earlier, batch := r.latest, &relayBatch{}
		r.waiting, r.latest = batch, batch
		batch.done.Go(func() { h.relayAfter(earlier, batch) })
	}
	b := r.waiting
	if b.lost = b.bytes >= maxRelayedBytes; !b.lost {
		m.Channel, m.Payload = bytes.Clone(m.Channel), bytes.Clone(m.Payload)
		b.messages = append(b.messages, m)
		b.bytes += relayedMessageBytes + len(m.Channel) + len(m.Payload)
	}
}

func (h *Hub) relayAfter(earlier, batch *relayBatch) {
	if earlier != nil {
		earlier.done.Wait()
	}
	r := &h.relay
	r.lock.Lock()
	r.waiting = nil
	r.lock.Unlock()
	if batch.lost {
		h.dropListeners()
	} else {
		for _, m := range batch.messages {
			h.publish(m)
		}
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.latest == batch {
		r.latest = nil
	}
}

// wait returns once the messages that have come so far are delivered, so that a change of subscriptions follows them.
func (r *relay) wait() {
	r.lock.Lock()
	latest := r.latest
	r.lock.Unlock()
	if latest != nil {
		latest.done.Wait()
	}
}

// dropListeners closes every connection that may have missed a message, which is how a subscriber learns of that.
func (h *Hub) dropListeners() {
	h.lock.RLock()
	defer h.lock.RUnlock()
	for kind, topics := range h.topics {
		for name, conns := range topics {
			if _, _, ofFeeds := feedChannel(name); ofFeeds && topicKind(kind) == channelTopic || topicKind(kind) == monitorTopic {
				continue
			}
			for c := range conns {
				c.conn.Drop("dropped a subscriber, as messages came faster than they could be delivered")
			}
		}
	}
}
