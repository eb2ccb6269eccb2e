package server_test

import (
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

// waiters starts blocking commands one after the other.
type waiters struct {
	*nodetest.Node
	t     *testing.T
	other *nodetest.Conn
}

func startWaiters(t *testing.T, options ...nodetest.Option) waiters {
	n := nodetest.Start(t, options...)
	return waiters{n, t, n.Dial()}
}

func (w waiters) await(count int64) {
	w.t.Helper()
	nodetest.Eventually(w.t, func() bool { return nodetest.InfoNumber(w.t, w.other, "blocked_clients") == count })
}

// block returns once a new client waits. Its commands are sent together.
func (w waiters) block(commands string) *nodetest.Conn {
	w.t.Helper()
	c, before := w.Dial(), nodetest.InfoNumber(w.t, w.other, "blocked_clients")
	c.SendRaw(strings.ReplaceAll(commands, "; ", "\r\n") + "\r\n")
	w.await(before + 1)
	return c
}

func TestWaitersAreServedInOrder(t *testing.T) {
	w := startWaiters(t)
	first, second := w.block("BLPOP other q q 0"), w.block("BLMOVE q moved LEFT LEFT 0")
	third, fourth, chained := w.block("BLMPOP 0 1 q LEFT COUNT 2"), w.block("BRPOP q 0"), w.block("BRPOP moved 0")
	elsewhere := w.block("SELECT 1; BLPOP q 0")
	w.other.Expect("RPUSH q a b c d", ":4")
	nodetest.ExpectNext(t, first, "[q a]")
	nodetest.ExpectNext(t, second, "b")
	nodetest.ExpectNext(t, third, "[q [c d]]")
	nodetest.ExpectNext(t, chained, "[moved b]")
	w.await(2)

	// A newcomer goes behind, even though it sees the element first.
	w.other.SendRaw("RPUSH q e\r\nBLPOP q 0.01\r\n")
	nodetest.ExpectNext(t, w.other, ":1", "nil")
	nodetest.ExpectNext(t, fourth, "[q e]")
	nodetest.Script(t, w.other, `
		SELECT 1 -> +OK
		RPUSH q f -> :1`)
	nodetest.ExpectNext(t, elsewhere, "+OK", "[q f]")
}

func TestAWaiterThatHasGoneTakesNothing(t *testing.T) {
	w := startWaiters(t)
	gone, killed, last := w.block("BLPOP q 0; PING"), w.block("CLIENT ID; BLPOP q 0"), w.block("BLPOP q 0")
	w.other.Expect("CLIENT KILL ID "+killed.Receive().Text, ":1")
	require.NoError(t, gone.Conn.(*net.TCPConn).CloseWrite())
	w.other.Expect("RPUSH q a b", ":2")
	nodetest.ExpectNext(t, last, "[q a]")
	gone.ExpectClosed()
	w.await(0)
	w.other.Expect("LRANGE q 0 -1", "[b]")
}

func TestAWaitHoldsBackLaterCommandsAndEndsWhenUnblocked(t *testing.T) {
	w := startWaiters(t)
	c := w.block("CLIENT ID; INCR n; BLPOP q 0; INCR n; BRPOPLPUSH q r 1000")
	id := c.Receive().Text
	c.Send("INCR", "n")
	require.Contains(t, w.other.Do("CLIENT", "LIST", "ID", id).Text, " flags=b ")
	nodetest.Script(t, w.other, `
		GET n -> 1
		CLIENT UNBLOCK `+id+` soon -> -ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR
		CLIENT UNBLOCK `+id+` -> :1`)
	nodetest.ExpectNext(t, c, ":1", "nil", ":2")
	w.other.Expect("CLIENT UNBLOCK "+id+" ERROR", ":1")
	nodetest.ExpectNext(t, c, "-UNBLOCKED client unblocked via CLIENT UNBLOCK", ":3")
	w.other.Expect("CLIENT UNBLOCK "+id, ":0")
}

func TestATransactionNeverWaitsAndWakesByWhatItLeaves(t *testing.T) {
	w := startWaiters(t)
	c := w.block("BLPOP q 0")
	nodetest.Script(t, w.other, `
		MULTI -> +OK
		RPUSH q a -> +QUEUED
		BLPOP q 0 -> +QUEUED
		BLPOP q 0 -> +QUEUED
		SET q text -> +QUEUED
		EXEC -> [:1 [q a] nil +OK]
		BLPOP q 0 -> -WRONGTYPE Operation against a key holding the wrong kind of value
		MULTI -> +OK
		LPUSH r b c -> +QUEUED
		RENAME r q -> +QUEUED
		EXEC -> [:2 +OK]`)
	nodetest.ExpectNext(t, c, "[q c]")
}

func TestAShutdownEndsWaits(t *testing.T) {
	w := startWaiters(t)
	c := w.block("BLPOP q 0")
	w.Stop()
	c.ExpectClosed()
}

func TestABlockedClientMaySendOnlySoMuch(t *testing.T) {
	const limit = 16 << 20
	w := startWaiters(t, func(o *node.Options) { o.MaxMemory = 64 << 20 })
	within, past := w.block("BLPOP q 0"), w.block("BLPOP q 0")
	padded := strings.Repeat(nodetest.Encode("TOUCH", strings.Repeat("k", 1000)), limit>>10)
	require.Len(t, padded, limit)
	_, _ = past.Write([]byte(padded + "\n")) // it may be dropped before the write returns
	past.ExpectClosed()
	within.SendRaw(padded)
	w.other.Expect("RPUSH q a", ":1")
	nodetest.ExpectNext(t, within, "[q a]", ":0")
}

// There are more workers than turns, and so many that they park.
func TestManyWorkersGetEachJobOnce(t *testing.T) {
	const workers, each = 100, 10
	w := startWaiters(t, func(o *node.Options) { o.MaxMemory = 32 << 20 })
	var taken sync.Map
	var running sync.WaitGroup
	for range workers {
		c := w.Dial()
		c.SendRaw(strings.Repeat("BRPOP urgent jobs 0\r\n", each))
		running.Go(func() {
			for range each {
				if reply, err := c.TryReceive(); assert.NoError(t, err) && assert.Len(t, reply.Items, 2) {
					_, twice := taken.LoadOrStore(reply.Items[1].Text, true)
					assert.False(t, twice)
				}
			}
		})
	}
	w.await(workers)
	for i := range workers * each {
		w.other.Send("LPUSH", []string{"jobs", "jobs", "urgent"}[i%3], strconv.Itoa(i))
	}
	running.Wait()
	w.Dial().Expect("EXISTS urgent jobs", ":0")
}

func TestAScriptNeverWaitsAndItsPushWakes(t *testing.T) {
	w := startWaiters(t)
	c := w.block("BLPOP q 0")
	const script = `local none = redis.call('BLPOP', KEYS[1], 0); redis.call('RPUSH', KEYS[1], 'a', 'b')
		return {tostring(none), redis.call('BLPOP', KEYS[1], 0)[2]}`
	require.Equal(t, "[false a]", w.other.Do("EVAL", script, "1", "q").String())
	nodetest.ExpectNext(t, c, "[q b]")
}

func TestOverwritingAStreamEndsOnlyItsConsumersWaits(t *testing.T) {
	w := startWaiters(t)
	w.other.Expect("XGROUP CREATE s g $ MKSTREAM", "+OK")
	first, second := w.block("XREADGROUP GROUP g a BLOCK 0 STREAMS s >"), w.block("XREADGROUP GROUP g b BLOCK 0 STREAMS s >")
	reader := w.block("XREAD BLOCK 0 STREAMS s $")
	w.other.Expect("SET s 1", "+OK")
	for _, consumer := range []*nodetest.Conn{first, second} {
		nodetest.ExpectNext(t, consumer, "-WRONGTYPE Operation against a key holding the wrong kind of value")
	}
	w.other.Expect("DEL s", ":1")
	w.other.Expect("XADD s 1 a b", "1-0")
	nodetest.ExpectNext(t, reader, "[[s [[1-0 [a b]]]]]")
}
