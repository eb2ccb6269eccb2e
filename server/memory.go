package server

import "feedline/engine/refusal"

// What clients cost, measured as resident memory.
const (
	// parkedBytes is a connection without a goroutine.
	parkedBytes = 2 << 10
	// goroutineBytes is a stack that has read from the store.
	goroutineBytes = 32 << 10
	// secureBytes is the state and the record buffers of TLS, which it never gives back.
	secureBytes = 32 << 10
	// turnBytes is a workspace with ordinary buffers, and a stack.
	turnBytes = 128 << 10
	// stalledBytes is a workspace without its buffers, and a stack that has been waiting.
	stalledBytes = 20 << 10
)

// The clients' uses of memory, each as a multiple of their base share. Few loads fill more than two.
const (
	turnShares       = 1
	transferShares   = 3
	connectionShares = 3
	indexShares      = 2 // the subscribers' index, which is part of the feeds' memory
	// goroutinesPerTurn keeps the stacks of idle connections to half a share.
	goroutinesPerTurn = 2
	// minTurns lets a few slow commands leave a turn for others under any maxmemory.
	minTurns = 16
	// defaultShareBytes holds until SetBufferBytes is called.
	defaultShareBytes = 16 << 20
)

// SetBufferBytes sets the base share of memory, from which every budget for clients follows.
func (s *Server) SetBufferBytes(share int64) {
	turns := max(turnShares*share/turnBytes, minTurns)
	s.buffers.limit.Store(share)
	s.transfers.limit.Store(transferShares * share)
	s.goroutineLimit.Store(goroutinesPerTurn * turns)
	s.turns.setLimit(turns)
}

func (s *Server) connectionBytes() int64 {
	switch {
	case s.config.TLS != nil:
		return secureBytes + goroutineBytes
	case s.poller == nil:
		return goroutineBytes
	}
	return parkedBytes
}

func (s *Server) connectionLimit() int64 {
	return connectionShares * s.buffers.limit.Load() / s.connectionBytes()
}

// checkSubscription returns why there is no memory for one more. Subscriptions
// leave a quarter of their budget for the messages that they bring.
func (s *Server) checkSubscription() error {
	share := s.buffers.limit.Load()
	if limit := share * 3 / 4; s.subscribedBytes.Load() >= limit {
		return refusal.Errorf("OOM all clients' subscriptions may take at most %d bytes under this maxmemory", limit)
	}
	return nil
}

// checkIndex is checkSubscription for what a timeline's follows add.
func (s *Server) checkIndex() error {
	if limit := indexShares * s.buffers.limit.Load(); s.engine.Feeds.SubscriberBytes() >= limit {
		return refusal.Errorf("OOM the follows of subscribed users may take at most %d bytes under this maxmemory", limit)
	}
	return nil
}

// heldBytes is what clients make the server hold between their turns.
func (s *Server) heldBytes() int64 { return s.buffers.held.Load() + s.transfers.used.Load() }

// ClientBytes is about how much memory clients take now, which caches should make room for.
func (s *Server) ClientBytes() int64 {
	s.lock.Lock()
	connections := int64(len(s.conns))
	s.lock.Unlock()
	return connections*s.connectionBytes() + s.turns.taken.Load()*turnBytes + s.heldBytes()
}
