package clustertest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

// queueLoad is producers and workers on every node. A worker moves a job to the list "taken", as a reliable queue does.
type queueLoad struct {
	pushed, received sync.Map // the jobs that were acknowledged to each side
	progress         atomic.Int64
	running          sync.WaitGroup
}

func (q *queueLoad) start(ctx context.Context, t *testing.T, m *member) {
	client := goredis.Client(m, func(o *redis.Options) { o.MaxRetries = -1 }) // a repeated push would be a second job
	for i := range 2 {
		q.running.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				job := fmt.Sprintf("%s-%d-%d-%s", m.name, i, n, strings.Repeat("x", 100))
				if client.LPush(ctx, "jobs", job).Err() == nil {
					q.pushed.Store(job, true)
				}
				time.Sleep(pace)
			}
		})
		q.running.Go(func() {
			for ctx.Err() == nil {
				job, err := client.Do(ctx, "BLMOVE", "jobs", "taken", "RIGHT", "LEFT", 0.1).Text()
				if err != nil {
					time.Sleep(pace)
					continue
				}
				_, twice := q.received.LoadOrStore(job, true)
				assert.False(t, twice, "two workers got %s", job)
				q.progress.Add(1)
			}
		})
	}
}

func (q *queueLoad) awaitProgress(t *testing.T) {
	target := q.progress.Load() + 100
	eventually(t, "workers get jobs", func() bool { return q.progress.Load() >= target })
}

func TestAQueueLosesNoJobWhenTheLeaderIsKilled(t *testing.T) {
	c := startCluster(t)
	leader, follower, other := c.roles()
	var waiters []*nodetest.Conn
	for i := range 3 {
		waiters = append(waiters, follower.Dial())
		waiters[i].Send("BLPOP", "later", "0")
		eventually(t, "the client waits", func() bool {
			return strings.Contains(follower.do("INFO", "clients").Text, fmt.Sprintf("blocked_clients:%d\r", i+1))
		})
	}

	var q queueLoad
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(q.running.Wait)
	defer stop()
	for _, m := range c.nodes {
		q.start(ctx, t, m)
	}
	q.awaitProgress(t)
	c.kill(leader)
	c.awaitLive()
	q.awaitProgress(t)
	stop()
	q.running.Wait()

	require.Equal(t, ":3", other.do("RPUSH", "later", "0", "1", "2").String())
	for i, waiter := range waiters {
		nodetest.ExpectNext(t, waiter, fmt.Sprintf("[later %d]", i))
	}

	c.restart(leader)
	for _, m := range c.nodes {
		m.catchUp()
		places := map[string][]string{}
		for _, list := range []string{"jobs", "taken"} {
			for _, job := range m.do("LRANGE", list, "0", "-1").Items {
				places[job.Text] = append(places[job.Text], list)
				require.Len(t, places[job.Text], 1, "%s is there twice on %s", job.Text, m.name)
			}
		}
		for job := range q.pushed.Range {
			require.Contains(t, places, job, "node %s", m.name)
		}
		for job := range q.received.Range {
			require.Equal(t, []string{"taken"}, places[job.(string)], "%s on %s", job, m.name)
		}
	}
}
