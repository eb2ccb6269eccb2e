package server

import (
	"cmp"

	"feedline/engine/refusal"
	"feedline/server/resp"
)

const (
	// maxRequestBytes bounds one request with its framing, however much memory there is.
	maxRequestBytes = 64 << 20
	// maxRequestArguments take 24 MiB to list.
	maxRequestArguments = 1 << 20
	// argumentBytes is what listing one takes.
	argumentBytes = 24
	// requestPerWriteByte relates the largest request to the largest write. A line
	// of a dump can be six times its post, which even the least limit allows.
	requestPerWriteByte = 4
)

// strangerLimits leave room for HELLO with a long password and a name.
var strangerLimits = resp.Limits{Bytes: 16 << 10, Arguments: 10, When: " before AUTH"}

func (s *Server) newClientLimits() resp.Limits {
	return resp.Limits{
		Bytes: maxRequestBytes, Arguments: maxRequestArguments,
		Admit: func(request resp.Outline) bool { return s.checkOutline(request) == nil },
	}
}

func (c *conn) limits() *resp.Limits {
	if c.authenticated {
		return &c.server.clientLimits
	}
	return &strangerLimits
}

// checkOutline returns why a request is too large to hold under the present maxmemory.
func (s *Server) checkOutline(request resp.Outline) error {
	if cmd := lookup(commands.byName, request.Name); cmd != nil && cmd.write != nil && cmd.flags&flagAdmin == 0 {
		if err := s.checkWriteSize(request.Payload); err != nil {
			return err
		}
	}
	if size, limit := request.Bytes+argumentBytes*request.Arguments, requestPerWriteByte*s.writeBytes(); int64(size) > limit {
		return refusal.Errorf("OOM a request may take at most %d bytes under this maxmemory, and this one takes %d", limit, size)
	}
	return nil
}

func (s *Server) refuseSkipped(request resp.Outline) error {
	const raised = refusal.Error("OOM the request was too large for the maxmemory in force when it began; send it again")
	return cmp.Or(s.checkOutline(request), error(raised))
}
