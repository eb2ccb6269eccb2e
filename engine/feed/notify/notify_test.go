package notify_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/notify"
	"feedline/engine/feed/write"
)

var ann = []byte("ann")

func read(t *testing.T, n *feedtest.Node, from []byte, count int, verbs [][]byte) (page notify.Page) {
	require.NoError(t, notify.Read(n.Session(), ann, from, count, verbs, func(p notify.Page) {
		page = notify.Page{Older: bytes.Clone(p.Older), Newer: bytes.Clone(p.Newer), Len: p.Len, Encoded: append([]byte{}, p.Encoded...)}
	}))
	return page
}

// words leaves out a page's lengths and times.
func words(n *feedtest.Node, page notify.Page) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(string(page.Encoded)), func(line string) bool {
		return line[0] == '*' || line[0] == '$' || line == fmt.Sprint(":", n.Now)
	}), " ")
}

// An active reader keeps their page and badge, so each step also shows that its write outdates them.
func TestGroupsAndTheBadgeFollowEveryWrite(t *testing.T) {
	for _, active := range []bool{false, true} {
		n := feedtest.New(t)
		if n.Do(feedtest.Notify("ann", "bob", "x")); active {
			n.Timeline("ann")
		}
		for _, step := range []struct {
			op     write.Op
			groups string
			unseen int64
		}{
			{feedtest.Notify("ann", "cat", "y"), "like y :1 cat unseen like x :1 bob unseen", 2},
			{feedtest.Notify("ann", "dan", "x"), "like x :2 dan bob unseen like y :1 cat unseen", 2},
			{feedtest.Mute("ann", "dan"), "like y :1 cat unseen like x :1 bob unseen", 2},
			{&write.Unmute{User: ann, Other: []byte("dan")}, "like x :2 dan bob unseen like y :1 cat unseen", 2},
			{&write.MarkRead{User: ann, Verb: []byte("like"), Object: []byte("y")}, "like x :2 dan bob unseen like y :1 cat read", 1},
			{&write.See{User: ann, Notifications: true}, "like x :2 dan bob seen like y :1 cat read", 0},
			{feedtest.Notify("ann", "eve", "y"), "like y :2 eve cat unseen like x :2 dan bob seen", 1},
			{&write.Erase{User: []byte("eve")}, "like x :2 dan bob seen like y :1 cat read", 0},
			{feedtest.Block("cat", "ann"), "like x :2 dan bob seen", 0},
		} {
			n.Do(step.op)
			page := read(t, n, nil, 10, nil)
			require.Equal(t, step.groups, words(n, page), "after %T, active %v", step.op, active)
			unseen, err := notify.Unseen(n.Session(), ann, nil)
			require.NoError(t, err)
			require.Equal(t, step.unseen, unseen, "after %T, active %v", step.op, active)
		}
	}
}

func TestAGroupIsPagedAtItsLatestVisibleActor(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Notify("ann", "bob", "x"), feedtest.Notify("ann", "bob", "y"), feedtest.Notify("ann", "cat", "x"), feedtest.Mute("ann", "cat"))
	var from []byte
	for _, want := range []string{"like y :1 bob unseen", "like x :1 bob unseen"} {
		page := read(t, n, from, 1, nil)
		require.Equal(t, want, words(n, page))
		from = page.Older
	}
	require.Nil(t, from)
}

func TestAKeptPageThatHasGainedActorsIsWhatAFreshReadGives(t *testing.T) {
	n, random := feedtest.New(t), rand.New(rand.NewPCG(1, 1))
	n.Do(feedtest.Mute("ann", "fan0"), feedtest.Mute("ann", "fan1"))
	n.Timeline("ann")
	for step := range 300 {
		for range random.IntN(8) {
			n.Do(feedtest.Notify("ann", fmt.Sprint("fan", random.IntN(12)), fmt.Sprint(step/10+random.IntN(8))))
		}
		kept := read(t, n, nil, 5, nil)
		fresh := read(t, n, nil, 5, [][]byte{[]byte("like")}) // one of some verbs is never kept
		require.Equal(t, fresh, kept, "step %d", step)
	}
}
