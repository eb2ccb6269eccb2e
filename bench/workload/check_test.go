package workload

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckerRefusesWrongReplies(t *testing.T) {
	w := Spec{Users: 2, Posts: 2, BodyBytes: 200}.On(&Graph{starts: []int{0, 1, 1}, targets: []int32{1}})
	l := w.NewLedger(0)
	older, newer := int(w.PostsBy(1)[0]), int(w.PostsBy(1)[1])
	l.Likes = []Like{{0, older, Span{20, 23}}, {7, older, Span{21, 22}}, {8, older, Span{24, 25}}}
	c := l.Checker()

	page := []Entry{{UUID(newer), string(w.JSONBody(newer, 1)), 0, false}, {UUID(older), string(w.JSONBody(older, 1)), 3, true}}
	require.True(t, json.Valid([]byte(page[0].Body)))
	require.Len(t, page[0].Body, w.BodyBytes)
	require.NoError(t, c.Page(0, page))
	require.Error(t, c.Page(0, page[:1]))
	for fault, spoil := range map[string]func([]Entry){
		"order":    slices.Reverse[[]Entry],
		"repeat":   func(p []Entry) { p[1] = p[0] },
		"body":     func(p []Entry) { p[0].Body = p[1].Body },
		"count":    func(p []Entry) { p[1].Likes-- },
		"own like": func(p []Entry) { p[1].Mine = false },
	} {
		wrong := slices.Clone(page)
		spoil(wrong)
		require.Error(t, c.Page(0, wrong), fault)
	}

	group := func(size int, actors ...string) error {
		return c.Notifications(1, []Group{{UUID(older), size, actors}})
	}
	require.NoError(t, group(3, "8", "7", "0"))
	require.NoError(t, group(3, "8", "0", "7"), "these two likes were in flight together")
	require.Error(t, group(3, "7", "8", "0"))
	require.Error(t, group(4, "8", "7", "0"))
}
