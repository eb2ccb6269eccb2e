package pubsub_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/server/nodetest"
	"feedline/server/pubsub"
)

func TestOtherNodesMessagesWaitInABoundedQueue(t *testing.T) {
	const each = 1 << 20
	n := nodetest.Start(t)
	listener, follower := n.Dial(), n.Dial()
	listener.Do("PSUBSCRIBE", "news*")
	follower.Do("SUBSCRIBE", "timeline:ann")
	deliver := func(large int, texts ...string) {
		resume := n.Server.Hub.PauseRelay()
		defer resume()
		for range large {
			n.Server.Hub.Deliver(engine.Message{Channel: []byte("other"), Payload: []byte(strings.Repeat("x", each))})
		}
		for _, text := range texts {
			n.Server.Hub.Deliver(engine.Message{Channel: []byte("news"), Payload: []byte(text)})
		}
	}
	deliver(pubsub.MaxRelayedBytes/each-1, "first", "second")
	nodetest.ExpectNext(t, listener, "[pmessage news* news first]", "[pmessage news* news second]")
	deliver(pubsub.MaxRelayedBytes/each, "lost")
	listener.ExpectClosed()
	require.Equal(t, "pong", follower.Do("PING").Items[0].Text)
}
