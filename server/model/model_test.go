package model

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model/msg"
)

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
	page := func(older msg.Reply, ids ...string) msg.Reply {
		return msg.List(older, msg.Text("n"), msg.ListOf(ids, msg.Text))
	}
	read := msg.Command{"FTIMELINE", "bob", "IDS", "COUNT", "2"}
	require.NoError(t, m.Check(read, page(msg.Text("o"), "3", "2")))
	require.NoError(t, m.Check(read.With("BEFORE", "o"), page(msg.Reply{}, "1")))

	for fault, got := range map[string]msg.Reply{
		"out of order":       page(msg.Text("o"), "2", "3"),
		"short":              page(msg.Text("o"), "3"),
		"ends early":         page(msg.Reply{}, "3", "2"),
		"unsafe cursor":      page(msg.Text("a/b"), "3", "2"),
		"refused":            msg.Refused("ERR"),
		"connection is lost": {Kind: msg.Lost},
	} {
		require.Error(t, m.Check(read, got), fault)
	}
}

func TestCheckWantsNamesNewestFirstAndAllowsTies(t *testing.T) {
	m := New()
	m.Apply(msg.Command{"FFOLLOW", "ann", "a", "b"})
	m.Apply(msg.Command{"FFOLLOW", "ann", "c"})
	check := func(names string) error {
		return m.Check(msg.Command{"FFOLLOWING", "ann"}, msg.List(msg.Reply{}, msg.ListOf(strings.Fields(names), msg.Text)))
	}
	require.NoError(t, check("c a b"))
	require.NoError(t, check("c b a"))
	require.Error(t, check("a b c"))
	require.Error(t, check("c a a"))
	m.ForgetFollowOrder()
	require.NoError(t, check("a b c"))
}
