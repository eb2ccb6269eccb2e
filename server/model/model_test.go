package model

import (
	"slices"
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
		reached[m.Apply(Command{"FEXPLAIN", g.user(), g.id()}).At(0).Text] = true
	}
	for name := range commands {
		require.True(t, reached[name], name)
	}
	for _, word := range strings.Fields("deleted removed blocked muted filtered unfollowed private reply duplicate shown") {
		require.True(t, reached[word], word)
	}
	for _, kind := range []audience{public, followers, mentioned, listed, only, inherited} {
		require.True(t, slices.ContainsFunc(m.posts, func(p post) bool { return p.audience == kind }), kind)
	}
	for _, code := range []string{"ERR", "EXISTS", "DELETED", "NOPOST", "BLOCKED", "FORBIDDEN", "SUSPENDED"} {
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

func TestCheckWantsNamesNewestFirstAndAllowsTies(t *testing.T) {
	m := New()
	m.Apply(Command{"FFOLLOW", "ann", "a", "b"})
	m.Apply(Command{"FFOLLOW", "ann", "c"})
	check := func(names string) error {
		return m.Check(Command{"FFOLLOWING", "ann"}, array(Reply{}, arrayOf(strings.Fields(names), text)))
	}
	require.NoError(t, check("c a b"))
	require.NoError(t, check("c b a"))
	require.Error(t, check("a b c"))
	require.Error(t, check("c a a"))
	m.ForgetFollowOrder()
	require.NoError(t, check("a b c"))
}

func TestEveryReadHasAnAnswerAndAWriteCanBeSentTwice(t *testing.T) {
	once := New()
	twice := once.Clone() // with the same clock
	g := NewGenerator(2, once)
	for _, write := range History(2, 1000) {
		once.Apply(write)
		twice.Apply(write)
		twice.Apply(write)
		read := g.Read()
		require.Equal(t, once.Apply(read).String(), twice.Apply(read).String(), read)
	}
	for _, read := range once.Survey() {
		require.Equal(t, once.Apply(read).String(), twice.Apply(read).String(), read)
	}
}
