package generator

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/msg"
)

func TestASeedAlwaysGivesTheSameHistory(t *testing.T) {
	require.Equal(t, History(1, 1000), History(1, 1000))
	require.NotEqual(t, History(1, 1000), History(2, 1000))
}

func TestTheGeneratorReachesEveryCommandAndRefusal(t *testing.T) {
	m, reached := model.New(), map[string]bool{}
	g := New(1, m)
	for _, write := range History(1, 3000) {
		reached[write[0]], reached[m.Apply(write).Code()], reached[g.Read()[0]] = true, true, true
		reached[m.Apply(msg.Command{"FEXPLAIN", g.user(), g.id()}).At(0).Text] = true
	}
	for _, name := range model.Commands() {
		require.True(t, reached[name], name)
	}
	for _, word := range strings.Fields("deleted removed blocked muted filtered unfollowed private reply duplicate shown") {
		require.True(t, reached[word], word)
	}
	for _, kind := range []model.Audience{model.Public, model.Followers, model.Mentioned, model.Listed, model.Only, model.Inherited} {
		require.True(t, slices.ContainsFunc(m.Posts, func(p model.Post) bool { return p.Audience == kind }), kind)
	}
	for _, code := range []string{"ERR", "EXISTS", "DELETED", "NOPOST", "BLOCKED", "FORBIDDEN", "SUSPENDED"} {
		require.True(t, reached[code], code)
	}
}

func TestEveryReadHasAnAnswerAndAWriteCanBeSentTwice(t *testing.T) {
	once := model.New()
	twice := once.Clone() // with the same clock
	g := New(2, once)
	for _, write := range History(2, 1000) {
		once.Apply(write)
		twice.Apply(write)
		twice.Apply(write)
		read := g.Read()
		require.Equal(t, once.Apply(read).String(), twice.Apply(read).String(), read)
	}
	for _, read := range Survey(once) {
		require.Equal(t, once.Apply(read).String(), twice.Apply(read).String(), read)
	}
}
