package transfer

import (
	"slices"
	"testing"

	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/require"
)

// answering gives one reply to whatever it is sent.
type answering struct {
	redis.Conn
	reply any
	sent  []any
}

func (c *answering) Send(string, ...any) error {
	c.sent = append(c.sent, c.reply)
	return nil
}

func (c *answering) Do(string, ...any) (any, error) {
	replies := slices.Clone(c.sent)
	c.sent = nil
	return replies, nil
}

func TestAnErrorIsARowsOnlyIfTheServerStillTakesWrites(t *testing.T) {
	const refusal = redis.Error("ERR in any words")
	healthy := &Job{Conn: &answering{reply: "OK"}, Warn: func(string) {}}
	require.NoError(t, healthy.failed(7, refusal))
	require.Equal(t, 1, healthy.badRows)
	require.Error(t, healthy.failed(8, redis.Error("CLUSTERDOWN no leader")))

	full := &Job{Conn: &answering{reply: refusal}}
	require.ErrorIs(t, full.failed(7, refusal), refusal)
	require.Zero(t, full.badRows)
}
