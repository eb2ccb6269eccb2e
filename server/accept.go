package server

import (
	"errors"
	"net"
	"time"

	"feedline/engine/refusal"
)

const (
	// acceptPause keeps a lack of file descriptors from spinning a core.
	acceptPause = 50 * time.Millisecond
	// maxRefusals bounds the clients that are being told that the server is full. Later ones wait in the kernel's queue.
	maxRefusals = 64
)

func (s *Server) accept() {
	refusals := make(chan struct{}, maxRefusals)
	for {
		tcp, err := s.listener.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		var c *Conn
		if err == nil {
			c, err = newConn(s, tcp)
		}
		if err != nil {
			s.Logger.Warn().Err(err).Msg("cannot accept a client")
			time.Sleep(acceptPause)
			continue
		}
		s.running.Add(1) // until c.close
		switch refused := s.admit(c); {
		case refused != nil:
			refusals <- struct{}{}
			go func() {
				c.refuseClient(refused)
				<-refusals
			}()
		case !s.Trusts(tcp.RemoteAddr().(*net.TCPAddr).IP):
			go c.refuseClient(errProtected)
		case s.Config.TLS != nil:
			go c.start()
		default:
			c.start()
		}
	}
}

// admit lists a connection, unless the server is full or stopping.
func (s *Server) admit(c *Conn) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.draining.Load() {
		return refusal.Error("ERR the server is shutting down")
	}
	if len(s.conns) >= s.Config.MaxClients {
		return refusal.Error("ERR max number of clients reached")
	}
	if most := s.connectionLimit(); int64(len(s.conns)) >= most {
		return refusal.Errorf("ERR max number of clients reached: this maxmemory has room for %d", most)
	}
	s.conns[c.ID] = c
	return nil
}

func (s *Server) forget(c *Conn) {
	s.lock.Lock()
	defer s.lock.Unlock()
	delete(s.conns, c.ID)
}
