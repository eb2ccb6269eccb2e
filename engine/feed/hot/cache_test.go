package hot

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/encoded"
	"feedline/engine/feed/schema"
	"feedline/engine/kv/kvtest"
)

func newCache(budget int64) *Cache {
	rows, _ := schema.OpenRows(kvtest.New(), schema.Cached, 0) // an empty store has no log to fail on
	c := New(8, rows)
	c.Budget.Store(budget)
	c.Reset(&schema.State{Seq: 10_000})
	return c
}

func post(seq uint64) *schema.Post {
	p := &schema.Post{ID: []byte("p"), Body: make([]byte, 1000), BodyBytes: 1000}
	p.Seq, p.Author = seq, 1
	return p
}

func keep(c *Cache, asOf *schema.State, p *schema.Post) {
	c.View(0).KeepPost(asOf, &p.Item, encoded.NewContent(p, MaxBodyBytes))
}

func held(c *Cache, seq uint64) (body, known bool) {
	content, known := c.View(0).Content(seq, 0, new(schema.Item))
	return content != nil, known
}

// install returns the state before it.
func install(c *Cache, effects schema.Effects) *schema.State {
	before := c.State()
	c.Install(&schema.State{Seq: before.Seq + 1}, &effects, 0)
	return before
}

func TestAPostThatWasLoadedBeforeAChangeIsNotCached(t *testing.T) {
	c := newCache(64 << 20)
	keep(c, c.State(), post(1))
	before := install(c, schema.Effects{Posts: []schema.PostEffect{{Kind: schema.ChangeEdit, Post: post(1)}}})
	keep(c, before, post(1))
	_, known := held(c, 1)
	require.False(t, known)

	keep(c, c.State(), post(1))
	body, _ := held(c, 1)
	require.True(t, body)

	install(c, schema.Effects{Posts: []schema.PostEffect{{Kind: schema.ChangeDelete, Post: post(1)}}})
	body, known = held(c, 1)
	require.True(t, known && !body, "it is known to be deleted")
}

func TestCountsThatWereLoadedBeforeAChangeAreNotCached(t *testing.T) {
	c, tally := newCache(64<<20), encoded.AppendTally(nil, &schema.PostCounts{Kinds: []schema.KindCount{{Kind: []byte("like"), N: 1}}})
	keep(c, c.State(), post(1))
	c.View(0).KeepTally(c.State(), 1, 0, tally)
	require.Equal(t, tally, c.View(0).Tally(1, 0))
	before := install(c, schema.Effects{Recounted: []uint64{1}})
	c.View(0).KeepTally(before, 1, 0, tally)
	require.Nil(t, c.View(0).Tally(1, 0))
}

func TestTheOldestBodiesGoWhenMemoryIsOverItsBudget(t *testing.T) {
	const posts = 5000
	c := newCache(2 << 20)
	for seq := range uint64(posts) {
		keep(c, c.State(), post(seq+1))
		install(c, schema.Effects{})
	}
	require.GreaterOrEqual(t, c.memory.Load().room(), int64(0))
	oldest, _ := held(c, 1)
	newest, _ := held(c, posts)
	require.True(t, newest && !oldest)
}
