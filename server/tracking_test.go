package server_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/server/nodetest"
)

func trackingClient(n *nodetest.Node, options string) *nodetest.Conn {
	c := n.Dial()
	c.Do("HELLO", "3")
	c.Expect("CLIENT TRACKING ON "+options, "+OK")
	return c
}

func TestTrackingInvalidatesOnceForEveryKindOfChange(t *testing.T) {
	n := nodetest.Start(t)
	c, writer := trackingClient(n, ""), n.Dial()
	c.Expect("MGET a b", "[nil nil]")
	writer.Expect("MSET a 1 unread 1", "+OK")
	writer.Expect("SET a 2 EX 1", "+OK")
	expectNext(t, c, ">[invalidate [a]]")
	c.Expect("GET a", "2")
	n.Clock.Advance(2 * time.Second)
	expectNext(t, c, ">[invalidate [a]]")
	c.Expect("HSET b f v", ":1")
	expectNext(t, c, ">[invalidate [b]]")
	writer.Expect("FLUSHDB", "+OK")
	expectNext(t, c, ">[invalidate nil]")
	c.Expect("GET a", "nil")
	c.Expect("CLIENT TRACKING OFF", "+OK")
	writer.Expect("SET a 3", "+OK")
	c.Expect("PING", "+PONG")
}

func TestTrackingOptions(t *testing.T) {
	n := nodetest.Start(t)
	optIn, optOut := trackingClient(n, "OPTIN"), trackingClient(n, "OPTOUT")
	noLoop, broadcast := trackingClient(n, "NOLOOP"), trackingClient(n, "BCAST PREFIX b PREFIX c")
	script(t, optIn, `
		GET a -> nil
		CLIENT CACHING YES -> +OK
		MULTI -> +OK
		PTTL unchanged -> +QUEUED
		GET b -> +QUEUED
		EXEC -> [:-2 nil]
		GET c -> nil`)
	script(t, optOut, `
		CLIENT CACHING NO -> +OK
		MGET a b -> [nil nil]
		GET c -> nil`)
	script(t, noLoop, `
		GET a -> nil
		SET a own -> +OK
		PING -> +PONG`)
	n.Dial().Expect("MSET a 1 b 1 c 1", "+OK")
	for c, keys := range map[*nodetest.Conn]string{optIn: "b", optOut: "c", noLoop: "a", broadcast: "b c"} {
		for key := range strings.FieldsSeq(keys) {
			expectNext(t, c, ">[invalidate ["+key+"]]")
		}
		c.Expect("PING", "+PONG")
	}
}

func TestTrackingRedirects(t *testing.T) {
	n := nodetest.Start(t)
	target := n.Dial()
	id := target.Do("CLIENT", "ID").Text
	target.Do("SUBSCRIBE", "__redis__:invalidate")
	c := trackingClient(n, "REDIRECT "+id)
	script(t, c, `
		MGET a b -> [nil nil]
		SET a 1 -> +OK`)
	expectNext(t, target, "[message __redis__:invalidate [a]]")
	c.Expect("CLIENT KILL ID "+id, ":1")
	c.Expect("SET b 1", "+OK")
	expectNext(t, c, ">[tracking-redir-broken :"+id+"]")
}

func TestEvictionInvalidates(t *testing.T) {
	n := nodetest.Start(t, smallCache(keyspace.AllKeysLRU))
	c, writer := trackingClient(n, ""), n.Dial()
	writer.Expect("SET old 1", "+OK")
	c.Expect("GET old", "1")
	flood(t, writer, numbered(2000, "k%d"))
	expectNext(t, c, ">[invalidate [old]]")
}

func TestTrackingTableForgetsOnlyWhatItInvalidates(t *testing.T) {
	n := nodetest.Start(t, smallCache(keyspace.NoEviction))
	c, other := trackingClient(n, ""), n.Dial()
	const keys = 30_000
	c.Expect("EXISTS "+strings.Join(numbered(keys, "k%d"), " "), ":0")
	kept := infoNumber(t, other, "tracking_total_keys")
	require.Less(t, kept, int64(keys/2))
	for range keys - kept {
		require.Equal(t, "invalidate", c.Receive().Items[0].Text)
	}
	c.Expect("PING", "+PONG")
}

func TestRueidisCacheNeverStaysStale(t *testing.T) {
	n := nodetest.Start(t)
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{n.Addr()}})
	require.NoError(t, err)
	defer client.Close()
	read := func() rueidis.RedisResult {
		return client.DoCache(t.Context(), client.B().Get().Key("k").Cache(), time.Hour)
	}
	writer := n.Dial()
	for i := range 200 {
		var racing sync.WaitGroup
		racing.Go(func() { assert.NoError(t, read().NonRedisError()) })
		writer.Expect("SET k racing", "+OK")
		writer.Expect("SET k "+strconv.Itoa(i), "+OK")
		racing.Wait()
		eventually(t, func() bool {
			text, _ := read().ToString()
			return text == strconv.Itoa(i)
		})
	}
	eventually(t, func() bool { return read().IsCacheHit() })
}
