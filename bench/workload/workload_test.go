package workload

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/bench/resp"
)

var small = Spec{Users: 2000, Follows: 30, Skew: 0.7, Posts: 3, BodyBytes: 40}

func TestGeneratedGraphIsSkewedAndRepeatable(t *testing.T) {
	w := small.Generate()
	require.Equal(t, w.Name(), small.Generate().Name())
	require.InEpsilon(t, 2000*30, w.Following.Edges(), 0.15)
	followers := w.Following.Reversed()
	require.Greater(t, len(followers.Of(0)), 30*len(followers.Of(1000)))
	require.Equal(t, w.Following, followers.Reversed())
}

func TestBuilderNumbersNamesAndDropsRepeats(t *testing.T) {
	var b Builder
	for _, edge := range [][2]string{{"ann", "bob"}, {"cy", "bob"}, {"cy", "ann"}, {"ann", "bob"}} {
		b.Add(edge[0], edge[1])
	}
	g := b.Graph()
	require.Equal(t, [][]int32{{1}, {}, {0, 1}}, [][]int32{g.Of(0), g.Of(1), g.Of(2)})
}

func TestNewestEqualsAScanOfTheHistory(t *testing.T) {
	w := small.Generate()
	for user := range 50 {
		var want []int32
		for id := w.History(); id > 0 && len(want) < 40; id-- {
			if slices.Contains(w.Following.Of(user), int32(w.Author(id))) {
				want = append(want, int32(id))
			}
		}
		require.Equal(t, want, w.Newest(nil, w.Following.Of(user), 40))
	}
}

func TestTrafficHasOnePublishPerHundredReads(t *testing.T) {
	var b resp.Buffer
	source := small.Generate().Traffic(Feedline{}, 10)
	for range 303 {
		source(&b)
	}
	require.Equal(t, 3, strings.Count(string(b.Data), "FPUBLISH"))
	require.Equal(t, 300, strings.Count(string(b.Data), "FTIMELINE"))
}
