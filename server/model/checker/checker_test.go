package checker

import (
	"context"
	"io"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/msg"
)

// scripted is a client that gives these replies in turn.
type scripted struct {
	redis.UniversalClient
	replies []any
}

func (s *scripted) Do(context.Context, ...any) *redis.Cmd {
	reply := s.replies[0]
	s.replies = s.replies[1:]
	return redis.NewCmdResult(reply, nil)
}

type refusal string

func (r refusal) Error() string { return string(r) }
func (refusal) RedisError()     {}

func TestReplyOfTellsErrorsApart(t *testing.T) {
	for err, kind := range map[error]msg.Kind{redis.Nil: msg.Nil, refusal("ERR no"): msg.Refusal, io.EOF: msg.Lost} {
		require.Equal(t, kind, ReplyOf(nil, err).Kind, err)
	}
}

func TestAMirrorWantsEachChangeAndNoOther(t *testing.T) {
	events := func(word, body string) any {
		return []any{"c", []any{[]any{word, []any{"1", "ann", int64(1700000000000), body, []any{}}}}}
	}
	end := []any{"c", []any{}}
	poll := func(replies ...any) error {
		m, mirror := model.New(), Mirror{Reader: "bob"}
		m.Apply(msg.Command{"FFOLLOW", "bob", "ann"})
		require.NoError(t, mirror.Poll(t.Context(), &scripted{replies: []any{[]any{nil, "c", []any{}}}}, m, "10"))
		m.Apply(msg.Command{"FPUBLISH", "ann", "hello", "ID", "1", "AT", "1700000000000"})
		return mirror.Poll(t.Context(), &scripted{replies: replies}, m, "10")
	}
	require.NoError(t, poll(events("post", "hello"), end))
	require.ErrorContains(t, poll(end), "never gave")
	require.ErrorContains(t, poll(events("post", "other"), end), "stale entry")
	require.ErrorContains(t, poll(events("edit", "hello")), "must not be sent")
	require.ErrorContains(t, poll(refusal("RELOAD")), "reply is (RELOAD)")
}
