package model

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASeedAlwaysGivesTheSameHistory(t *testing.T) {
	require.Equal(t, History(1, 1000), History(1, 1000))
	require.NotEqual(t, History(1, 1000), History(2, 1000))
}

func TestTheGeneratorReachesEveryCommandAndRefusal(t *testing.T) {
	m, reached := New(), map[string]bool{}
	g := NewGenerator(1, m)
	for _, write := range History(1, 3000) {
		reached[write[0]], reached[m.Apply(write).Code()], reached[g.Read()[0]] = true, true, true
	}
	for name := range commands {
		require.True(t, reached[name], name)
	}
	for _, code := range []string{"ERR", "EXISTS", "DELETED", "NOPOST", "BLOCKED"} {
		require.True(t, reached[code], code)
	}
}

func TestCheckTurnsDownWrongPages(t *testing.T) {
	m := New()
	for _, write := range []string{
		"FFOLLOW bob ann",
		"FPUBLISH ann one ID 1 AT 1700000000000",
		"FPUBLISH ann two ID 2 AT 1700000000000",
		"FPUBLISH ann three ID 3 AT 1700000000000",
	} {
		m.Apply(strings.Fields(write))
	}
	page := func(older Reply, ids ...string) Reply { return array(older, text("n"), arrayOf(ids, text)) }
	read := Command{"FTIMELINE", "bob", "IDS", "COUNT", "2"}
	require.NoError(t, m.Check(read, page(text("o"), "3", "2")))
	require.NoError(t, m.Check(read.With("BEFORE", "o"), page(Reply{}, "1")))

	for fault, got := range map[string]Reply{
		"out of order":       page(text("o"), "2", "3"),
		"short":              page(text("o"), "3"),
		"ends early":         page(Reply{}, "3", "2"),
		"unsafe cursor":      page(text("a/b"), "3", "2"),
		"refused":            refused("ERR"),
		"connection is lost": {Kind: Lost},
	} {
		require.Error(t, m.Check(read, got), fault)
	}
}
