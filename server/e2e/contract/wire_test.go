package contract

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"feedline/server/model/checker"
	"feedline/server/model/msg"
	"feedline/server/nodetest"
)

// wire is a client that takes commands as lines of text, and fails its test on a wrong reply.
type wire struct {
	t      *testing.T
	client *redis.Client
}

func line(format string, args ...any) msg.Command {
	return strings.Fields(fmt.Sprintf(format, args...))
}

func (w wire) send(command msg.Command) msg.Reply {
	return checker.Send(w.t.Context(), w.client, command)
}

func (w wire) accepted(command msg.Command, got msg.Reply) msg.Reply {
	w.t.Helper()
	if got.Kind == msg.Refusal || got.Kind == msg.Lost {
		w.t.Fatalf("%.200v: %v", command, got)
	}
	return got
}

// do runs a command that must succeed.
func (w wire) do(format string, args ...any) msg.Reply {
	w.t.Helper()
	command := line(format, args...)
	return w.accepted(command, w.send(command))
}

// run runs commands that must succeed.
func (w wire) run(lines ...string) {
	w.t.Helper()
	w.repeat(len(lines), func(i int) string { return lines[i-1] })
}

// repeat pipelines the commands for 1 to n, which must succeed.
func (w wire) repeat(n int, text func(i int) string) {
	w.t.Helper()
	commands := make([]msg.Command, n)
	for i := range commands {
		commands[i] = strings.Fields(text(i + 1))
	}
	for i, got := range checker.SendAll(w.t.Context(), w.client.Pipeline(), commands) {
		w.accepted(commands[i], got)
	}
}

// times is repeat with each # in the command replaced by the number.
func (w wire) times(n int, template string) {
	w.t.Helper()
	w.repeat(n, func(i int) string { return strings.ReplaceAll(template, "#", strconv.Itoa(i)) })
}

// is checks a reply in the form of msg.Reply.String.
func (w wire) is(want, format string, args ...any) {
	w.t.Helper()
	require.Equal(w.t, want, w.do(format, args...).String(), "%.200v", line(format, args...))
}

// refuses checks an error's code, and that it names the cause.
func (w wire) refuses(code, cause string, command msg.Command) {
	w.t.Helper()
	got := w.send(command)
	require.Equal(w.t, code, got.Code(), "%.200v: %.200v", command, got)
	require.Contains(w.t, strings.ToLower(got.Text), strings.ToLower(cause), "%.200v", command)
}

// all pages to the end, and returns the ids or names.
func (w wire) all(format string, args ...any) []string {
	w.t.Helper()
	names := []string{}
	for read := line(format, args...); read != nil; {
		got := w.accepted(read, w.send(read))
		names = append(names, got.At(len(got.Items)-1).Names()...)
		read = msg.NextPage(read, got)
	}
	return names
}

// lists checks all the pages of a read against ids or names parted by spaces.
func (w wire) lists(want, format string, args ...any) {
	w.t.Helper()
	require.Equal(w.t, want, strings.Join(w.all(format, args...), " "), "%v", line(format, args...))
}

// newest is the cursor above the first page of a timeline.
func (w wire) newest(reader string) string { return w.do("FTIMELINE %s", reader).At(1).Text }

// changes returns all the events of the reader r since a cursor, as "post p1".
func (w wire) changes(cursor string) []string {
	w.t.Helper()
	var events []string
	for {
		got := w.do("FCHANGES r %s", cursor)
		if len(got.At(1).Items) == 0 {
			return events
		}
		for _, event := range got.At(1).Items {
			events = append(events, event.At(0).Text+" "+event.At(1).Text+event.At(1, 0).Text)
		}
		cursor = got.At(0).Text
	}
}

func (w wire) awaitSweeps() {
	w.t.Helper()
	require.NoError(w.t, checker.AwaitSweeps(w.t.Context(), w.client))
}

// gauge reads a number from INFO.
func (w wire) gauge(name string) int {
	w.t.Helper()
	_, rest, found := strings.Cut(w.do("INFO feeds").Text, name+":")
	require.True(w.t, found, "INFO has no %s", name)
	n, err := strconv.Atoi(strings.Fields(rest)[0])
	require.NoError(w.t, err)
	return n
}

func (w wire) eventually(what string, holds func() bool) {
	w.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		require.Less(w.t, time.Since(start), nodetest.Patience, "waiting until %s", what)
	}
}

// subscriber is a connection that listens to channels.
type subscriber struct {
	t *testing.T
	*redis.PubSub
}

func (w wire) subscribe(channels ...string) subscriber {
	w.t.Helper()
	s := subscriber{w.t, w.client.Subscribe(w.t.Context(), channels...)}
	w.t.Cleanup(func() { _ = s.Close() })
	for range channels {
		_, err := s.ReceiveTimeout(w.t.Context(), nodetest.Patience)
		require.NoError(w.t, err)
	}
	return s
}

func (s subscriber) next() *redis.Message {
	s.t.Helper()
	message, err := s.ReceiveTimeout(s.t.Context(), nodetest.Patience)
	require.NoError(s.t, err)
	return message.(*redis.Message)
}

// until returns the messages that come before last.
func (s subscriber) until(last string) []string {
	s.t.Helper()
	var heard []string
	for message := s.next(); message.Payload != last; message = s.next() {
		heard = append(heard, message.Payload)
	}
	return heard
}

// countdown is "p3 p2 p1" for ("p", 3, 1).
func countdown(prefix string, from, to int) string {
	var ids []string
	for i := from; i >= to; i-- {
		ids = append(ids, prefix+strconv.Itoa(i))
	}
	return strings.Join(ids, " ")
}
