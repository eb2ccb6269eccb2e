package server_test

import (
	"crypto/tls"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

const (
	noAuth    = "-NOAUTH Authentication required."
	wrongPass = "-WRONGPASS invalid username-password pair or user is disabled."
)

func TestPassword(t *testing.T) {
	n := start(t, nodetest.WithPassword)
	c := n.Dial()
	c.Expect("PING", noAuth)
	c.Expect("TEST WRITE a", noAuth)
	require.Contains(t, c.Do("HELLO", "3").Text, "NOAUTH")
	c.Expect("AUTH sesam", wrongPass)
	c.Expect("AUTH root sesame", wrongPass)
	c.Expect("HELLO 3 AUTH default open", wrongPass)
	c.Expect("PING", noAuth)
	c.Expect("AUTH default sesame", "+OK")
	c.Expect("PING", "+PONG")
	c.Expect("RESET", "+RESET")
	c.Expect("PING", noAuth)

	require.Contains(t, start(t).Dial().Do("AUTH", "sesame").Text, "without any password configured")
}

func TestRequestsAreSmallBeforeAuth(t *testing.T) {
	n := start(t, nodetest.WithPassword)
	large := strings.Repeat("x", 16<<10)
	for _, request := range []string{nodetest.Encode("ECHO", large), "*11\r\n"} {
		c := n.Dial()
		c.SendRaw(request)
		require.Contains(t, c.Receive().Text, "before AUTH")
		c.ExpectClosed()
	}
	c := n.Dial()
	c.SendRaw(nodetest.Encode("AUTH", "sesame") + nodetest.Encode("ECHO", large))
	nodetest.ExpectNext(t, c, "+OK", large)
}

func TestClientLimit(t *testing.T) {
	n := start(t, func(o *node.Options) { o.MaxClients = 2 })
	first, second := n.Dial(), n.Dial()
	first.Expect("PING", "+PONG")
	second.Expect("PING", "+PONG")
	third := n.Dial()
	third.Expect("PING", "-ERR max number of clients reached")
	third.ExpectClosed()
	require.EqualValues(t, 1, nodetest.InfoNumber(t, first, "rejected_connections"))
	require.NoError(t, second.Close())
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, first, "connected_clients") == 1 })
	n.Dial().Expect("PING", "+PONG")
}

func TestSlowlogKeepsNoSecrets(t *testing.T) {
	c := start(t, nodetest.WithPassword).Dial()
	c.Do("AUTH", "sesame")
	c.Expect("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 3", "+OK")
	c.Do("HELLO", "2", "AUTH", "default", "sesame", "SETNAME", "web")
	c.Do("AUTH", "sesame")
	c.Do("TEST", "WRITE", "private")
	entries := c.Do("SLOWLOG", "GET", "-1")
	require.Len(t, entries.Items, 3)
	require.Regexp(t, `^\[:\d+ :\d+ :\d+ \[TEST WRITE \.\.\. \(1 more arguments\)\] 127.0.0.1:\d+ web\]$`, entries.Items[0].String())
	require.NotRegexp(t, "sesame|private", entries.String())
	require.Len(t, c.Do("SLOWLOG", "GET", "1").Items, 1)
	c.Expect("CONFIG SET slowlog-log-slower-than -1", "+OK")
	c.Expect("SLOWLOG LEN", ":3")
	c.Expect("SLOWLOG RESET", "+OK")
	c.Expect("SLOWLOG GET", "[]")
}

func TestOverTLS(t *testing.T) {
	identity := nodetest.NewIdentity(t)
	n := start(t, func(o *node.Options) { o.TLS = &tls.Config{Certificates: []tls.Certificate{identity.Certificate}} })
	dial := func() *nodetest.Conn {
		conn, err := tls.Dial("tcp", n.Addr(), &tls.Config{RootCAs: identity.Pool})
		require.NoError(t, err)
		return nodetest.Wrap(t, conn)
	}
	c, subscriber := dial(), dial()
	subscriber.Do("SUBSCRIBE", "news")
	for range 20 { // each one interrupts a read
		c.Expect("PUBLISH news hello", ":1")
		nodetest.ExpectNext(t, subscriber, "[message news hello]")
		subscriber.Expect("PING", "[pong ]")
	}
	subscriber.Do("UNSUBSCRIBE")
	sendBeforeReading(t, c)
	c.SendRaw("*1\r\n$9223372036854775807\r\n")
	require.Contains(t, c.Receive().Text, "Protocol error")

	plain := n.Dial()
	plain.Send("PING")
	plain.ExpectClosed()
	n.Stop()
	subscriber.ExpectClosed()
}
