package server

import "feedline/engine/refusal"

// minWriteLimitBytes fits a post with the largest body, however little memory there is.
const minWriteLimitBytes = 2 << 20

// SetWriteBytes bounds the arguments of one write, or of a transaction's writes together.
// Storage holds many copies of a write at once, which no budget can make it give up.
func (s *Server) SetWriteBytes(limit int64) { s.writeLimit.Store(limit) }

func (s *Server) writeBytes() int64 { return max(s.writeLimit.Load(), minWriteLimitBytes) }

func (s *Server) checkWriteSize(size int) error {
	if limit := s.writeBytes(); int64(size) > limit {
		return refusal.Errorf("OOM a write or transaction may carry at most %d bytes under this maxmemory, and this one has %d", limit, size)
	}
	return nil
}

// writeSize is what a request counts against that limit. A line of a dump counts
// nothing: its escapes can make it six times the body that it stores.
func writeSize(cmd *command, args [][]byte) (size int) {
	if cmd.write == nil || cmd.flags&flagAdmin != 0 {
		return 0
	}
	for _, arg := range args[1:] {
		size += len(arg)
	}
	return size
}
