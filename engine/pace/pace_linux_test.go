package pace

import (
	"net"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARequestThatHasArrivedIsServedBeforeWorkGoesOn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: t.TempDir() + "/socket"})
	require.NoError(t, err)
	defer listener.Close()
	client, err := net.Dial("unix", listener.Addr().String())
	require.NoError(t, err)
	defer client.Close()
	server, err := listener.AcceptUnix()
	require.NoError(t, err)
	defer server.Close()
	raw, err := server.SyscallConn()
	require.NoError(t, err)

	var wakes atomic.Int64
	go raw.Read(func(uintptr) bool { wakes.Add(1); return false }) //nolint:errcheck // it ends when the socket closes
	const requests = 100
	served := 0
	for range requests {
		before := wakes.Load()
		_, err := client.Write([]byte{0})
		require.NoError(t, err)
		if Yield(); wakes.Load() > before {
			served++
		}
	}
	// The scheduler takes one turn in 61 from its global queue, out of order.
	require.Greater(t, served, requests*3/4)
}
