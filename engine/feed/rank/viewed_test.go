package rank_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/rank"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/score"
	"feedline/engine/feed/write"
)

// Views come in every pattern that the table treats differently, while a warm reader's copy must follow it.
func TestOnlyTheLatestViewsCount(t *testing.T) {
	const posts = engagement.MaxViews + 1500
	n, random := feedtest.New(t), rand.New(rand.NewPCG(1, 2))
	ops, feeds := []write.Op{feedtest.Follow("bob", "a0")}, [][]byte{[]byte("a0"), []byte("a1"), []byte("a2")}
	for i := range posts {
		ops = append(ops, feedtest.Publish(string(feeds[i%3]), fmt.Sprint(i)))
	}
	n.Do(ops...)
	var latest []int
	var isViewed [posts]bool
	view := func(count int, next func(i int) int) {
		op, added, before := &write.View{User: []byte("bob")}, 0, len(latest)
		for i := range count {
			id := next(i)
			if op.IDs = append(op.IDs, fmt.Append(nil, id)); isViewed[id] {
				latest = slices.DeleteFunc(latest, func(other int) bool { return other == id })
			} else {
				added++
			}
			latest, isViewed[id] = append(latest, id), true
		}
		for ; len(latest) > engagement.MaxViews; latest = latest[1:] {
			isViewed[latest[0]] = false
		}
		n.Do(op)
		require.EqualValues(t, added, op.Result().N, "after %d views", before)
	}
	constant, _ := score.New([]byte("1"), nil)
	check := func() {
		var want []string
		for id := posts - 1; id >= 0; id-- {
			if !isViewed[id] {
				want = append(want, fmt.Sprint(id))
			}
		}
		q := rank.Query{Count: posts, Window: 5000, From: feeds, Unviewed: true, Formula: constant}
		require.Equal(t, strings.Join(want, " "), n.IDs(n.Orders.Read(n.Session(), []byte("bob"), &q)))
	}

	view(engagement.MaxViews-1, func(i int) int { return i })
	check()
	for _, id := range []int{engagement.MaxViews - 1, 0, engagement.MaxViews, 1} { // at the limit, and then past it
		view(1, func(int) int { return id })
		check()
	}
	for round := range 60 {
		view(1+random.IntN(140), []func(int) int{
			func(int) int { return random.IntN(posts) },
			func(int) int { return posts - 1 - random.IntN(1500) },
			func(i int) int { return latest[i] },
			func(int) int { return max(slices.Index(isViewed[:], false), 0) },
		}[round%4])
		if round%15 == 14 {
			check()
		}
	}
	stored := len(n.Stored())
	view(posts, func(i int) int { return posts - 1 - i })
	check()
	require.InDelta(t, stored, len(n.Stored()), 1, "old chunks are deleted")
}
