//go:build !linux

package server

import "errors"

func plainTransport(s *socket) (transport, error) { return &stream{Conn: s, socket: s}, nil }

// poller exists only on Linux. Elsewhere each connection keeps its goroutine.
type poller struct{}

func newPoller() (*poller, error) { return nil, errors.ErrUnsupported }

func (*poller) watch(*Conn) error { return errors.ErrUnsupported }
func (*poller) run(func(int64))   {}
func (*poller) close()            {}
