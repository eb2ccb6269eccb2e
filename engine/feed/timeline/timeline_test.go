package timeline_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
)

// pulled is a user's timeline by its definition: merged from the store, with nothing from memory.
func pulled(t *testing.T, n *feedtest.Node, user string) string {
	s := new(timeline.Session).Begin(n.At(n.Memory.State(), n.Store), n.Now)
	var ids []string
	if s.Home([]byte(user)) {
		s.WalkSources(schema.Top, schema.Bottom, record.Descending, func(p *hot.Post) bool {
			ids = append(ids, string(s.IDOf(p.Seq)))
			return true
		})
	}
	var err error
	s.End(&err)
	require.NoError(t, err)
	return strings.Join(ids, " ")
}

func TestAnInboxEqualsThePullUnderEveryDelivery(t *testing.T) {
	for name, thresholds := range map[string][2]int{"push": {500, 5000}, "queue": {0, 5000}, "celebrity log": {0, 1}} {
		t.Run(name, func(t *testing.T) {
			n, entries := feedtest.New(t), 0
			n.SetThresholds(thresholds[0], thresholds[1])
			for i, op := range feedtest.History(1, 500) {
				if n.Commit(op); i%7 == 0 {
					n.Memory.PushQueued()
				}
				n.Now += schema.MinuteMs
				user := feedtest.Users[i%len(feedtest.Users)]
				want := pulled(t, n, user)
				require.Equal(t, want, n.Timeline(user), "step %d", i)
				entries += len(strings.Fields(want))
			}
			stats := n.Stats(n.Now)
			require.Greater(t, entries, 1000)
			require.Greater(t, stats.InboxHits, stats.InboxMisses)
			require.Positive(t, map[string]int64{"push": stats.PostsPushed, "queue": stats.PostsQueued, "celebrity log": stats.PostsPulled}[name])
		})
	}
}

func TestTheVisibilityRule(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Follow("bob", "ann cat dan"), feedtest.Publish("eve", "stranger"), feedtest.Publish("ann", "friend"))
	n.Do(feedtest.Reply("ann", "to-stranger", "stranger"), feedtest.Reply("cat", "to-friend", "friend"))
	n.Do(feedtest.Repost("cat", "first-copy", "stranger"), feedtest.Repost("dan", "second-copy", "stranger"))
	require.Equal(t, "first-copy to-friend friend", n.Timeline("bob"))

	mute := feedtest.Mute("bob", "cat")
	mute.ForMs = 1000
	n.Do(mute)
	n.Now += mute.ForMs - 1
	require.Equal(t, "second-copy friend", n.Timeline("bob"))
	n.Now++
	require.Equal(t, "first-copy to-friend friend", n.Timeline("bob"))

	n.Do(feedtest.Block("eve", "bob"))
	require.Equal(t, "to-friend friend", n.Timeline("bob"))
}

// Bob follows only the reposter, so nothing but his Bloom filter ties him to the author.
func TestAnAlterationReachesAReaderHoweverFarBehind(t *testing.T) {
	const ring = 4096
	for _, later := range []int{0, ring - 1, ring} {
		n := feedtest.New(t)
		n.Do(feedtest.Follow("bob", "cat"), feedtest.Publish("ann", "p1"), feedtest.Repost("cat", "r1", "p1"), feedtest.Publish("eve", "other"))
		require.Equal(t, "r1", n.Timeline("bob"))
		ops := []write.Op{&write.SetPrivate{Feed: []byte("ann"), On: true}}
		for range later {
			ops = append(ops, &write.Edit{ID: []byte("other"), Body: []byte("edited")})
		}
		n.Do(ops...)
		require.Empty(t, n.Timeline("bob"), "%d alterations later", later)
	}
}
