package command_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

const wrongType = "-WRONGTYPE Operation against a key holding the wrong kind of value"

func TestTransactionsRunInOrder(t *testing.T) {
	nodetest.Script(t, nodetest.Start(t).Dial(), `
		EXEC -> -ERR EXEC without MULTI
		MULTI -> +OK
		GET a -> +QUEUED
		SET a 1 -> +QUEUED
		MULTI -> -ERR MULTI calls can not be nested
		HSET a f v -> +QUEUED
		SET a 2 NX XX -> +QUEUED
		INCR a -> +QUEUED
		GET a -> +QUEUED
		SELECT 1 -> +QUEUED
		SETNX a other -> +QUEUED
		DBSIZE -> +QUEUED
		PING -> +QUEUED
		EXEC -> [nil +OK `+wrongType+` -ERR syntax error :2 2 +OK :1 :1 +PONG]
		GET a -> other
		MULTI -> +OK
		DEL a -> +QUEUED
		GET -> -ERR wrong number of arguments for 'get' command
		SUBSCRIBE news -> -ERR Command not allowed inside a transaction
		EXEC -> -EXECABORT Transaction discarded because of previous errors.
		MULTI -> +OK
		DEL a -> +QUEUED
		DISCARD -> +OK
		GET a -> other
		MULTI -> +OK
		RESET -> +RESET
		GET a -> 2`)
}

func TestTransactionsTakeFeedCommands(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	c.Expect("FFOLLOW bob alice", ":1")
	c.Do("FTIMELINE", "bob")
	timelineIn := func(reply nodetest.Reply) string { return reply.Items[2].String() }
	exec := func(commands ...string) []nodetest.Reply {
		c.Expect("MULTI", "+OK")
		for _, command := range commands {
			c.Expect(command, "+QUEUED")
		}
		return c.Do("EXEC").Items
	}
	replies := exec("FTIMELINE bob IDS", "FPUBLISH alice hello ID 1", "SET latest 1", "FTIMELINE bob IDS",
		"FPUBLISH alice different ID 1", "FPUBLISH carol hi ID 2", "FFOLLOW bob carol", "FTIMELINE bob IDS", "GET latest")
	require.Equal(t, []string{"[]", "[1]", "[2 1]"}, []string{timelineIn(replies[0]), timelineIn(replies[3]), timelineIn(replies[7])})
	require.Contains(t, replies[4].Text, "EXISTS")
	require.Equal(t, "1", replies[8].Text)

	replies = exec("FTIMELINE bob IDS", "GET latest", "FPOSTS carol IDS")
	require.Equal(t, []string{"[2 1]", "1", "[2]"}, []string{timelineIn(replies[0]), replies[1].Text, timelineIn(replies[2])})

	c.Expect("WATCH latest", "+OK")
	n.Dial().Expect("DEL latest", ":1")
	require.Nil(t, exec("FDEL 1 2"))
	n.PowerLoss()
	require.Equal(t, "[2 1]", timelineIn(n.Dial().Do("FTIMELINE", "bob", "IDS")))
}

func TestWatchSeesEveryKindOfChange(t *testing.T) {
	n := nodetest.Start(t)
	for _, test := range []struct {
		before, between string
		aborts          bool
	}{
		{"SET k 1", "SET k 1", true},
		{"SET k 1", "DEL k", true},
		{"SET k 1", "EXPIRE k 100", true},
		{"SET k 1", "RENAME k other", true},
		{"SET k 1", "FLUSHALL", true},
		{"SET k 1 PX 500", "PING", true},
		{"HSET k f 1", "HSET k g 1", true},
		{"PING", "SET k 1", true},
		{"PING", "SET k 1; DEL k", true},
		{"PING", "SET k 1; FLUSHDB", true},
		{"PING", "SET k 1 PX 500", true},
		{"SET k 1", "SETNX k 2; GET k; SET other 1; DEL other", false},
		{"SET k 1", "SELECT 1; SET k 2; FLUSHDB", false},
		{"SET k 1; DEL k", "SET other 1; DEL other k", false},
		{"SET other 1", "FLUSHALL", false},
	} {
		for _, queued := range []string{"SET result 1", "TYPE nothing"} { // through the log, and without it
			c, other := n.Dial(), n.Dial()
			send := func(commands string) {
				for command := range strings.SplitSeq(commands, ";") {
					other.Do(strings.Fields(command)...)
				}
			}
			send("FLUSHALL;" + test.before)
			c.Expect("WATCH k", "+OK")
			send(test.between)
			n.Clock.Advance(time.Second)
			c.Expect("MULTI", "+OK")
			c.Expect(queued, "+QUEUED")
			require.Equal(t, test.aborts, c.Do("EXEC").Null, "%+v", test)
			if test.aborts {
				c.Expect("GET result", "nil")
			}
		}
	}
}

// repeatTransaction sends request until the connection breaks, and notes the first result of each EXEC.
func repeatTransaction(c *nodetest.Conn, request string, acknowledged *atomic.Int64) {
	for {
		_, err := io.WriteString(c, request)
		var reply nodetest.Reply
		for err == nil && reply.Kind != '*' {
			reply, err = c.TryReceive()
		}
		if err != nil {
			return
		}
		acknowledged.Store(max(acknowledged.Load(), reply.Items[0].Int()))
	}
}

func TestTransactionsAreAtomicAcrossPowerLoss(t *testing.T) {
	n, random := nodetest.Start(t), rand.New(rand.NewPCG(1, 2))
	request := nodetest.Encode("MULTI") + nodetest.Encode("INCR", "count") + nodetest.Encode("FPUBLISH", "alice", "hello") +
		nodetest.Encode("SET", "padding", strings.Repeat("x", 40<<10)) + // so that a commit spans blocks of the log
		nodetest.Encode("HINCRBY", "hash", "count", "1") + nodetest.Encode("EXEC")
	var acknowledged atomic.Int64
	for range 5 {
		goal := acknowledged.Load() + 10 + random.Int64N(30)
		var writers sync.WaitGroup
		for range 3 {
			c := n.Dial()
			writers.Go(func() { repeatTransaction(c, request, &acknowledged) })
		}
		nodetest.Eventually(t, func() bool { return acknowledged.Load() >= goal })
		n.PowerLossKeeping(50, random)
		writers.Wait()
		c := n.Dial()
		count := c.Do("GET", "count")
		require.GreaterOrEqual(t, count.Int(), acknowledged.Load())
		c.Expect("HGET hash count", count.Text)
		require.Contains(t, c.Do("FSTATS", "alice").String(), "posts :"+count.Text+" ")
	}
}

func TestTransactionsAreBounded(t *testing.T) {
	n := nodetest.Start(t, func(o *node.Options) { o.MaxMemory = 2 << 30 })
	c, value := n.Dial(), strings.Repeat("v", 22<<20)
	c.Expect("MULTI", "+OK")
	require.Equal(t, "+QUEUED", c.Do("SET", "a", value).String())
	require.Equal(t, "+QUEUED", c.Do("SET", "a", value).String())
	require.Contains(t, c.Do("SET", "a", value).Text, "may take at most 67108864 bytes")
	nodetest.Script(t, c, `
		EXEC -> -EXECABORT Transaction discarded because of previous errors.
		MULTI -> +OK
		SETRANGE a 1048576 x -> +QUEUED
		MGET `+strings.Repeat("a ", 1000)+` -> +QUEUED
		STRLEN a -> +QUEUED
		EXEC -> [:1048577 -ERR the reads of a transaction may return at most 67108864 bytes :1048577]
		MULTI -> +OK`+strings.Repeat("\nGETEX a -> +QUEUED", 64))
	replies := c.Do("EXEC").Items
	require.Len(t, replies[62].Text, 1048577)
	require.Contains(t, replies[63].Text, "the writes of a transaction may return at most")
}

// What a transaction allocates stands for how long it keeps other writers waiting.
func TestATransactionStopsCopyingALargeValue(t *testing.T) {
	const rounds, megabyte = 2000, 1 << 20
	value := strings.Repeat("v", megabyte)
	for _, test := range []struct{ round, lastReply, check, want string }{
		{"GETEX chunked EX 100", "the writes of a transaction may return", "TTL chunked", ":100"},
		{"SET chunked new NX GET", "the writes of a transaction may return", "STRLEN chunked", ":1048577"},
		{"PERSIST whole; GETEX whole EX 100", "the writes of a transaction may return", "TTL whole", ":100"},
		{"DEL nothing; GET chunked", "the reads of a transaction may return", "DBSIZE", ":2"},
		{"RENAME whole other; RENAME other whole", "OK", "STRLEN whole", ":1048576"},
		{"EXPIRE whole 100; EXISTS whole; STRLEN chunked", "1048577", "TTL whole", ":100"},
		{"EXPIRE whole 100; KEYS none", "may change and read the same values again", "TTL whole", ":100"},
	} {
		t.Run(test.round, func(t *testing.T) {
			c := nodetest.Start(t).Dial()
			require.Equal(t, "+OK", c.Do("MSET", "whole", value, "chunked", value+"v").String())
			c.Expect("MULTI", "+OK")
			var round string
			for command := range strings.SplitSeq(test.round, ";") {
				round += nodetest.Encode(strings.Fields(command)...)
			}
			c.SendRaw(strings.Repeat(round, rounds))
			for range rounds * (1 + strings.Count(test.round, ";")) {
				require.Equal(t, "+QUEUED", c.Receive().String())
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			replies := c.Do("EXEC").Items
			runtime.ReadMemStats(&after)
			require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(rounds*megabyte/2))
			require.Contains(t, replies[len(replies)-1].Text, test.lastReply)
			c.Expect(test.check, test.want)
		})
	}
}

// Unbounded, a few megabytes of these would pass the 4 GiB at which Pebble ends the process.
func TestSplicesCountAsTheChunksThatTheyWrite(t *testing.T) {
	for _, command := range []string{"APPEND a v", "SETRANGE a 16383 vv"} {
		for memory, limit := range map[int64]int{4 << 30: 64 << 20, 128 << 20: 16 << 20} {
			c := nodetest.Start(t, func(o *node.Options) { o.MaxMemory = memory }).Dial()
			c.Expect("MULTI", "+OK")
			reply, queued := c.Do(strings.Fields(command)...), 0
			for ; reply.Kind != '-' && queued < 5000; queued++ {
				reply = c.Do(strings.Fields(command)...)
			}
			require.Contains(t, reply.Text, fmt.Sprintf("may take at most %d bytes", limit))
			require.InEpsilon(t, limit/(16<<10), queued, 0.03)
		}
	}
}
