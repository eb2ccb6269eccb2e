package server_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestConnectionCommands(t *testing.T) {
	c := nodetest.Start(t).Dial()
	c.Expect("PING", "+PONG")
	c.Expect("pInG hi", "hi")
	c.Expect("PING a b", "-ERR wrong number of arguments for 'ping' command")
	c.Expect("ECHO", "-ERR wrong number of arguments for 'echo' command")
	c.Expect("SELECT 15", "+OK")
	c.Expect("SELECT 16", "-ERR DB index is out of range")
	c.Expect("SELECT 01", "-ERR value is not an integer or out of range")
	c.Expect("LPUSH a b", "-ERR unknown command 'LPUSH', with args beginning with: 'a' 'b' ")
	c.Expect("HELLO 4", "-NOPROTO unsupported protocol version")
	c.Expect("HELLO 3 SETNAME", "-ERR Syntax error in HELLO option 'SETNAME'")
	c.Expect("HELLO", "[server redis version 7.2.0 proto :2 id :1 mode standalone role master modules []]")
	c.Expect("HELLO 3", "%[server redis version 7.2.0 proto :3 id :1 mode standalone role master modules []]")
	c.Expect("QUIT", "+OK")
	c.ExpectClosed()
}

func TestClientsFollowARestart(t *testing.T) {
	n := nodetest.Start(t)
	client := n.Client()
	for _, restart := range []func(){func() { n.Restart() }, n.PowerLoss} {
		require.NoError(t, client.Ping(t.Context()).Err())
		restart()
	}
	require.NoError(t, client.Ping(t.Context()).Err())
}
