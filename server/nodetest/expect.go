package nodetest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/server/node"
)

// Eventually polls on the test's own goroutine, so that the condition may use a raw connection.
func Eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(5 * time.Millisecond) {
		require.Less(t, time.Since(start), Patience, "the condition never held")
	}
}

// InfoNumber returns a field of INFO.
func InfoNumber(t *testing.T, c *Conn, field string) int64 {
	t.Helper()
	match := regexp.MustCompile(`\n` + field + `:(\d+)\r`).FindStringSubmatch(c.Do("INFO").Text)
	require.NotNil(t, match, "INFO has no number called %s", field)
	n, err := strconv.ParseInt(match[1], 10, 64)
	require.NoError(t, err)
	return n
}

// AwaitWaiters returns once so many clients are blocked.
func AwaitWaiters(t *testing.T, c *Conn, count int) {
	t.Helper()
	Eventually(t, func() bool { return InfoNumber(t, c, "blocked_clients") == int64(count) })
}

// Script runs lines of the form "command -> reply".
func Script(t *testing.T, c *Conn, text string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(text)) {
		command, want, found := strings.Cut(line, "->")
		require.True(t, found, line)
		c.Expect(command, strings.TrimSpace(want))
	}
}

// Numbered returns count arguments, or groups of them, from formats that take the number.
func Numbered(count int, formats ...string) (args []string) {
	for i := range count {
		for _, format := range formats {
			args = append(args, fmt.Sprintf(format, i))
		}
	}
	return args
}

// SetFields gives a hash the fields f0, f1, ... with the values v0, v1, .
func SetFields(c *Conn, key string, count int) Reply {
	return c.Do(append([]string{"HSET", key}, Numbered(count, "f%d", "v%d")...)...)
}

// ExpectNext checks the String of each of the next replies or pushes.
func ExpectNext(t *testing.T, c *Conn, replies ...string) {
	t.Helper()
	for _, want := range replies {
		require.Equal(t, want, c.Receive().String())
	}
}

// TrackingClient dials a RESP3 client that has sent CLIENT TRACKING ON with these options.
func TrackingClient(n *Node, options string) *Conn {
	c := n.Dial()
	c.Do("HELLO", "3")
	c.Expect("CLIENT TRACKING ON "+options, "+OK")
	return c
}

// SmallCache gives a node the least memory, room for a few megabytes of keys, and an eviction policy.
func SmallCache(policy keyspace.Policy) Option {
	return func(o *node.Options) {
		o.MaxMemory, o.Cache = 32<<20, keyspace.Config{Policy: policy, Bytes: 5760 << 10}
	}
}

// Repeated repeats a pattern, with 0, 1 and so on in place of its #.
func Repeated(count int, pattern string) []string {
	list := make([]string, count)
	for i := range list {
		list[i] = strings.ReplaceAll(pattern, "#", fmt.Sprint(i))
	}
	return list
}

// WithItems returns the words of start, followed by those of Repeated.
func WithItems(start string, count int, item string) []string {
	return strings.Fields(start + " " + strings.Join(Repeated(count, item), " "))
}

// WithPassword sets the password "sesame".
func WithPassword(o *node.Options) { o.Password = "sesame" }
