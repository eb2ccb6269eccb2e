package pubsub

const MaxRelayedBytes = maxRelayedBytes

// PauseRelay stands for a delivery of other nodes' messages that takes long.
func (h *Hub) PauseRelay() (resume func()) {
	r, slow := &h.relay, &relayBatch{}
	r.wait()
	slow.done.Add(1)
	r.lock.Lock()
	defer r.lock.Unlock()
	r.latest = slow
	return slow.done.Done
}
