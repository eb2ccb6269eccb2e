package write_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/write"
)

// tables is all that is stored but the counters, which every operation moves.
func tables(n *feedtest.Node) map[string]string {
	stored := n.Stored()
	delete(stored, "S")
	return stored
}

func TestARefusalHasItsCodeAndChangesNoTable(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Publish("ann", "p1"), feedtest.Repost("bob", "r1", "p1"), feedtest.Block("ann", "cat"))
	early := feedtest.Publish("ann", "p2")
	early.At = n.Now + schema.MaxAheadMs + 1
	before := tables(n)
	for code, ops := range map[string][]write.Op{
		"EXISTS":  {feedtest.Publish("bob", "p1"), feedtest.Repost("bob", "r2", "p1")},
		"NOPOST":  {feedtest.Reply("bob", "p2", "none"), feedtest.Repost("bob", "r2", "none"), feedtest.Like("bob", "none")},
		"BLOCKED": {feedtest.Reply("cat", "p2", "p1"), feedtest.Repost("cat", "r2", "r1"), feedtest.Like("cat", "p1"), feedtest.Follow("cat", "bob ann")},
		"ERR":     {early, feedtest.Mute("bob", "bob"), &write.Edit{ID: []byte("r1"), Body: []byte("text")}},
	} {
		for _, op := range ops {
			n.Commit(op)
			require.Error(t, op.Result().Err, "%T", op)
			require.Equal(t, code, strings.Fields(op.Result().Err.Error())[0], "%T", op)
			require.Equal(t, before, tables(n), "%T", op)
		}
	}
	early.At--
	n.Do(early)
}

func TestARetryChangesNoTable(t *testing.T) {
	writes := func() []write.Op {
		return []write.Op{
			feedtest.Publish("ann", "p1"), feedtest.Reply("bob", "p2", "p1"), feedtest.Repost("bob", "r1", "p1"), feedtest.Like("bob", "p1"),
			feedtest.Follow("bob", "ann"), feedtest.Mute("bob", "cat"), feedtest.Block("bob", "dan"), feedtest.Notify("ann", "bob", "p1"),
		}
	}
	n, first, again := feedtest.New(t), writes(), writes()
	n.Do(first...)
	before := tables(n)
	n.Now += schema.HourMs
	n.Do(again...)
	require.Equal(t, before, tables(n))
	for i := range again {
		require.Equal(t, &write.Result{ID: first[i].Result().ID}, again[i].Result(), "%T", again[i])
	}
}

func TestAWriteTouchesOnlyTheReadsThatItCanChange(t *testing.T) {
	timelineOf := func(user string) write.Scope {
		return write.Scope{Aspects: write.Posts | write.Sources, User: []byte(user)}
	}
	var f write.Footprint
	f.Add(write.ScopeOf(feedtest.Like("bob", "p1")))
	f.Add(write.ScopeOf(feedtest.Mute("ann", "cat")))
	require.True(t, f.Touches(timelineOf("ann")))
	require.False(t, f.Touches(timelineOf("bob")))
	require.True(t, f.Touches(write.Scope{Aspects: write.Reactions, User: []byte("cat")}))
	f.Add(write.ScopeOf(feedtest.Publish("cat", "p2")))
	require.True(t, f.Touches(timelineOf("bob")))
}
