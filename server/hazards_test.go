package server_test

import (
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"feedline/server/command"
	"feedline/server/node"
	"feedline/server/nodetest"
	"feedline/server/resp"
)

func TestMalformedRequestEndsOnlyItsConnection(t *testing.T) {
	n := start(t)
	bystander := n.Dial()
	for request, reason := range map[string]string{
		"*1\r\n$9223372036854775807\r\n":         "invalid bulk length",
		"*1\r\n$-2\r\n":                          "invalid bulk length",
		"*1\r\n$67108864\r\n":                    "a request is at most 67108864 bytes",
		"*9223372036854775807\r\n":               "invalid multibulk length",
		"*1048577\r\n":                           "at most 1048576 arguments",
		"*x\r\n":                                 "invalid multibulk length",
		"*1\n":                                   "invalid multibulk length",
		"*1\r\n\r\n":                             "expected '$'",
		"*1\r\n$1\r\nab\r\n":                     "longer than its stated length",
		"ECHO \"a\r\n":                           "unbalanced quotes",
		strings.Repeat("a", resp.MaxInlineBytes): "too big inline request",
	} {
		c := n.Dial()
		c.SendRaw("TEST WRITE before\r\n" + request)
		nodetest.ExpectNext(t, c, "before")
		reply := c.Receive().String()
		require.True(t, strings.HasPrefix(reply, "-ERR Protocol error: "), reply)
		require.Contains(t, reply, reason)
		c.ExpectClosed()
		bystander.Expect("PING", "+PONG")
	}
}

func TestEmptyRequestsAreSkipped(t *testing.T) {
	c := start(t).Dial()
	c.SendRaw("\r\n*0\r\n*-1\r\n  \n")
	c.Expect("PING", "+PONG")
}

func TestLargestRequest(t *testing.T) {
	c := start(t, func(o *node.Options) { o.MaxMemory = 1 << 30 }).Dial()
	framing := len("*2\r\n$4\r\nECHO\r\n$67108864\r\n\r\n")
	text := strings.Repeat("x", command.MaxRequestBytes-framing)
	require.True(t, c.Do("ECHO", text).Text == text)
	require.Zero(t, nodetest.InfoNumber(t, c, "mem_clients_normal"), "the large buffer was kept")
	c.SendRaw(fmt.Sprintf("*2\r\n$4\r\nECHO\r\n$%d\r\n", len(text)+1))
	require.Contains(t, c.Receive().Text, "a request is at most")
}

func TestTextCannotBreakAReply(t *testing.T) {
	c := start(t).Dial()
	require.Equal(t, "-ERR unknown command 'a  +OK', with args beginning with: 'b ' ", c.Do("a\r\n+OK", "b\n").String())
	require.Less(t, len(c.Do(strings.Repeat("a", 1<<20), strings.Repeat("b", 1<<20)).Text), 400)
	c.Expect("TEST KIBIBYTES 2 FAIL", "-ERR failed  +on purpose")
	c.Expect("PING", "+PONG")
}

func TestNothingRunsAfterQuitOrHTTP(t *testing.T) {
	n := start(t)
	for _, start := range []string{
		"QUIT\r\n", "POST / HTTP/1.1\r\nHost: localhost\r\n\r\n", "PUBLISH /news HTTP/1.0\r\n\r\n", "Host: localhost\r\n",
	} {
		c := n.Dial()
		c.SendRaw(start + "PUBLISH news sneaked\r\n")
		c.Receive()
		c.ExpectClosed()
	}
	require.NotContains(t, n.Dial().Do("INFO", "commandstats").Text, "publish")
}

func TestPanicEndsOnlyItsConnection(t *testing.T) {
	n := start(t, func(o *node.Options) { o.Logger = o.Logger.Output(io.Discard) })
	c := n.Dial()
	c.SendRaw("TEST WRITE a\nTEST PANIC\nPING\n")
	nodetest.ExpectNext(t, c, "a", "-ERR internal error; the server's log has the details")
	c.ExpectClosed()
	n.Dial().Expect("PING", "+PONG")
}

func TestReplyThatFailsHalfwayEndsTheConnection(t *testing.T) {
	c := start(t).Dial()
	require.Len(t, c.Do("TEST", "KIBIBYTES", "1000").Items, 1000)
	c.Send("TEST", "KIBIBYTES", "1000", "FAIL")
	c.ExpectClosed()
}

// sendBeforeReading sends far more than the kernel's buffers hold in either direction.
func sendBeforeReading(t *testing.T, c *nodetest.Conn) {
	const commands = 3000
	padding := strings.Repeat("x", 16<<10)
	for i := range commands {
		c.Send("ECHO", fmt.Sprint(i, padding))
	}
	for i := range commands {
		require.True(t, c.Receive().Text == fmt.Sprint(i, padding), "reply %d", i)
	}
	require.Zero(t, nodetest.InfoNumber(t, c, "mem_clients_normal"))
}

func TestPipelineSentBeforeAnyRead(t *testing.T) { sendBeforeReading(t, start(t).Dial()) }

func liveHeapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestClientThatNeverReadsCostsLittle(t *testing.T) {
	n := start(t)
	stalled, bystander := n.Dial(), n.Dial()
	before := liveHeapBytes()
	stalled.SendRaw(strings.Repeat("TEST KIBIBYTES 1000000\n", 1000)) // a terabyte
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, bystander, "mem_clients_normal") > 0 })
	require.Less(t, liveHeapBytes()-before, int64(8<<20))
	bystander.Expect("CLIENT KILL "+stalled.LocalAddr().String(), "+OK")
	nodetest.Eventually(t, func() bool {
		return nodetest.InfoNumber(t, bystander, "connected_clients") == 1 && nodetest.InfoNumber(t, bystander, "mem_clients_normal") == 0
	})
}

func TestLargeRepliesToWritesAreNotPiledUp(t *testing.T) {
	n := start(t)
	stalled := n.Dial()
	stalled.Do("SET", "big", strings.Repeat("x", 1<<20))
	before := liveHeapBytes()
	stalled.SendRaw(strings.Repeat("GETEX big EX 100\n", 200))
	nodetest.Eventually(t, n.Server.HasStalledClient)
	require.Less(t, liveHeapBytes()-before, int64(32<<20))
	for range 200 {
		require.Len(t, stalled.Receive().Text, 1<<20)
	}
}

func TestClientThatNeverReadsIsDropped(t *testing.T) {
	n := start(t, func(o *node.Options) { o.WriteTimeout = 100 * time.Millisecond })
	n.Dial().Send("TEST", "KIBIBYTES", "1000000")
	bystander := n.Dial()
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, bystander, "evicted_clients") == 1 })
}

func TestIdleClientsHoldNoBuffers(t *testing.T) {
	n := start(t)
	const clients = 200
	before := liveHeapBytes()
	for range clients {
		n.Dial().Do("TEST", "KIBIBYTES", "200")
	}
	require.Less(t, (liveHeapBytes()-before)/clients, int64(16<<10), "bytes for each client, the test's side included")
}

// The poller reports a FIN that arrives with the last request only once.
func TestCloseRightAfterARequestIsNoticed(t *testing.T) {
	n := start(t)
	for i := range 300 {
		c := n.Dial()
		request := []string{"PING\r\n", "\r\n", "*1\r\n$4\r\nPI"}[i%3]
		c.SendRaw(request)
		tcp := c.Conn.(*net.TCPConn)
		if i%2 == 0 {
			require.NoError(t, tcp.SetLinger(0))
			require.NoError(t, tcp.Close())
			continue
		}
		require.NoError(t, tcp.CloseWrite())
		if i%3 == 0 {
			nodetest.ExpectNext(t, c, "+PONG")
		}
		c.ExpectClosed()
	}
	c := n.Dial()
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "connected_clients") == 1 })
}

// A connection that has made many round trips no longer reads on to look for the FIN.
func TestCloseRightAfterManyRequestsIsNoticed(t *testing.T) {
	n := start(t)
	var closing []*nodetest.Conn
	for range 20 {
		c := n.Dial()
		for range 40 {
			c.Expect("PING", "+PONG")
		}
		c.SendRaw("PING\r\n")
		require.NoError(t, c.Conn.(*net.TCPConn).CloseWrite())
		closing = append(closing, c)
	}
	for _, c := range closing {
		nodetest.ExpectNext(t, c, "+PONG")
		c.ExpectClosed()
	}
}

func TestShutdownLeavesNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	port := nodetest.FreePort(t)
	n := start(t, func(o *node.Options) { o.MetricsPort, o.WriteTimeout = port, time.Second })
	idle, subscriber, unfinished := n.Dial(), n.Dial(), n.Dial()
	subscriber.Do("SUBSCRIBE", "timeline:ann")
	unfinished.Do("PING") // a client that is admitted during the shutdown would be sent an error
	unfinished.SendRaw("*2\r\n$4\r\nEC")
	stalled := int64(0)
	nodetest.Eventually(t, func() bool {
		if nodetest.InfoNumber(t, idle, "evicted_clients") == stalled { // the write timeout may drop one before it is seen
			n.Dial().Send("TEST", "KIBIBYTES", "1000000")
			stalled++
		}
		return nodetest.InfoNumber(t, idle, "mem_clients_normal") > 100<<10
	})
	n.Stop()
	for _, c := range []*nodetest.Conn{idle, subscriber, unfinished} {
		c.ExpectClosed()
	}
}
