package server

import "feedline/server/stats"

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
	s.Hub.SetShare(share)
	s.transfers.SetLimit(transferShares * share)
	s.goroutineLimit.Store(goroutinesPerTurn * turns)
	s.turns.SetLimit(turns)
}

func (s *Server) connectionBytes() int64 {
	switch {
	case s.Config.TLS != nil:
		return secureBytes + goroutineBytes
	case s.poller == nil:
		return goroutineBytes
	}
	return parkedBytes
}

func (s *Server) connectionLimit() int64 {
	return connectionShares * s.buffers.limit.Load() / s.connectionBytes()
}

// HeldBytes is what clients make the server hold between their turns.
func (s *Server) HeldBytes() int64 { return s.buffers.held.Load() + s.transfers.Used() }

// ClientBytes is about how much memory clients take now, which caches should make room for.
func (s *Server) ClientBytes() int64 {
	return s.connections()*s.connectionBytes() + s.turns.Taken()*turnBytes + s.HeldBytes()
}

func (s *Server) connections() int64 {
	s.lock.Lock()
	defer s.lock.Unlock()
	return int64(len(s.conns))
}

// ReportClients fills INFO's Clients.
func (s *Server) ReportClients(r *stats.Report) {
	r.Gauge("connected_clients", s.connections())
	r.Gauge("maxclients", min(int64(s.Config.MaxClients), s.connectionLimit()))
	r.Gauge("clients_waiting_for_memory", s.transfers.Waiting())
	r.Gauge("blocked_clients", s.waiters.Count())
	s.Hub.ReportTracking(r)
}
