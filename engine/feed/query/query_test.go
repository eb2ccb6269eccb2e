package query_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
)

var bob = []byte("bob")

// page reads one of Bob's, and its cursors.
func page(t *testing.T, n *feedtest.Node, q query.Page) (ids string, older, newer []byte) {
	p, err := query.Timeline(n.Session(), bob, &q)
	require.NoError(t, err)
	older, newer = bytes.Clone(p.Older), bytes.Clone(p.Newer)
	return n.IDs(p, nil), older, newer
}

func withPosts(t *testing.T, count int) *feedtest.Node {
	n, ops := feedtest.New(t), []write.Op{feedtest.Follow("bob", "ann")}
	for i := range count {
		ops = append(ops, feedtest.Publish("ann", fmt.Sprint("p", i+1)))
	}
	n.Do(ops...)
	return n
}

func TestCursorsHoldTheirPlaceWhilePostsComeAndGo(t *testing.T) {
	n := withPosts(t, 4)
	ids, older, newer := page(t, n, query.Page{Count: 2})
	require.Equal(t, "p4 p3", ids)
	n.Do(feedtest.Delete("p3"), feedtest.Delete("p4"), feedtest.Publish("ann", "p5"), feedtest.Publish("ann", "p6"))

	ids, older, _ = page(t, n, query.Page{Count: 2, Cursor: older})
	require.Equal(t, "p2 p1", ids)
	require.Nil(t, older)
	ids, _, _ = page(t, n, query.Page{Count: 1, Cursor: newer, After: true})
	require.Equal(t, "p5", ids)
}

func TestUnreadCountsUpToItsLimit(t *testing.T) {
	n := withPosts(t, query.MaxUnread+1)
	for _, step := range []struct {
		op   write.Op
		want int64
	}{
		{feedtest.Delete("none"), query.MaxUnread}, {feedtest.Delete("p1"), query.MaxUnread}, {feedtest.Delete("p2"), query.MaxUnread - 1},
		{&write.See{User: bob}, 0}, {feedtest.Publish("ann", "new"), 1}, {feedtest.Mute("bob", "ann"), 0},
	} {
		n.Do(step.op)
		unread, err := query.Unread(n.Session(), bob, &timeline.Selection{})
		require.NoError(t, err)
		require.Equal(t, step.want, unread, "after %T", step.op)
	}
}

func TestChangesComeOnceAndInOrder(t *testing.T) {
	n := withPosts(t, 2)
	_, _, since := page(t, n, query.Page{Count: 9})
	n.Do(feedtest.Delete("p1"), feedtest.Publish("cat", "other"), feedtest.Publish("ann", "p3"), &write.Edit{ID: []byte("p2"), Body: []byte("edited")})
	var seen []string
	for range 5 {
		p, events, err := query.Changes(n.Session(), bob, &query.Page{Count: 1, Cursor: since})
		require.NoError(t, err)
		for _, e := range events {
			if e.ID == nil {
				e.ID = p.Entries[e.Entry].Own.BareID()
			}
			seen = append(seen, e.Word+" "+string(e.ID))
		}
		since = bytes.Clone(p.Next)
		p.Release()
	}
	require.Equal(t, []string{"delete p1", "post p3", "edit p2"}, seen)
}

func TestExplainNamesTheRule(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Follow("bob", "ann cat dan"), feedtest.Publish("ann", "shown"), feedtest.Publish("eve", "unfollowed"))
	n.Do(feedtest.Reply("ann", "reply", "unfollowed"), feedtest.Publish("ann", "deleted"), feedtest.Delete("deleted"))
	n.Do(feedtest.Publish("cat", "muted"), feedtest.Mute("bob", "cat"), feedtest.Publish("fay", "blocked"), feedtest.Block("fay", "bob"))
	n.Do(feedtest.Repost("dan", "duplicate", "shown"))
	for _, word := range []string{"shown", "unfollowed", "reply", "deleted", "muted", "blocked", "duplicate", "unknown"} {
		why, err := query.Explain(n.Session(), bob, []byte(word))
		require.NoError(t, err)
		require.Equal(t, word, why.Word)
	}
}
