//go:build clients

package clients_test

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"feedline/server/nodetest"
)

const callers, rounds = 8, 10

// together has all the callers do their rounds of work at the same time.
func together(t *testing.T, work func() error) {
	t.Helper()
	var group errgroup.Group
	for range callers {
		group.Go(func() error {
			for range rounds {
				if err := work(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}

func defaultClient(t *testing.T, address string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: address})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func useRedsync(t *testing.T, address string) {
	client, ctx := defaultClient(t, address), t.Context()
	locks := redsync.New(goredis.NewPool(client))
	mutex := func() *redsync.Mutex {
		return locks.NewMutex("lock", redsync.WithExpiry(time.Hour),
			redsync.WithRetryDelay(time.Millisecond), redsync.WithTries(int(nodetest.Patience.Milliseconds())))
	}

	require.NoError(t, client.Set(ctx, "count", 0, 0).Err())
	together(t, func() error {
		lock := mutex()
		if err := lock.Lock(); err != nil {
			return err
		}
		count, readErr := client.Get(ctx, "count").Int()
		writeErr := client.Set(ctx, "count", count+1, 0).Err()
		_, unlockErr := lock.Unlock()
		return errors.Join(readErr, writeErr, unlockErr)
	})
	require.Equal(t, strconv.Itoa(callers*rounds), client.Get(ctx, "count").Val())

	holder, other := mutex(), mutex()
	require.NoError(t, holder.TryLock())
	var taken *redsync.ErrTaken
	require.ErrorAs(t, other.TryLock(), &taken)
	_, err := other.Unlock()
	require.ErrorAs(t, err, &taken)
	for _, step := range []func() (bool, error){holder.Extend, holder.Unlock} {
		done, err := step()
		require.NoError(t, err)
		require.True(t, done)
	}
	require.NoError(t, other.TryLock())
}

func useRedisRate(t *testing.T, address string) {
	limiter, limit, ctx := redis_rate.NewLimiter(defaultClient(t, address)), redis_rate.PerHour(5), t.Context()
	var allowed atomic.Int64
	together(t, func() error {
		result, err := limiter.Allow(ctx, "ann", limit)
		if err == nil {
			allowed.Add(int64(result.Allowed))
		}
		return err
	})
	require.EqualValues(t, limit.Rate, allowed.Load())

	refused, err := limiter.Allow(ctx, "ann", limit)
	require.NoError(t, err)
	require.InDelta(t, (time.Hour / 5).Seconds(), refused.RetryAfter.Seconds(), nodetest.Patience.Seconds())

	require.NoError(t, limiter.Reset(ctx, "ann"))
	batch, err := limiter.AllowAtMost(ctx, "ann", limit, 3)
	require.NoError(t, err)
	require.Equal(t, 3, batch.Allowed)
}

func useAsynq(t *testing.T, address string) {
	connection := asynq.RedisClientOpt{Addr: address}
	client, inspector := asynq.NewClient(connection), asynq.NewInspector(connection)
	defer client.Close()
	defer inspector.Close()

	var runs atomic.Int64
	handlers := asynq.NewServeMux()
	handlers.HandleFunc("count", func(context.Context, *asynq.Task) error {
		runs.Add(1)
		return nil
	})
	handlers.HandleFunc("flaky", func(ctx context.Context, task *asynq.Task) error {
		if retries, _ := asynq.GetRetryCount(ctx); retries == 0 {
			return errors.New("not yet")
		}
		_, err := task.ResultWriter().Write(task.Payload())
		return err
	})
	handlers.HandleFunc("broken", func(context.Context, *asynq.Task) error { return asynq.SkipRetry })
	const poll = 10 * time.Millisecond
	server := asynq.NewServer(connection, asynq.Config{
		Concurrency: callers, LogLevel: asynq.ErrorLevel, TaskCheckInterval: poll, DelayedTaskCheckInterval: poll,
		RetryDelayFunc: func(int, error, *asynq.Task) time.Duration { return 0 },
	})
	require.NoError(t, server.Start(handlers))
	defer server.Shutdown()

	enqueue := func(kind string, options ...asynq.Option) (*asynq.TaskInfo, error) {
		return client.Enqueue(asynq.NewTask(kind, []byte("hello")), options...)
	}
	together(t, func() error {
		_, err := enqueue("count")
		return err
	})
	flaky, err := enqueue("flaky", asynq.Retention(time.Hour))
	require.NoError(t, err)
	_, err = enqueue("broken")
	require.NoError(t, err)
	later, err := enqueue("count", asynq.ProcessIn(time.Hour), asynq.Unique(time.Hour))
	require.NoError(t, err)
	_, err = enqueue("count", asynq.Unique(time.Hour))
	require.ErrorIs(t, err, asynq.ErrDuplicateTask)
	require.NoError(t, inspector.RunTask(later.Queue, later.ID))

	nodetest.Eventually(t, func() bool {
		queue, err := inspector.GetQueueInfo("default")
		require.NoError(t, err)
		return queue.Completed == 1 && queue.Archived == 1 && queue.Size == 2
	})
	require.EqualValues(t, callers*rounds+1, runs.Load())
	flaky, err = inspector.GetTaskInfo(flaky.Queue, flaky.ID)
	require.NoError(t, err)
	require.Equal(t, "hello", string(flaky.Result))
	require.Equal(t, 1, flaky.Retried)
}
