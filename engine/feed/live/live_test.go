package live_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/live"
	"feedline/engine/feed/write"
)

// watch subscribes to a channel of Bob's. receive sends what waits, and returns what he got.
func watch(t *testing.T, n *feedtest.Node, channel live.Channel) (receive func() []string, cancel func()) {
	var got []string
	cancel, err := n.Watch(channel, "bob", n.Now, func(message []byte) { got = append(got, string(message)) })
	require.NoError(t, err)
	sender := n.NewSender()
	return func() []string {
		got = nil
		require.NoError(t, sender.Send(t.Context(), n.Clock))
		return got
	}, cancel
}

func TestASubscriberHearsWhatTheirTimelineShows(t *testing.T) {
	n := feedtest.New(t)
	mute := feedtest.Mute("bob", "cat")
	mute.ForMs = 1000
	n.Do(feedtest.Follow("bob", "ann cat"), mute, feedtest.Publish("ann", "before"))
	receive, cancel := watch(t, n, live.Timeline)

	n.Do(feedtest.Publish("ann", "p1"), feedtest.Publish("cat", "muted"), feedtest.Publish("eve", "stranger"), feedtest.Reply("ann", "reply", "stranger"))
	require.Equal(t, []string{"post p1"}, receive())
	n.Do(&write.Edit{ID: []byte("p1"), Body: []byte("edited")}, feedtest.Delete("before"), feedtest.Delete("muted"))
	require.Equal(t, []string{"edit p1", "delete before"}, receive())

	n.Now += mute.ForMs
	require.Equal(t, []string{"reload"}, receive())
	n.Do(feedtest.Publish("cat", "p2"))
	require.Equal(t, []string{"post p2"}, receive())

	cancel()
	n.Do(feedtest.Publish("ann", "p3"))
	require.Empty(t, receive())
	require.Zero(t, n.Hub.Stats(n.Now))
}

func TestOnlyAVisibleActorRingsTheBell(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Mute("bob", "cat"))
	receive, _ := watch(t, n, live.Notifications)
	n.Do(feedtest.Notify("bob", "cat", "x"), feedtest.Notify("ann", "dan", "x"))
	require.Empty(t, receive())
	n.Do(feedtest.Notify("bob", "dan", "x"))
	require.Equal(t, []string{"notify"}, receive())
}

func TestTheBacklogAndItsLagAreReported(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Follow("bob", "ann"))
	receive, _ := watch(t, n, live.Timeline)
	n.Do(feedtest.Publish("ann", "p1"), feedtest.Publish("ann", "p2"))
	n.Now += 1500
	stats := n.Hub.Stats(n.Now)
	require.EqualValues(t, 2, stats.LiveBacklog)
	require.Equal(t, 1500*time.Millisecond, stats.LiveLag)

	require.Len(t, receive(), 2)
	stats = n.Hub.Stats(n.Now)
	require.Zero(t, stats.LiveBacklog)
	require.Zero(t, stats.LiveLag)
}
