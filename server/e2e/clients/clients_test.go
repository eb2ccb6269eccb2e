// Package clients_test runs real Redis clients and tools, at their default
// settings, against a node. Those that need more than Go have the build tag
// "clients": see `make test-clients`.
package clients_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

const docs = "../../../docs"

// transcript is what the example for each client prints.
const transcript = `timeline: p1 ann hello
cache: Ann
pipeline: p2 1
transaction: p3 2
live: post p4
`

// program prepares a command that is ended if it hangs. Go may have to compile it first.
func program(t *testing.T, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*nodetest.Patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = nodetest.Patience
	return cmd
}

// output runs a program, which must succeed and complain of nothing.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	require.NoError(t, err, "%s%s", printed, &complaints)
	require.Empty(t, complaints.String())
	return string(printed)
}

// runExample gives a program a new node in REDIS_URL, followed by query.
func runExample(t *testing.T, query, name string, args ...string) string {
	t.Helper()
	cmd := program(t, name, args...)
	cmd.Env = append(os.Environ(), "REDIS_URL=redis://"+nodetest.Start(t).Addr()+query)
	return output(t, cmd)
}

func TestGoRedis(t *testing.T) {
	for _, query := range []string{"", "?protocol=2"} {
		require.Equal(t, transcript, runExample(t, query, "go", "run", "./example"))
	}
}

func TestRueidis(t *testing.T) {
	n, ctx := nodetest.Start(t), t.Context()
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{n.Addr()}})
	require.NoError(t, err)
	defer client.Close()
	b := client.B()
	publish := func(id string) rueidis.Completed {
		return b.Arbitrary("FPUBLISH").Keys("ann").Args("hello", "ID", id).Build()
	}
	value := func(result rueidis.RedisResult) any {
		v, err := result.ToAny()
		require.NoError(t, err)
		return v
	}

	pipeline := client.DoMulti(ctx, b.Arbitrary("FFOLLOW").Keys("bob").Args("ann").Build(), publish("p1"),
		b.Arbitrary("FTIMELINE").Keys("bob").Args("IDS").ReadOnly())
	require.Equal(t, []any{"p1"}, value(pipeline[2]).([]any)[2])

	transaction := client.DoMulti(ctx, b.Multi().Build(), publish("p2"), b.Set().Key("name").Value("Ann").Build(), b.Exec().Build())
	require.Equal(t, []any{"p2", "OK"}, value(transaction[3]))

	cached := func() rueidis.RedisResult { return client.DoCache(ctx, b.Get().Key("name").Cache(), time.Hour) }
	require.Equal(t, "Ann", value(cached()))
	require.True(t, cached().IsCacheHit())
	n.Dial().Expect("SET name Anne", "+OK")
	require.Eventually(t, func() bool {
		name, _ := cached().ToString()
		return name == "Anne"
	}, nodetest.Patience, time.Millisecond, "the client's copy was never invalidated")

	subscriber, done := client.Dedicate()
	defer done()
	messages := make(chan string, 1)
	subscriber.SetPubSubHooks(rueidis.PubSubHooks{OnMessage: func(m rueidis.PubSubMessage) { messages <- m.Message }})
	require.NoError(t, subscriber.Do(ctx, b.Subscribe().Channel("timeline:bob").Build()).Error())
	require.Equal(t, "p3", value(client.Do(ctx, publish("p3"))))
	select {
	case message := <-messages:
		require.Equal(t, "post p3", message)
	case <-time.After(nodetest.Patience):
		t.Fatal("no live update came")
	}
}

// Each code block of the page follows a link to the example that it is taken from.
func TestDocsQuoteTheExamples(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(docs, "clients.md"))
	require.NoError(t, err)
	quotes := regexp.MustCompile("\\]\\(([^)]+)\\):\n\n```\\w+\n([^`]+)```").FindAllStringSubmatch(string(page), -1)
	require.Len(t, quotes, strings.Count(string(page), "```")/2)
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	for _, quote := range quotes {
		example, err := os.ReadFile(filepath.Join(docs, quote[1]))
		require.NoError(t, err)
		require.Contains(t, squeeze(string(example)), squeeze(quote[2]))
	}
}

func TestRueidisCacheNeverStaysStale(t *testing.T) {
	n := nodetest.Start(t)
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{n.Addr()}})
	require.NoError(t, err)
	defer client.Close()
	read := func() rueidis.RedisResult {
		return client.DoCache(t.Context(), client.B().Get().Key("k").Cache(), time.Hour)
	}
	writer := n.Dial()
	for i := range 200 {
		var racing sync.WaitGroup
		racing.Go(func() { assert.NoError(t, read().NonRedisError()) })
		writer.Expect("SET k racing", "+OK")
		writer.Expect("SET k "+strconv.Itoa(i), "+OK")
		racing.Wait()
		nodetest.Eventually(t, func() bool {
			text, _ := read().ToString()
			return text == strconv.Itoa(i)
		})
	}
	nodetest.Eventually(t, func() bool { return read().IsCacheHit() })
}
