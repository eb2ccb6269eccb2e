package clustertest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"feedline/server/model"
)

const (
	historyLength = 1200
	pipelineDepth = 8
	// pace leaves the cores to the servers, and keeps the history short enough to check.
	pace = 5 * time.Millisecond
)

// fate is what a client knows about a write.
type fate int

const (
	acknowledged fate = iota
	refused           // it must not have been applied
	unknown
)

func fateOf(err error) fate {
	var network *net.OpError
	switch {
	case err == nil:
		return acknowledged
	case isRetryable(err.Error()), errors.As(err, &network) && network.Op == "dial":
		return refused
	}
	return unknown
}

// load is clients that write through every node while faults happen. None of
// its counts and posts is safe to repeat, so one applied twice shows.
type load struct {
	cluster  *cluster
	stop     atomic.Bool
	workers  sync.WaitGroup
	progress atomic.Int64 // rounds in which all writes were acknowledged
	started  time.Time

	model    *model.Model
	modelErr error

	lock          sync.Mutex
	counts        []porcupine.Operation // the acknowledged ones
	unknownCounts []int64               // when each was sent
	posts         map[string][]fate     // by author; a post's body is its index
}

// startLoad also sends a random history of every feed command through one node, to hold against the model.
func (c *cluster) startLoad(seed uint64, through *member) *load {
	l := &load{cluster: c, started: time.Now(), model: model.New(), posts: map[string][]fate{}}
	c.t.Cleanup(l.finish)
	for _, m := range c.nodes {
		client := m.Client(func(o *redis.Options) { o.DialerRetries = 1 })
		for range 2 {
			l.repeat(func() { l.count(client) })
		}
		l.repeat(func() { l.publish(client, "load-"+m.name) })
	}
	client := through.Client()
	l.workers.Go(func() { l.modelErr = l.replay(client, model.History(seed, historyLength)) })
	l.awaitProgress()
	return l
}

func (l *load) repeat(step func()) {
	l.workers.Go(func() {
		for ; !l.stop.Load(); time.Sleep(pace) {
			step()
		}
	})
}

func (l *load) finish() {
	l.stop.Store(true)
	l.workers.Wait()
}

func (l *load) awaitProgress() {
	l.cluster.t.Helper()
	goal := l.progress.Load() + 50
	eventually(l.cluster.t, "writes are acknowledged", func() bool { return l.progress.Load() >= goal })
}

func (l *load) count(client *redis.Client) fate {
	op := porcupine.Operation{Call: int64(time.Since(l.started))}
	value, err := client.Incr(context.Background(), "count").Result()
	op.Output, op.Return = value, int64(time.Since(l.started))
	outcome := fateOf(err)
	l.lock.Lock()
	defer l.lock.Unlock()
	switch outcome {
	case acknowledged:
		l.counts = append(l.counts, op)
	case unknown:
		l.unknownCounts = append(l.unknownCounts, op.Call)
	}
	return outcome
}

// countHistory gives the values that no client was told to the unknown counts,
// the lowest to the earliest, which fits if any choice does. Left to the checker,
// that choice takes time exponential in their number.
func (l *load) countHistory() []porcupine.Operation {
	history, told, highest := slices.Clone(l.counts), map[int64]bool{}, int64(0)
	for _, op := range history {
		told[op.Output.(int64)], highest = true, max(highest, op.Output.(int64))
	}
	calls := slices.Sorted(slices.Values(l.unknownCounts))
	for value := int64(1); value < highest && len(calls) > 0; value++ {
		if !told[value] {
			history = append(history, porcupine.Operation{Call: calls[0], Output: value, Return: math.MaxInt64})
			calls = calls[1:]
		}
	}
	return history
}

var counter = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, _, output any) (bool, any) {
		next := state.(int64) + 1
		return output == next, next
	},
}

func (l *load) publish(client *redis.Client, author string) {
	l.lock.Lock()
	first := len(l.posts[author])
	l.lock.Unlock()
	pipe := client.Pipeline()
	for i := range pipelineDepth {
		pipe.Do(context.Background(), "FPUBLISH", author, first+i)
	}
	commands, err := pipe.Exec(context.Background())
	if err == nil {
		l.progress.Add(1)
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, command := range commands {
		outcome := fateOf(command.Err())
		if outcome == acknowledged && command.(*redis.Cmd).Val() == nil {
			outcome = fateOf(err) // the pipeline failed before this reply
		}
		l.posts[author] = append(l.posts[author], outcome)
	}
}

// replay repeats a write until it has a reply, which the history allows. A
// repeat's reply may differ, so only a first one is checked.
func (l *load) replay(client *redis.Client, history []model.Command) error {
	ctx := l.cluster.t.Context()
	l.model.Sweeping = true
	for _, write := range history {
		if l.stop.Load() {
			break
		}
		got, doubt := model.Send(ctx, client, write), false
		for got.Kind == model.Lost || got.Kind == model.Refusal && (isRetryable(got.Text) || strings.HasPrefix(got.Text, "UNKNOWN ")) {
			if time.Sleep(pace); ctx.Err() != nil {
				return ctx.Err()
			}
			doubt = doubt || !isRetryable(got.Text)
			got = model.Send(ctx, client, write)
		}
		if doubt {
			l.model.Apply(write)
		} else if err := l.model.Check(write, got); err != nil {
			return err
		}
	}
	return nil
}

// check stops the load, and holds every node to what the clients were told.
func (l *load) check() {
	t := l.cluster.t
	l.cluster.awaitLive()
	l.awaitProgress()
	l.finish()
	require.NoError(t, l.modelErr)
	for _, m := range l.cluster.up() {
		m.requireModel(l.model)
		eventually(t, m.name+" takes a last count", func() bool { return l.count(m.client) == acknowledged })
		for author, fates := range l.posts {
			l.checkPosts(m, author, fates)
		}
	}
	require.True(t, porcupine.CheckOperations(counter, l.countHistory()), "the history of %d counts is not linearizable", len(l.counts))
	l.cluster.requireSameData()
}

func (l *load) checkPosts(m *member, author string, fates []fate) {
	t := l.cluster.t
	var stored []int
	for read := []string{"FPOSTS", author, "COUNT", "1000"}; read != nil; {
		page := m.do(read...)
		for _, entry := range page.Items[2].Items {
			stored = append(stored, int(entry.Items[3].Int()))
		}
		if read = append(read[:4], "BEFORE", page.Items[0].Text); page.Items[0].Null {
			read = nil
		}
	}
	slices.Reverse(stored)
	where := fmt.Sprintf("%s on node %s", author, m.name)
	require.IsIncreasing(t, stored, "%s: posts are doubled or out of order", where)
	for i, fate := range fates {
		if _, found := slices.BinarySearch(stored, i); fate != unknown {
			require.Equal(t, fate == acknowledged, found, "%s: is post %d stored?", where, i)
		}
	}
}
