package server

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/command"
	"feedline/server/stats"
)

func TestASlowClientOutlastsThoseThatHaveStopped(t *testing.T) {
	s := &Server{Counters: &stats.Counters{}}
	budget := &s.transfers
	budget.limit.Store(1000)
	budget.fullTimeout = time.Hour
	dial := func() *Conn {
		return &Conn{Call: command.Call{Env: &command.Env{}}, server: s, socket: &socket{TCPConn: &net.TCPConn{}}}
	}
	slow, stopped, waiting := dial(), dial(), dial()
	budget.stall(slow, 400, false)
	slow.transfer.since = time.Now().Add(-24 * time.Hour)
	budget.stall(slow, 400, false) // which is progress
	budget.stall(stopped, 400, false)
	budget.await(waiting, 0, 750)
	budget.lock.Lock()
	budget.timeout = time.Minute // as after some rounds
	budget.lock.Unlock()

	budget.clearStalled(time.Now().Add(30 * time.Minute))
	require.True(t, stopped.Killed())
	require.False(t, slow.Killed())
	require.False(t, budget.granted(waiting))

	budget.clearStalled(time.Now().Add(time.Hour))
	require.True(t, slow.Killed(), "no client earns more than the full timeout")
	require.True(t, budget.granted(waiting))
}
