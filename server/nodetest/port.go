package nodetest

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// FreePort reserves a port for a server on loopback, until the test ends.
//
// A socket stays bound to it and never listens. The kernel therefore gives the
// port to nobody who asks for any free one, while a server that names it and sets
// SO_REUSEADDR, as Go and Redis do, can take it. So no other test gets the port
// before the server starts, or is reached by this test's clients after it dies.
func FreePort(t testing.TB) int {
	t.Helper()
	syscall.ForkLock.RLock() // no child may inherit the socket
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(socket)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	t.Cleanup(func() { _ = syscall.Close(socket) }) // it carried no data
	require.NoError(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	// The wildcard address, because BSD lets two sockets share a port only if their addresses differ.
	require.NoError(t, syscall.Bind(socket, &syscall.SockaddrInet4{}))
	address, err := syscall.Getsockname(socket)
	require.NoError(t, err)
	return address.(*syscall.SockaddrInet4).Port
}
