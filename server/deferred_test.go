package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestAPipelineKeepsItsOrderWhenWritesAreDeferred(t *testing.T) {
	client, ctx := nodetest.Start(t).Client(), t.Context()
	for range 50 {
		require.NoError(t, client.RPush(ctx, "long", strings.Repeat("x", 100<<10)).Err())
	}
	const spin = "for i = 1, tonumber(ARGV[1]) do end return redis.call('INCR', 'n')"
	require.NoError(t, client.Eval(ctx, spin, nil, 0).Err()) // so it is expected to be quick

	pipe, counts := client.Pipeline(), []*redis.Cmd{}
	for i := range 1200 {
		switch i % 300 {
		case 7:
			pipe.LRem(ctx, "long", 0, "absent")
			pipe.Do(ctx, "SET", "k", "v", "refused")
			counts = append(counts, pipe.Do(ctx, "INCR", "n"))
		case 299:
			counts = append(counts, pipe.Eval(ctx, spin, nil, 500_000))
		default:
			counts = append(counts, pipe.Do(ctx, "INCR", "n"))
		}
	}
	_, err := pipe.Exec(ctx)
	require.ErrorContains(t, err, "syntax error")
	for i, count := range counts {
		require.EqualValues(t, i+2, count.Val())
	}
	require.Equal(t, fmt.Sprint(len(counts)+1), client.Get(ctx, "n").Val())
}
