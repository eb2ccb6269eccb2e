package people_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/people"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/write"
)

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func followStar(n *feedtest.Node, users []string) {
	var ops []write.Op
	for _, user := range users {
		ops = append(ops, feedtest.Follow(user, "star"))
	}
	n.Do(ops...)
}

func suggested(t *testing.T, n *feedtest.Node, count int) string {
	found, err := people.Suggest(n.Session(), []byte("me"), count)
	require.NoError(t, err)
	var rows []string
	for _, s := range found {
		rows = append(rows, fmt.Sprint(string(s.Name), " ", s.Mutuals))
	}
	return strings.Join(rows, ", ")
}

func TestSuggestionsGoByTheNewestThousandFollows(t *testing.T) {
	n, friends := feedtest.New(t), numbered("f", people.MaxAsked)
	followStar(n, friends)
	n.Do(feedtest.Follow("f0", "old"), feedtest.Follow("me", "f0"), feedtest.Follow("me", strings.Join(friends, " ")+" #silent"), feedtest.Follow("late", "new"))
	require.Equal(t, "star 1000, old 1", suggested(t, n, 5))
	n.Do(feedtest.Follow("me", "late"))
	require.Equal(t, "star 999, new 1", suggested(t, n, 5))
}

func TestThoseWhoFollowTheMostAreLeftOutPastTheLimitOfEdges(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Follow("me", "many few"), feedtest.Follow("many", strings.Join(numbered("x", 600), " ")), feedtest.Follow("few", "x599"))
	require.Equal(t, "x599 2, x0 1", suggested(t, n, 2))
	require.Equal(t, []string{"many", "few"}, people.Asked(n.Session(), "me", 601))
	require.Equal(t, []string{"few"}, people.Asked(n.Session(), "me", 600))
}

func TestAccountsAreCountedAcrossWindows(t *testing.T) {
	const edge, last = 5 + people.WindowIDs, math.MaxUint32
	counts := people.Count(feedtest.New(t).Session(), []uint32{5, edge - 1, edge, last}, nil, []uint32{edge, 9 * edge, last}, []uint32{5, last})
	require.Equal(t, map[uint32]int{5: 2, edge - 1: 1, edge: 2, 9 * edge: 1, last: 3}, counts)
}

func TestMutualsAreTheSameByEveryWayOfFindingThem(t *testing.T) {
	n := feedtest.New(t)
	is := func(want string) {
		t.Helper()
		total, names, err := n.Followers.Mutuals(n.Session(), []byte("me"), []byte("star"), 9)
		require.NoError(t, err)
		require.Equal(t, want, fmt.Sprint(total, names))
	}
	often := func(want string) {
		for range people.MinFollowers {
			is(want)
		}
		require.NoError(t, n.Followers.Tend(t.Context(), n.Now))
	}
	unfollow := func(user string) write.Op {
		return &write.Unfollow{User: []byte(user), Feeds: [][]byte{[]byte("star")}}
	}
	n.Do(feedtest.Follow("me", "f0 f1 f2 ann bob"), feedtest.Follow("f0", "star"))
	is("1 [f0]")
	followStar(n, numbered("f", people.MinFollowers-1))
	often("3 [f2 f1 f0]")
	require.Zero(t, n.Followers.Bytes())
	n.Do(feedtest.Follow("ann", "star"))
	often("4 [ann f2 f1 f0]")
	require.Positive(t, n.Followers.Bytes())

	followStar(n, numbered("g", 70))
	n.Do(unfollow("f0"), &write.Erase{User: []byte("f1")}, feedtest.Follow("me", "f1 g69"))
	is("3 [g69 ann f2]")

	n.Followers.Clear()
	star := schema.Accounts.Named(&n.Session().Reader, []byte("star"))
	require.NoError(t, n.Followers.LoadAround(star.ID, n.Now, func() {
		n.Do(unfollow("ann"), feedtest.Follow("bob", "star"))
		is("3 [g69 bob f2]")
	}))
	is("3 [g69 bob f2]")

	n.Do(&write.Erase{User: []byte("star")})
	followStar(n, numbered("g", people.MinFollowers))
	is("1 [g69]")
}
