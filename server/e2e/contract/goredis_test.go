package contract

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

func TestGoRedisLogsInAndParsesWhatTheServerSaysOfItself(t *testing.T) {
	client := goredis.Client(nodetest.Start(t, nodetest.WithPassword), func(o *redis.Options) { o.Password, o.ClientName = "sesame", "web" })
	require.Equal(t, "web", client.ClientGetName(t.Context()).Val())

	info, err := client.ClientInfo(t.Context()).Result()
	require.NoError(t, err)
	require.Equal(t, 3, info.Resp)

	count, err := client.Do(t.Context(), "COMMAND", "COUNT").Int()
	require.NoError(t, err)
	commands, err := client.Command(t.Context()).Result()
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(commands), count) // it lists subcommands too
	require.EqualValues(t, 2, commands["echo"].Arity)
}

func TestWatchedCounterLosesNoUpdate(t *testing.T) {
	const writers, each = 4, 50
	client, ctx := goredis.Client(nodetest.Start(t)), t.Context()
	increment := func(tx *redis.Tx) error {
		old, _ := tx.Get(ctx, "n").Int()
		_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, "n", old+1, 0).Err() })
		return err
	}
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for done := 0; done < each; {
				if err := client.Watch(ctx, increment, "n"); !errors.Is(err, redis.TxFailedErr) {
					assert.NoError(t, err)
					done++
				}
			}
		})
	}
	group.Wait()
	require.Equal(t, "200", client.Get(ctx, "n").Val())
}

func TestAPipelineKeepsItsOrderWhenWritesAreDeferred(t *testing.T) {
	client, ctx := goredis.Client(nodetest.Start(t)), t.Context()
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

func TestClientsFollowARestart(t *testing.T) {
	n := nodetest.Start(t)
	client := goredis.Client(n)
	for _, restart := range []func(){func() { n.Restart() }, n.PowerLoss} {
		require.NoError(t, client.Ping(t.Context()).Err())
		restart()
	}
	require.NoError(t, client.Ping(t.Context()).Err())
}

// Readers mix keys that are in memory with fields that are only in the store, and with keys that a restart left there.
func TestReadersNeverSeeHalfAWrite(t *testing.T) {
	n := nodetest.Start(t)
	nodetest.SetFields(n.Dial(), "hash", 200)
	n.Dial().Expect("MSET a 0 b 0 cold 0", "+OK")
	n.Dial().Expect("HSET hash n 0", ":1")
	n.Restart()
	const rounds = 1000
	var readers sync.WaitGroup
	for range 2 {
		client := goredis.Client(n)
		readers.Go(func() {
			for field := 0; field < rounds && !t.Failed(); {
				values, err := client.MGet(t.Context(), "a", "missing", "b").Result()
				if assert.NoError(t, err) {
					assert.Equal(t, values[0], values[2])
				}
				field, _ = client.HGet(t.Context(), "hash", "n").Int()
				later, _ := client.Get(t.Context(), "a").Int()
				assert.GreaterOrEqual(t, later, field)
			}
		})
	}
	defer readers.Wait()
	c := n.Dial()
	for i := 1; i <= rounds; i++ {
		number := strconv.Itoa(i)
		c.SendRaw(nodetest.Encode("MULTI") + nodetest.Encode("HSET", "hash", "n", number) +
			nodetest.Encode("MSET", "a", number, "b", number) + nodetest.Encode("EXEC"))
		nodetest.ExpectNext(t, c, "+OK", "+QUEUED", "+QUEUED", "[:0 +OK]")
	}
}

func TestNoMessageFollowsUnsubscribe(t *testing.T) {
	n := nodetest.Start(t)
	sub, pub := n.Dial(), goredis.Client(n)
	var publisher sync.WaitGroup
	done := make(chan struct{})
	publisher.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-done:
				return
			default:
				assert.NoError(t, pub.Publish(t.Context(), "news", i).Err())
			}
		}
	})
	defer publisher.Wait()
	defer close(done)
	for range 200 {
		sub.Expect("SUBSCRIBE news", "[subscribe news :1]")
		last, _ := strconv.Atoi(sub.Receive().Items[2].Text)
		for reply := sub.Do("UNSUBSCRIBE"); reply.Items[0].Text == "message"; reply = sub.Receive() {
			last++
			require.Equal(t, strconv.Itoa(last), reply.Items[2].Text)
		}
		sub.Expect("PING", "+PONG")
	}
}

func TestConcurrentScriptsLoseNothingInACrash(t *testing.T) {
	n := nodetest.Start(t)
	sha := n.Dial().Do("SCRIPT", "LOAD", `local n = (redis.call('GET', KEYS[1]) or 0) + 1
		redis.call('SET', KEYS[1], n) return redis.call('FPUBLISH', 'amy', n)`).Text
	client := goredis.Client(n)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 25 {
				assert.NoError(t, client.EvalSha(t.Context(), sha, []string{"n"}).Err())
			}
		})
	}
	callers.Wait()
	n.PowerLoss()
	c := n.Dial()
	c.Do("EVALSHA", sha, "1", "n")
	require.Equal(t, "[101 [followers :0 following :0 posts :101 received :0 requests :0 private :0 suspended :0]]", c.Do("EVAL", "return {redis.call('GET', 'n'), redis.call('FSTATS', 'amy')}", "0").String())
}
