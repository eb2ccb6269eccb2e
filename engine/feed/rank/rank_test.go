package rank_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/rank"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/score"
)

// newNode gives Bob three posts by Ann and then one by Cat, a minute apart.
func newNode(t *testing.T) *feedtest.Node {
	n := feedtest.New(t)
	n.Do(feedtest.Follow("bob", "ann cat"), feedtest.Follow("dan", "ann"))
	for _, post := range [][2]string{{"ann", "a1"}, {"ann", "a2"}, {"ann", "a3"}, {"cat", "c1"}} {
		n.Now += schema.MinuteMs
		n.Do(feedtest.Publish(post[0], post[1]))
	}
	return n
}

func weighted(affinity, engagement float64) *score.Formula {
	f, _ := rank.BuiltIn(3600, affinity, engagement)
	return f
}

func read(n *feedtest.Node, user string, q rank.Query) (ids string, next []byte, err error) {
	if q.Window = 100; q.Formula == nil {
		q.Formula = weighted(0, 0)
	}
	page, err := n.Orders.Read(n.Session(), []byte(user), &q)
	if err != nil {
		return "", nil, err
	}
	next = bytes.Clone(page.Next)
	return n.IDs(page, nil), next, nil
}

func TestEachSignalMovesPostsUp(t *testing.T) {
	n := newNode(t)
	n.Do(feedtest.Like("bob", "a1"))
	for want, q := range map[string]rank.Query{
		"c1 a3 a2 a1": {Count: 4},
		"a1 c1 a3 a2": {Count: 4, Formula: weighted(0, 1)},
		"a3 a2 a1 c1": {Count: 4, Formula: weighted(1, 0)},
		"a3 a2 c1":    {Count: 4, Formula: weighted(1, 0), Spread: rank.Spread{PerAuthor: 2}},
	} {
		ids, _, err := read(n, "bob", q)
		require.NoError(t, err)
		require.Equal(t, want, ids)
	}
}

func TestTheOrderIsFrozenAndEachPageIsJudgedAgain(t *testing.T) {
	n := newNode(t)
	ids, next, err := read(n, "bob", rank.Query{Count: 1, Formula: weighted(0, 1)})
	require.NoError(t, err)
	require.Equal(t, "c1", ids)

	n.Do(feedtest.Like("dan", "a1"), feedtest.Delete("a2"), feedtest.Publish("ann", "a4"))
	ids, _, err = read(n, "bob", rank.Query{Count: 9, Cursor: next})
	require.NoError(t, err)
	require.Equal(t, "a3 a1", ids)

	n.Do(feedtest.Block("ann", "bob"))
	ids, _, err = read(n, "bob", rank.Query{Count: 9, Cursor: next})
	require.NoError(t, err)
	require.Empty(t, ids)
}

func TestAnOrderServesOneUserForTenMinutes(t *testing.T) {
	n := newNode(t)
	_, next, err := read(n, "bob", rank.Query{Count: 1})
	require.NoError(t, err)
	_, _, err = read(n, "dan", rank.Query{Count: 1, Cursor: next})
	require.ErrorContains(t, err, "RELOAD")

	n.Now += 10*schema.MinuteMs - 1
	_, _, err = read(n, "bob", rank.Query{Count: 1, Cursor: next})
	require.NoError(t, err)
	n.Now += 2
	_, _, err = read(n, "bob", rank.Query{Count: 1, Cursor: next})
	require.ErrorContains(t, err, "RELOAD")
	n.Orders.Expire(n.Now)
	require.Zero(t, n.Orders.Bytes())
}
