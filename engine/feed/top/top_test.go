package top_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/matview"
	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/score"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/top"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/kv"
)

// watched counts the scans of timelines.
type watched struct {
	kv.Store
	scans atomic.Int64
}

func (w *watched) Scan(lower, upper []byte) (kv.Iterator, error) {
	if lower[0] == 'T' {
		w.scans.Add(1)
	}
	return w.Store.Scan(lower, upper)
}

type node struct {
	*feedtest.Node
	store *watched
}

// start publishes p0 and on as ann, a millisecond apart.
func start(t *testing.T, posts int) node {
	store := &watched{Store: keyspacetest.NewStore(t)}
	n := node{feedtest.Open(t, store, schema.Cached), store}
	ops := make([]write.Op, posts)
	for i := range ops {
		post := feedtest.Publish("ann", fmt.Sprint("p", i))
		post.At, ops[i] = n.Now-int64(posts-i), post
	}
	n.Do(ops...)
	return n
}

func day(count int) *top.Query {
	return &top.Query{Listing: query.Listing{Count: count}, SpanMs: matview.DefaultSpanMs}
}

func (n node) page(q *top.Query) string { return n.IDs(n.Boards.Read(n.Session(), []byte("ann"), q)) }

func (n node) all(q *top.Query) (ids []string) {
	for {
		page, err := n.Boards.Read(n.Session(), []byte("ann"), q)
		ids = append(ids, strings.Fields(n.IDs(page, err))...)
		if q.Cursor = slices.Clone(page.Next); q.Cursor == nil {
			return ids
		}
	}
}

func TestPagesGoOnPastTheEndOfABoard(t *testing.T) {
	for _, posts := range []int{top.LeadingDepth, top.LeadingDepth + 1} {
		n := start(t, posts)
		n.Do(feedtest.Like("bob", "p0"))
		want := []string{"p0"}
		for i := posts - 1; i > 0; i-- {
			want = append(want, fmt.Sprint("p", i))
		}
		require.Equal(t, want, n.all(day(1000)))
		require.Equal(t, want, n.all(day(1000)))
		require.EqualValues(t, 1+posts-top.LeadingDepth, n.store.scans.Load())
	}
}

func TestOneScanServesConcurrentReadsAndLaterChanges(t *testing.T) {
	n := start(t, top.LeadingDepth+10)
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() { n.page(day(1)) })
	}
	readers.Wait()

	n.Boards.Exhaust()
	n.Do(feedtest.Like("bob", "p3"), feedtest.Publish("ann", "new"), feedtest.Delete("p4009"))
	require.Equal(t, "p4008 p4007", n.page(day(2)), "the order may wait, and a delete may not")
	n.Now += matview.StaleMs
	require.Equal(t, "p3 new p4008", n.page(day(3)))

	n.Do(feedtest.Like("bob", "p5"), &write.Unreact{User: []byte("bob"), Post: []byte("p3"), Kind: []byte("like")})
	n.Now += matview.RefreshMs
	require.NoError(t, n.Boards.Tend(t.Context(), n.Now))
	require.Equal(t, "p5 new p4008", n.page(day(3)))
	require.EqualValues(t, 1, n.store.scans.Load())
}

func TestAFormulaReordersTheFirstThousandThatShow(t *testing.T) {
	n := start(t, top.Rescored+2)
	n.Do(&write.TakeDown{ID: []byte("p500"), On: true})
	oldestFirst, err := score.New([]byte("age"), nil)
	require.NoError(t, err)
	q := day(600)
	q.Formula = oldestFirst
	ids := n.all(q)
	require.Len(t, ids, top.Rescored)
	require.Equal(t, []string{"p1", "p1001"}, []string{ids[0], ids[len(ids)-1]})
}

func TestAReadAsOfAStateUsesABoardOnlyForALargeFeed(t *testing.T) {
	for boards, posts := range []int{matview.MaxExactWork, matview.MaxExactWork + 1} {
		n := start(t, posts)
		state, snapshot := n.Memory.State(), n.Store.Snapshot()
		n.Do(feedtest.Publish("ann", "later"))
		past := new(timeline.Session).Begin(n.At(state, snapshot), n.Now)
		require.Equal(t, fmt.Sprint("p", posts-1), n.IDs(n.Boards.Read(past, []byte("ann"), day(1))))
		require.NoError(t, snapshot.Close())
		require.Equal(t, boards, n.Boards.Count())
	}
}

func TestBoardsAndNotesAreBounded(t *testing.T) {
	n := start(t, 100)
	for span := range top.MaxFeedBoards + 1 {
		require.Equal(t, "p99", n.page(&top.Query{Listing: query.Listing{Count: 1}, SpanMs: 1000 + int64(span)}))
		require.Equal(t, min(span+1, top.MaxFeedBoards), n.Boards.Count())
	}
	require.Equal(t, n.Memory.Lent.Load(), n.Boards.Bytes())

	held := n.Boards.Bytes()
	for i := range top.FewChanges + 1 {
		n.Do(feedtest.Delete(fmt.Sprint("p", 50+i)))
	}
	for range 2 { // the second finds the memory of the changes given back
		require.NoError(t, n.Boards.Tend(t.Context(), n.Now))
	}
	require.Less(t, n.Boards.Bytes(), held)

	n.Boards.Note(&schema.Effects{Recounted: make([]uint64, top.MaxNotes)}, n.Now)
	require.Positive(t, n.Boards.Count())
	n.Do(feedtest.Like("bob", "p7"))
	require.Zero(t, n.Boards.Bytes())

	n.Memory.Budget.Store(16 << 10)
	require.Equal(t, "p7", n.page(day(1)))
	require.Zero(t, n.Boards.Bytes())
}
