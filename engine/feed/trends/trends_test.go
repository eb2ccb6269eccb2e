package trends_test

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/matview"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/trends"
	"feedline/engine/feed/write"
)

type node struct {
	*feedtest.Node
	t *testing.T
}

func start(t *testing.T) node { return node{feedtest.New(t), t} }

func send(author, id, feeds string) *write.Publish {
	op := feedtest.Publish(author, id)
	op.To = bytes.Fields([]byte(feeds))
	return op
}

func (n node) many(count int, op func(i int) write.Op) {
	ops := make([]write.Op, count)
	for i := range ops {
		ops[i] = op(i)
	}
	n.Do(ops...)
}

func (n node) read(prefix string, count int) string {
	found, err := n.Trends.Read(n.Session(), &trends.Query{Prefix: []byte(prefix), SpanMs: schema.HourMs, Count: count})
	require.NoError(n.t, err)
	var rows []string
	for _, trend := range found {
		rows = append(rows, fmt.Sprintf("%s %d %d", trend.Name, trend.Authors, trend.Before))
	}
	return strings.Join(rows, ", ")
}

func (n node) is(want string) {
	n.t.Helper()
	require.Equal(n.t, want, n.read("#", 20))
}

func TestOnABusyNodeNewPostsMayWaitAndWithdrawalsMayNot(t *testing.T) {
	ann, answer, brief := []byte("ann"), send("bob", "answer", "#b"), send("dan", "brief", "#d")
	answer.ReplyTo, brief.ForMs = []byte("root"), 1000
	for name, c := range map[string]struct {
		withdraw write.Op
		left     string
	}{
		"delete":         {feedtest.Delete("a"), "#b 1 0, #d 1 0"},
		"takedown":       {&write.TakeDown{ID: []byte("a"), On: true}, "#b 1 0, #d 1 0"},
		"suspension":     {&write.Suspend{User: ann, On: true}, "#b 1 0, #d 1 0"},
		"of the feed":    {&write.Suspend{User: []byte("#a"), On: true}, "#b 1 0, #d 1 0"},
		"going private":  {&write.SetPrivate{Feed: ann, On: true}, "#b 1 0, #d 1 0"},
		"erasure":        {&write.Erase{User: ann}, "#b 1 0, #d 1 0"},
		"retag":          {&write.Retag{ID: []byte("a")}, "#b 1 0, #d 1 0"},
		"inherited":      {&write.Retag{ID: []byte("root"), Tagging: write.Tagging{Audience: "followers"}}, "#a 1 0, #d 1 0"},
		"erased setter":  {&write.Erase{User: []byte("cat")}, "#a 1 0, #d 1 0"},
		"nothing at all": {feedtest.Like("bob", "a"), "#a 1 0, #b 1 0, #d 1 0"},
	} {
		t.Run(name, func(t *testing.T) {
			n, root := start(t), feedtest.Publish("cat", "root")
			root.Tagging.Audience = "followers"
			n.many(2*schema.InlineWork, func(i int) write.Op { return feedtest.Publish("ann", fmt.Sprint("swept first", i)) })
			n.Do(feedtest.Follow("bob", "cat"), send("ann", "a", "#a"), root, new(*answer), new(*brief), &write.Retag{ID: root.ID, Tagging: write.Tagging{Audience: "public"}})
			n.is("#a 1 0, #b 1 0, #d 1 0")
			n.Trends.Exhaust()
			n.Do(send("eve", "e", "#e other"), c.withdraw)
			n.is(c.left)
			n.Now += 1000
			left := strings.TrimSuffix(c.left, ", #d 1 0")
			n.is(left)
			n.Now += matview.StaleMs
			n.is(left + ", #e 1 0")
		})
	}
}

func TestALargeFeedIsCountedAgainBeforeItIsTwoPercentOff(t *testing.T) {
	for posts, afterOne := range map[int]int{trends.MaxExactPosts: 999, trends.MaxExactPosts + 1: 1000} {
		n := start(t)
		n.many(posts, func(i int) write.Op { return send(fmt.Sprint("u", min(i, 999)), fmt.Sprint("p", i), "#big") })
		n.is("#big 1000 0")
		n.Do(feedtest.Delete("p0"))
		n.is(fmt.Sprintf("#big %d 0", afterOne))
		n.many(4, func(i int) write.Op { return feedtest.Delete(fmt.Sprint("p", i+1)) })
		n.is("#big 995 0")

		n.Trends.Exhaust()
		n.Now += schema.HourMs
		n.Do(send("ann", "late", "#big"))
		n.Now += matview.RefreshMs + 1
		n.Trends.Drain(n.Now)
		require.NoError(t, n.Trends.Tend(t.Context(), n.Now))
		n.is("#big 1 995")
	}
}

func TestAnIndexOfTooManyFeedsKeepsTheLeaders(t *testing.T) {
	for _, feeds := range []int{trends.MinFeeds, trends.MinFeeds + 1} {
		n := start(t)
		n.Memory.Budget.Store(3 << 20)
		n.many(feeds, func(i int) write.Op { return send("ann", fmt.Sprint("p", i), fmt.Sprint("#", i)) })
		n.Do(send("bob", "b", "#999"))
		require.Equal(t, "#999 2 0, #0 1 0", n.read("#", 2))
		require.Equal(t, feeds > trends.MinFeeds, n.Trends.Feeds()[0] < feeds)
		require.LessOrEqual(t, n.Trends.Bytes(), n.Memory.Budget.Load()/8)
		n.Now += schema.HourMs
		n.Do(send("bob", "b2", "#3500"), send("cat", "c", "#3500"))
		n.Now += matview.StaleMs
		n.is("#3500 2 1")
	}
}

func TestIndexesAndNotesAreBounded(t *testing.T) {
	n := start(t)
	for i := range trends.MaxIndexes + 1 {
		n.read(fmt.Sprint(i), 1)
		require.Len(t, n.Trends.Feeds(), min(i+1, trends.MaxIndexes))
	}
	n.is("")
	post := &schema.Post{Tags: schema.Tags{To: make([]uint32, trends.MaxNotes)}}
	n.Trends.Note(&schema.Effects{Posts: []schema.PostEffect{{Post: post}}}, n.Memory.State())
	require.NotEmpty(t, n.Trends.Feeds())
	n.Do(send("ann", "a", "#a"))
	require.Empty(t, n.Trends.Feeds())
	n.is("#a 1 0")
}

func TestNoReadNamesAFeedAfterItsLastPostHasGoneWhateverElseIsCounting(t *testing.T) {
	n, done := start(t), make(chan struct{})
	var others sync.WaitGroup
	defer others.Wait()
	defer close(done)
	for _, work := range []func(){func() { n.read("#", 20) }, func() { n.Trends.Drain(n.Now); _ = n.Trends.Tend(t.Context(), n.Now) }} {
		others.Go(func() {
			for ; ; work() {
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for i := range 150 {
		author := []byte(fmt.Sprint("u", i))
		n.Do(send(string(author), string(author), fmt.Sprint("#", i)))
		n.read("#", 20)
		n.Do([]write.Op{feedtest.Delete(string(author)), &write.Erase{User: author}, &write.SetPrivate{Feed: author, On: true}}[i%3])
		n.is("")
	}
}

// pausing is a context that runs a function at the first pause of the work that it is given to.
type pausing struct {
	context.Context
	atPause func()
}

func (p pausing) Err() error {
	p.atPause()
	return p.Context.Err()
}

func TestAReadThatWaitsForAnOlderRecountStillShowsTheLatestPost(t *testing.T) {
	n := start(t)
	n.is("")
	n.Do(send("ann", "a", "#a #b #c #d #e #f #g #h"))
	n.Trends.Drain(n.Now)
	n.Now += matview.StaleMs

	got := make(chan string)
	require.NoError(t, n.Trends.Tend(pausing{t.Context(), sync.OnceFunc(func() {
		n.Do(send("bob", "b", "#a"))
		go func() { got <- n.read("#", 1) }()
		for !waitsIn("trends.(*index).refresh") {
			runtime.Gosched()
		}
	})}, n.Now))
	require.Equal(t, "#a 2 0", <-got)
}

// waitsIn reports whether a goroutine is blocked on a lock that a function takes.
func waitsIn(function string) bool {
	stacks := make([]byte, 1<<20)
	return slices.ContainsFunc(strings.Split(string(stacks[:runtime.Stack(stacks, true)]), "\n\n"), func(stack string) bool {
		return strings.Contains(stack, "[sync.Mutex.Lock") && strings.Contains(stack, function)
	})
}
