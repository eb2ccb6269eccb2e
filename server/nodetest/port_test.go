package nodetest

import (
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReservedPortGoesOnlyToAServerThatNamesIt(t *testing.T) {
	listen := func(address string) string {
		listener, err := net.Listen("tcp", address)
		require.NoError(t, err)
		defer listener.Close()
		return listener.Addr().String()
	}
	reserved := map[string]bool{}
	for range 100 {
		reserved[listen(fmt.Sprint("127.0.0.1:", FreePort(t)))] = true
	}
	for range 3000 { // about twenty of these would meet a port that was merely closed
		require.False(t, reserved[listen("127.0.0.1:0")])
	}
}
