package server_test

import (
	"fmt"
	"io"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// smallShare gives 16 turns, 32 idle goroutines, 1,536 connections and 3 MiB of transfers.
const smallShare = 1 << 20

func startSmall(t *testing.T) *nodetest.Node {
	n := nodetest.Start(t, quietly)
	n.Server.SetBufferBytes(smallShare)
	return n
}

func patterned(seed, size int) string { return strings.Repeat(fmt.Sprintf("%07d ", seed), size/8) }

func TestLargeRepliesWaitForMemoryAndComeWhole(t *testing.T) {
	n := startSmall(t)
	c := n.Dial()
	c.Do("FFOLLOW", "bob", "ann")
	cursor := c.Do("FTIMELINE", "bob").Items[1].Text
	for i := range 8 {
		c.Do("FPUBLISH", "ann", patterned(i, 100_000), "ID", strconv.Itoa(i))
		c.Do("HSET", "h", strconv.Itoa(i), patterned(i, 100_000))
	}
	c.Do("SET", "k", patterned(1, 700_000))
	for _, pipeline := range [][]string{
		{"FPOSTS ann"}, {"FTIMELINE bob WITHCOUNTS"}, {"FRANK bob"}, {"FGET 1 x 7 3"}, {"FCHANGES bob " + cursor},
		{"HGETALL h"}, {"HGET h 1", "HMGET h 2 3"}, {"HSCAN h 0"}, {"GET k", "MGET k x"}, {"GETEX k"},
		{"MULTI", "FPOSTS ann", "EXEC"}, {"MULTI", "SET a b", "GET k", "FGET 2", "EXEC"},
	} {
		requests, want := "", []nodetest.Reply{}
		for _, command := range pipeline {
			requests, want = requests+command+"\r\n", append(want, c.Do(strings.Fields(command)...))
		}
		var clients sync.WaitGroup
		for i := range 12 {
			client, counter := n.Dial(), fmt.Sprint(pipeline[0], i, len(pipeline))
			client.SendRaw(nodetest.Encode("INCR", counter) + requests + nodetest.Encode("INCR", counter))
			clients.Go(func() {
				for j, want := range append(append([]nodetest.Reply{{Kind: ':', Text: "1"}}, want...), nodetest.Reply{Kind: ':', Text: "2"}) {
					got, err := client.TryReceive()
					if !assert.True(t, err == nil && reflect.DeepEqual(want, got), "reply %d to %q: %v", j, pipeline, err) {
						return
					}
				}
			})
		}
		clients.Wait()
	}
	require.Zero(t, nodetest.InfoNumber(t, c, "evicted_clients"))
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "mem_clients_normal") == 0 })
}

func TestClientsThatDoNotReadGiveWay(t *testing.T) {
	n := startSmall(t)
	n.Server.KeepPatience()
	c := n.Dial()
	value := patterned(1, 1_000_000)
	c.Do("SET", "k", value)
	const stalled = 20 // more than there are turns
	for range stalled {
		n.Dial().SendRaw("MGET" + strings.Repeat(" k", 100) + "\r\n")
	}
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "clients_waiting_for_memory") == stalled-2 })
	require.LessOrEqual(t, nodetest.InfoNumber(t, c, "mem_clients_normal"), int64(3*smallShare))
	c.Expect("SET small 1", "+OK")

	reader := n.Dial()
	reader.Send("GET", "k")
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "clients_waiting_for_memory") == stalled-1 })
	require.Zero(t, nodetest.InfoNumber(t, c, "evicted_clients"))
	nodetest.Eventually(t, func() bool {
		n.Server.LosePatience()
		return nodetest.InfoNumber(t, c, "clients_waiting_for_memory") == 0
	})
	require.True(t, reader.Receive().Text == value)
}

func TestRepliesOfUnknownSizeWaitForMemory(t *testing.T) {
	const clients = 8
	for name, request := range map[string][]string{
		"sort":   strings.Fields("SORT_RO l ALPHA" + strings.Repeat(" GET #", 40)),
		"script": {"EVAL", "return string.rep('x', 8e6)", "0"}, // over a socket's buffers, and within a script's budget
	} {
		t.Run(name, func(t *testing.T) {
			n := startSmall(t)
			n.Server.KeepPatience()
			c := n.Dial()
			for i := range 12 {
				c.Do("RPUSH", "l", patterned(i, 100_000))
			}
			awaitWaiting := func(count int64) {
				nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "clients_waiting_for_memory") == count })
			}
			// Behind these two, each client waits before it knows how much it needs.
			ahead := []*nodetest.Conn{n.Dial(), n.Dial()}
			for _, client := range ahead {
				client.SendRaw(nodetest.Encode("SET", "k", patterned(1, 2_000_000))[:100])
			}
			awaitWaiting(1)
			for range clients {
				n.Dial().Send(request...) // and reads nothing
			}
			awaitWaiting(1 + clients)
			for _, client := range ahead {
				client.Close()
			}
			nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "connected_clients") <= 1+clients })
			awaitWaiting(clients - 1)
			require.NotRegexp(t, `failed_calls=[1-9]`, c.Do("INFO", "commandstats").Text)
			require.LessOrEqual(t, nodetest.InfoNumber(t, c, "mem_clients_normal"), int64(3*smallShare))
			require.Zero(t, nodetest.InfoNumber(t, c, "evicted_clients"))
		})
	}
}

func TestLargePopsWaitForMemoryBeforeTheyTakeAnything(t *testing.T) {
	n := startSmall(t)
	n.Server.KeepPatience()
	c, stalled := n.Dial(), n.Dial()
	for i := range 8 {
		member := patterned(i, 60_000)
		c.Do("RPUSH", "l", member)
		c.Do("SADD", "s", member)
		c.Do("ZADD", "z", "1", member)
		c.Do("RPUSH", "awaited", member)
		c.Do("XADD", "x", "*", "f", member)
	}
	c.Expect("XGROUP CREATE x g 0", "+OK")
	request := nodetest.Encode("SET", "k", patterned(1, 2_000_000))
	stalled.SendRaw(request[:100])
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "mem_clients_normal") > 2_000_000 })
	waiter := n.Dial()
	waiter.SendRaw("BLMPOP 0 1 awaited LEFT COUNT 8\r\n")
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "blocked_clients") == 1 })
	poppers := map[*nodetest.Conn]int{waiter: 2}
	for pop, items := range map[string]int{"LPOP l 8": 8, "SPOP s 8": 8, "ZPOPMIN z 8": 16, "XREADGROUP GROUP g me STREAMS x >": 1} {
		client := n.Dial()
		client.SendRaw(pop + "\r\n")
		poppers[client] = items
	}
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "clients_waiting_for_memory") == 4 })
	c.Expect("EXISTS l s z awaited", ":4")
	require.Zero(t, c.Do("XPENDING", "x", "g").Items[0].Int())
	stalled.SendRaw(request[100:])
	var clients sync.WaitGroup
	for client, items := range poppers {
		clients.Go(func() {
			reply, _ := client.TryReceive()
			assert.Len(t, reply.Items, items)
		})
	}
	clients.Wait()
}

func TestLargeRequestsWaitForMemory(t *testing.T) {
	n := startSmall(t)
	n.Server.KeepPatience()
	c, first := n.Dial(), n.Dial()
	request := nodetest.Encode("SET", "k", patterned(1, 1_000_000))
	first.SendRaw(request[:100])
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "mem_clients_normal") > 1_000_000 })
	var clients sync.WaitGroup
	for range 8 {
		client := n.Dial()
		clients.Go(func() {
			_, err := io.WriteString(client, request)
			assert.NoError(t, err)
			reply, _ := client.TryReceive()
			assert.Equal(t, "+OK", reply.String())
		})
	}
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "clients_waiting_for_memory") == 8 })
	require.LessOrEqual(t, nodetest.InfoNumber(t, c, "mem_clients_normal"), int64(3*smallShare))
	first.SendRaw(request[100:])
	nodetest.ExpectNext(t, first, "+OK")
	clients.Wait()
}

func TestRefusedRequestIsNotHeld(t *testing.T) {
	n := nodetest.Start(t)
	c, other := n.Dial(), n.Dial()
	c.Expect("MULTI", "+OK")
	request := nodetest.Encode("SET", "k", strings.Repeat("x", 20<<20))
	c.SendRaw(request[:len(request)-10])
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, other, "total_net_input_bytes") > 20<<20 })
	require.Less(t, nodetest.InfoNumber(t, other, "mem_clients_normal"), int64(1000))
	c.SendRaw(request[len(request)-10:])
	require.Contains(t, c.Receive().Text, "at most 8388608 bytes under this maxmemory, and this one has 20971521")
	c.Expect("EXEC", "-EXECABORT Transaction discarded because of previous errors.")

	const limit, overhead = 32 << 20, len("*2\r\n$6\r\nEXISTS\r\n$33554432\r\n\r\n") + 2*24
	require.Equal(t, ":0", c.Do("EXISTS", strings.Repeat("x", limit-overhead)).String())
	require.Contains(t, c.Do("EXISTS", strings.Repeat("x", limit-overhead+1)).Text, "OOM a request may take at most 33554432 bytes")
	c.Expect("PING", "+PONG")
}

func TestConnectionsPastTheMemoryAreRefused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("connections park only on Linux")
	}
	n := nodetest.Start(t)
	n.Server.SetBufferBytes(200 << 10)
	before := runtime.NumGoroutine()
	clients := make([]*nodetest.Conn, 300)
	for i := range clients {
		clients[i] = n.Dial()
		clients[i].Expect("HELLO 3 SETNAME", "-ERR Syntax error in HELLO option 'SETNAME'")
	}
	n.Dial().Expect("PING", "-ERR max number of clients reached: this maxmemory has room for 300")
	nodetest.Eventually(t, func() bool { return runtime.NumGoroutine() < before+50 })

	// A connection without a goroutine still takes requests in pieces, messages, a kill and a close.
	for i, c := range clients {
		c.SendRaw("ECHO " + strconv.Itoa(i))
	}
	for i, c := range clients {
		c.SendRaw("\r\nSUBSCRIBE news\r\n")
		if nodetest.ExpectNext(t, c, strconv.Itoa(i), "[subscribe news :1]"); i%2 == 0 {
			c.Do("UNSUBSCRIBE")
		}
	}
	clients[0].Expect("PUBLISH news hi", ":150")
	nodetest.ExpectNext(t, clients[299], "[message news hi]")
	clients[0].Expect("CLIENT KILL "+clients[298].LocalAddr().String(), "+OK")
	clients[298].ExpectClosed()
	require.NoError(t, clients[297].Close())
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, clients[0], "connected_clients") == 298 })
	n.Stop()
	clients[296].ExpectClosed()
}

func TestSubscriptionsAreBounded(t *testing.T) {
	n := nodetest.Start(t)
	n.Server.SetBufferBytes(64 << 10)
	sub, c := n.Dial(), n.Dial()
	for _, channel := range nodetest.Numbered(96, "%03d") {
		require.EqualValues(t, '*', sub.Do("SUBSCRIBE", channel).Kind)
	}
	const full = "-OOM all clients' subscriptions may take at most 49152 bytes under this maxmemory"
	c.Expect("SUBSCRIBE news", full)
	require.NoError(t, sub.Close())
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "mem_clients_normal") == 0 })

	c.Do(append([]string{"FFOLLOW", "bob"}, nodetest.Numbered(5000, "feed%d")...)...)
	n.Dial().Expect("SUBSCRIBE timeline:bob", "[subscribe timeline:bob :1]")
	c.Expect("SUBSCRIBE timeline:cy", "-OOM the follows of subscribed users may take at most 131072 bytes under this maxmemory")
}

func TestColdPageLeavesBodiesInTheStore(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	for i := range 100 {
		c.Do("FPUBLISH", "ann", patterned(i, 10_000), "ID", strconv.Itoa(i))
	}
	c.Do("FREPOST", "ann", "3", "ID", "r")
	warm := c.Do("FPOSTS", "ann", "COUNT", "1000", "WITHCOUNTS").Items[2]
	n.PowerLoss()
	require.True(t, assert.ObjectsAreEqual(warm, n.Dial().Do("FPOSTS", "ann", "COUNT", "1000", "WITHCOUNTS").Items[2]))
}
