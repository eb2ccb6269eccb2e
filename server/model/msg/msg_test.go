package msg

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPatternMatchesOnlyWhatItAllows(t *testing.T) {
	a, b := Text("a"), Text("b")
	for _, c := range []struct{ want, right, wrong Reply }{
		{Int(1), Bool(true), Text("1")},
		{List(a, b), List(a, b), List(a)},
		{OneOf(a, b), b, Reply{}},
		{Refused("ERR", "NOPOST"), Reply{Kind: Refusal, Text: "NOPOST no such post"}, Text("ERR")},
		{Reply{Kind: Anything}, Reply{}, Refused("ERR")},
		{Reply{Kind: Decimal, Text: "0.3333333333"}, Text("0.333333"), Text("0.3333")},
		{Reply{Kind: Mapping, Items: []Reply{a, Int(1), b, Int(2)}}, List(b, Int(2), a, Int(1)), List(a, Int(2), b, Int(1))},
	} {
		require.Empty(t, c.want.Diff(c.right))
		require.NotEmpty(t, c.want.Diff(c.wrong), c.want)
		require.NotEmpty(t, c.want.Diff(Reply{Kind: Lost}), c.want)
	}
}

func TestParseSeparatesArgumentsFromOptions(t *testing.T) {
	r := Parse(View("ann", "ids", "p2").With(strings.Fields("to b EXPAND TO a TO b AUDIENCE list work")...), Counted, Reply{})
	require.Equal(t, []string{"ann", "2", "ids", "p2"}, r.Args)
	require.Equal(t, []string{"a", "b"}, r.Set("TO"))
	require.Equal(t, "work", r.Option(AudienceList))
	require.True(t, r.Has("EXPAND"))
	require.False(t, r.Has("IDS"))
}

func TestNextPageReplacesTheCursorUntilTheEnd(t *testing.T) {
	for read, next := range map[string]string{
		"FTIMELINE ann BEFORE old": "FTIMELINE ann BEFORE new",
		"FFOLLOWERS ann":           "FFOLLOWERS ann CURSOR new",
		"FSCAN 0 COUNT 5":          "FSCAN new COUNT 5",
	} {
		require.Equal(t, next, NextPage(strings.Fields(read), List(Text("new"))).String())
		require.Nil(t, NextPage(strings.Fields(read), List(Reply{})))
	}
}
