//go:build !linux

package server

func plainTransport(s *socket) (transport, error) { return &stream{Conn: s, socket: s}, nil }
