//go:build !linux

package server

import "time"

func plainTransport(s *socket) (transport, error) { return &stream{Conn: s}, nil }

// readNow reads what has arrived. An error is left for the next ordinary read to
// find, and an interrupt keeps its deadline.
func (s *socket) readNow(p []byte) int {
	_ = s.SetReadDeadline(time.Now().Add(time.Millisecond))
	n, _ := s.TCPConn.Read(p)
	_ = s.SetReadDeadline(time.Time{})
	if s.owner.attention.Load() {
		_ = s.SetReadDeadline(longAgo)
	}
	return n
}
