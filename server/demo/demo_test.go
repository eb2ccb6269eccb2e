package demo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/require"
)

var now = time.UnixMilli(1_800_000_000_000)

// recorder is a connection that keeps what it is sent.
type recorder struct {
	redis.Conn
	commands [][]string
	answered int
	refuses  string // a command's name
	err      error
}

func (r *recorder) Send(name string, args ...any) error {
	command := []string{name}
	for _, arg := range args {
		command = append(command, fmt.Sprint(arg))
	}
	r.commands = append(r.commands, command)
	return r.err
}

func (r *recorder) Do(string, ...any) (any, error) {
	replies := make([]any, len(r.commands)-r.answered)
	for i, command := range r.commands[r.answered:] {
		if command[0] == r.refuses {
			replies[i] = redis.Error("ERR refused")
		}
	}
	r.answered = len(r.commands)
	return replies, nil
}

func (r *recorder) Flush() error { return nil }
func (r *recorder) Err() error   { return io.EOF } // no live update will come

func fill(t *testing.T) (*Community, *recorder) {
	conn := &recorder{}
	c, err := Fill(conn, now)
	require.NoError(t, err)
	require.Len(t, conn.commands, conn.answered)
	return c, conn
}

func TestTheCommunityIsTheSameEachTime(t *testing.T) {
	_, first := fill(t)
	_, second := fill(t)
	require.True(t, slices.EqualFunc(first.commands, second.commands, slices.Equal))
}

func TestEveryTextSaysThatItIsGeneratedAndNoPostIsFromTheFuture(t *testing.T) {
	_, conn := fill(t)
	var times []int64
	for _, command := range conn.commands {
		if slices.Contains([]string{"FPUBLISH", "FEDIT", "SET"}, command[0]) {
			require.Contains(t, command[2], generated)
			require.False(t, strings.Contains(command[2], "THING") || strings.Contains(command[2], "TIP"), command[2])
		}
		if i := slices.Index(command, "AT"); i >= 0 {
			at, err := strconv.ParseInt(command[i+1], 10, 64)
			require.NoError(t, err)
			times = append(times, at)
		}
	}
	require.Greater(t, len(times), historyPosts)
	require.GreaterOrEqual(t, slices.Min(times), now.Add(-historySpan).UnixMilli())
	require.LessOrEqual(t, slices.Max(times), now.UnixMilli())
}

func TestFillingStopsAtItsFirstFailure(t *testing.T) {
	refusing := &recorder{refuses: "SET"}
	_, err := Fill(refusing, now)
	require.ErrorContains(t, err, `["SET" "user:`+Reader)
	require.Equal(t, pipelineDepth, len(refusing.commands))
	broken := &recorder{err: io.ErrClosedPipe}
	_, err = Fill(broken, now)
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.Len(t, broken.commands, 1)
}

func TestLiveTrafficLeavesTheCastAloneAndGoesOnAfterRefusals(t *testing.T) {
	c, conn := fill(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	updates := &recorder{}
	require.NoError(t, c.Live(ended, updates))
	require.Len(t, updates.commands, subscribers)
	*conn = recorder{refuses: "FREACT"}
	for range 200 {
		c.act(1)
	}
	require.NoError(t, c.flush())
	require.Greater(t, len(conn.commands), 200*readsPerTick)
	for _, command := range slices.Concat(conn.commands, updates.commands) {
		require.NotContains(t, strings.Join(command, " "), "demo-")
	}
}
