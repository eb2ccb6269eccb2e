package pubsub_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestSubscribeInRESP2(t *testing.T) {
	n := nodetest.Start(t)
	sub, pub := n.Dial(), n.Dial()
	sub.Expect("UNSUBSCRIBE", "[unsubscribe nil :0]")
	sub.Send("SUBSCRIBE", "news", "sport", "news")
	nodetest.ExpectNext(t, sub, "[subscribe news :1]", "[subscribe sport :2]", "[subscribe news :2]")
	sub.Expect("PSUBSCRIBE n*", "[psubscribe n* :3]")

	pub.Expect("PUBLISH news hello", ":2")
	nodetest.ExpectNext(t, sub, "[message news hello]", "[pmessage n* news hello]")
	pub.Expect("PUBLISH weather rain", ":0")
	pub.Expect("PUBSUB CHANNELS", "[news sport]")
	pub.Expect("PUBSUB CHANNELS s*", "[sport]")
	pub.Expect("PUBSUB NUMSUB news weather", "[news :1 weather :0]")
	pub.Expect("PUBSUB NUMPAT", ":1")

	sub.Expect("PING", "[pong ]")
	sub.Expect("ECHO x", "-ERR Can't execute 'echo': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context")
	sub.Send("UNSUBSCRIBE")
	nodetest.ExpectNext(t, sub, "[unsubscribe news :2]", "[unsubscribe sport :1]")
	sub.Expect("PUNSUBSCRIBE n*", "[punsubscribe n* :0]")
	pub.Expect("PUBLISH news again", ":0")
	sub.Expect("PING", "+PONG")
}

func TestSubscribeInRESP3(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	c.Do("HELLO", "3")
	c.Expect("SUBSCRIBE news", ">[subscribe news :1]")
	c.Expect("PING", "+PONG")
	c.Expect("PUBLISH news own", ":1")
	nodetest.ExpectNext(t, c, ">[message news own]")
	c.Expect("RESET", "+RESET")
	c.Expect("PUBSUB NUMSUB news", "[news :0]")
	require.EqualValues(t, '*', c.Do("HELLO").Kind)
}

func TestClosingEndsSubscriptions(t *testing.T) {
	n := nodetest.Start(t)
	sub, pub := n.Dial(), n.Dial()
	sub.Do("SUBSCRIBE", "news")
	sub.Do("PSUBSCRIBE", "*")
	require.NoError(t, sub.Close())
	nodetest.Eventually(t, func() bool { return pub.Do("PUBLISH", "news", "x").Int() == 0 })
}

func TestStalledSubscriberDelaysNobody(t *testing.T) {
	n := nodetest.Start(t)
	stalled, healthy, pub := n.Dial(), n.Dial(), n.Dial()
	stalled.Do("SUBSCRIBE", "news")
	healthy.Do("SUBSCRIBE", "news")
	message := strings.Repeat("x", 256<<10)
	const enough = 400 // 100 MiB is far past the queue and the kernel's buffers
	for range enough {
		pub.Do("PUBLISH", "news", message)
		require.Len(t, healthy.Receive().Items[2].Text, len(message))
	}
	nodetest.Eventually(t, func() bool { return pub.Do("PUBSUB", "NUMSUB", "news").String() == "[news :1]" })
	require.EqualValues(t, 1, nodetest.InfoNumber(t, pub, "evicted_clients"))
}

func TestMessagesAndRepliesNeverCutIntoEachOther(t *testing.T) {
	n := nodetest.Start(t)
	sub, pub := n.Dial(), n.Dial()
	sub.Do("SUBSCRIBE", "news")
	for round := range 60 {
		// From a few bytes to more than the kernel takes at once.
		messages := []string{strings.Repeat("a", 1<<(round%21)), strings.Repeat("b", 1+round), strings.Repeat("c", 1<<(round%21))}
		for _, message := range messages {
			pub.Do("PUBLISH", "news", message)
		}
		sub.Send("PING", "after")
		for _, message := range messages {
			require.Equal(t, message, sub.Receive().Items[2].Text)
		}
		require.Equal(t, "[pong after]", sub.Receive().String())
	}
}

func TestFeedChannelsLastAsLongAsTheirSubscription(t *testing.T) {
	n := nodetest.Start(t)
	sub, c := n.Dial(), n.Dial()
	c.Expect("FFOLLOW bob ann", ":1")
	refused := sub.Do("SUBSCRIBE", "timeline:bob", "timeline:"+strings.Repeat("x", 256))
	require.Contains(t, refused.String(), "255")
	sub.Expect("PING", "+PONG")
	require.Zero(t, nodetest.InfoNumber(t, c, "feed_subscriptions"))

	sub.Send("SUBSCRIBE", "timeline:bob", "notifications:bob")
	nodetest.ExpectNext(t, sub, "[subscribe timeline:bob :1]", "[subscribe notifications:bob :2]")
	c.Expect("FPUBLISH ann hello ID p1", "p1")
	nodetest.ExpectNext(t, sub, "[message timeline:bob post p1]")
	sub.Expect("UNSUBSCRIBE timeline:bob", "[unsubscribe timeline:bob :1]")
	c.Expect("FPUBLISH ann again ID p2", "p2")
	c.Expect("FNOTIFY bob ann like p0", ":1")
	nodetest.ExpectNext(t, sub, "[message notifications:bob notify]")
	require.NoError(t, sub.Close())
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "feed_subscriptions") == 0 })
}

func TestPatternsAreFoundByTheirStart(t *testing.T) {
	n := nodetest.Start(t)
	c, publisher := n.Dial(), n.Dial()
	for _, pattern := range []string{"*", "n*", "news", "news*", "ne?s", "[mn]ews", `n\ews`, "newsy*", "other*"} {
		c.Do("PSUBSCRIBE", pattern)
	}
	require.Contains(t, c.Do("PSUBSCRIBE", strings.Repeat("x", 1025)).Text, "a pattern is at most 1024 bytes")
	require.Len(t, c.Do("PSUBSCRIBE", strings.Repeat("x", 1024)).Items, 3)
	c.Do("PUNSUBSCRIBE", "news")
	publisher.Expect("PUBLISH news text", ":6")
}

func TestCostlyPatternsGetEachMessageOnce(t *testing.T) {
	n := nodetest.Start(t)
	sub, run := n.Dial(), strings.Repeat("x", 1000)
	for _, pattern := range []string{"*" + run + "a*", "*" + run + "b*", "x*", "*b"} {
		sub.Do("PSUBSCRIBE", pattern)
	}
	require.EqualValues(t, 3, n.Dial().Do("PUBLISH", strings.Repeat(run, 5)+"b", "hello").Int())
	for range 3 {
		require.Equal(t, "hello", sub.Receive().Items[3].Text)
	}
	sub.Expect("PING", "[pong ]")
}
