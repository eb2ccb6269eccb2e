package pubsub_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/server/nodetest"
)

func TestTrackingInvalidatesOnceForEveryKindOfChange(t *testing.T) {
	n := nodetest.Start(t)
	c, writer := nodetest.TrackingClient(n, ""), n.Dial()
	c.Expect("MGET a b", "[nil nil]")
	writer.Expect("MSET a 1 unread 1", "+OK")
	writer.Expect("SET a 2 EX 1", "+OK")
	nodetest.ExpectNext(t, c, ">[invalidate [a]]")
	c.Expect("GET a", "2")
	n.Clock.Advance(2 * time.Second)
	nodetest.ExpectNext(t, c, ">[invalidate [a]]")
	c.Expect("HSET b f v", ":1")
	nodetest.ExpectNext(t, c, ">[invalidate [b]]")
	writer.Expect("FLUSHDB", "+OK")
	nodetest.ExpectNext(t, c, ">[invalidate nil]")
	c.Expect("GET a", "nil")
	c.Expect("CLIENT TRACKING OFF", "+OK")
	writer.Expect("SET a 3", "+OK")
	c.Expect("PING", "+PONG")
}

func TestTrackingOptions(t *testing.T) {
	n := nodetest.Start(t)
	optIn, optOut := nodetest.TrackingClient(n, "OPTIN"), nodetest.TrackingClient(n, "OPTOUT")
	noLoop, broadcast := nodetest.TrackingClient(n, "NOLOOP"), nodetest.TrackingClient(n, "BCAST PREFIX b PREFIX c")
	nodetest.Script(t, optIn, `
		GET a -> nil
		CLIENT CACHING YES -> +OK
		MULTI -> +OK
		PTTL unchanged -> +QUEUED
		GET b -> +QUEUED
		EXEC -> [:-2 nil]
		GET c -> nil`)
	nodetest.Script(t, optOut, `
		CLIENT CACHING NO -> +OK
		MGET a b -> [nil nil]
		GET c -> nil`)
	nodetest.Script(t, noLoop, `
		GET a -> nil
		SET a own -> +OK
		PING -> +PONG`)
	n.Dial().Expect("MSET a 1 b 1 c 1", "+OK")
	for c, keys := range map[*nodetest.Conn]string{optIn: "b", optOut: "c", noLoop: "a", broadcast: "b c"} {
		for key := range strings.FieldsSeq(keys) {
			nodetest.ExpectNext(t, c, ">[invalidate ["+key+"]]")
		}
		c.Expect("PING", "+PONG")
	}
}

func TestTrackingRedirects(t *testing.T) {
	n := nodetest.Start(t)
	target := n.Dial()
	id := target.Do("CLIENT", "ID").Text
	target.Do("SUBSCRIBE", "__redis__:invalidate")
	c := nodetest.TrackingClient(n, "REDIRECT "+id)
	nodetest.Script(t, c, `
		MGET a b -> [nil nil]
		SET a 1 -> +OK`)
	nodetest.ExpectNext(t, target, "[message __redis__:invalidate [a]]")
	c.Expect("CLIENT KILL ID "+id, ":1")
	c.Expect("SET b 1", "+OK")
	nodetest.ExpectNext(t, c, ">[tracking-redir-broken :"+id+"]")
}

func TestTrackingTableForgetsOnlyWhatItInvalidates(t *testing.T) {
	n := nodetest.Start(t, nodetest.SmallCache(keyspace.NoEviction))
	c, other := nodetest.TrackingClient(n, ""), n.Dial()
	const keys = 30_000
	c.Expect("EXISTS "+strings.Join(nodetest.Numbered(keys, "k%d"), " "), ":0")
	kept := nodetest.InfoNumber(t, other, "tracking_total_keys")
	require.Less(t, kept, int64(keys/2))
	for range keys - kept {
		require.Equal(t, "invalidate", c.Receive().Items[0].Text)
	}
	c.Expect("PING", "+PONG")
}

func TestTooManyInvalidationsBecomeOne(t *testing.T) {
	const clients, keys = 10, 10_000
	n := nodetest.Start(t)
	var watchers []*nodetest.Conn
	for range clients {
		watchers = append(watchers, nodetest.TrackingClient(n, "BCAST PREFIX k"))
	}
	invalidationsAfter := func(keys int) (list []string) {
		n.Dial().Do(nodetest.WithItems("MSET", keys, "k# v")...)
		n.Dial().Expect("SET klast v", "+OK")
		for !slices.Contains(list[max(len(list)-1, 0):], ">[invalidate [klast]]") {
			list = append(list, watchers[0].Receive().String())
		}
		return list[:len(list)-1]
	}
	require.Equal(t, nodetest.Repeated(keys, ">[invalidate [k#]]"), invalidationsAfter(keys))
	require.Equal(t, append(nodetest.Repeated(keys+1, ">[invalidate [k#]]"), ">[invalidate nil]"), invalidationsAfter(2*keys))
}
