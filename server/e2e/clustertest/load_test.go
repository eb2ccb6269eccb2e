package clustertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/model/msg"
	"feedline/server/nodetest/goredis"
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

// load is clients that write and read through every node while faults happen.
// None of its counts and posts is safe to repeat, so one applied twice shows.
type load struct {
	cluster  *cluster
	stop     atomic.Bool
	workers  sync.WaitGroup
	progress atomic.Int64 // rounds in which all writes were acknowledged
	started  time.Time
	authors  []string                  // one for each node; each has one follower, named by fan
	readers  map[*member]*redis.Client // share no connection with the writers

	model    *model.Model
	modelErr error

	lock    sync.Mutex
	writes  map[string][]write     // by countKey or author
	reads   map[string][]operation // likewise; a read of an author gives the newest post
	readErr error
}

const countKey = "count"

func fan(author string) string { return "fan-of-" + author }

// write is an increment with its reply, or a post with its body, which counts from 1.
type write struct {
	operation
	fate fate
}

// startLoad also sends a random history of every feed command through one node, to hold against the model.
func (c *cluster) startLoad(seed uint64, through *member) *load {
	l := &load{
		cluster: c, started: time.Now(), readers: map[*member]*redis.Client{}, model: model.New(),
		writes: map[string][]write{}, reads: map[string][]operation{},
	}
	c.t.Cleanup(l.finish)
	failFast := func(o *redis.Options) { o.DialerRetries = 1 }
	for _, m := range c.nodes {
		author := "load-" + m.name
		l.authors, l.readers[m] = append(l.authors, author), goredis.Client(m, failFast)
		eventually(c.t, author+" has a follower", func() bool { return m.do("FFOLLOW", fan(author), author).Kind == ':' })
	}
	for _, m := range c.nodes {
		m.catchUp()
	}
	for i, m := range c.nodes {
		client := goredis.Client(m, failFast)
		l.repeat(func() { l.count(m, client) })
		l.repeat(func() { l.count(m, client); l.read(m) })
		l.repeat(func() { l.publish(m, client, l.authors[i]); l.read(m) })
		l.repeat(func() { l.read(m) }) // goes on while the node's writes hang
	}
	client := goredis.Client(through)
	l.workers.Go(func() { l.modelErr = l.replay(client, generator.ExpiringHistory(seed, historyLength)) })
	l.awaitProgress()
	return l
}

func (l *load) now() time.Duration { return time.Since(l.started) }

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

func (l *load) record(key string, w write) {
	if w.fate != acknowledged {
		w.returned = never
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.writes[key] = append(l.writes[key], w)
}

func (l *load) count(m *member, client *redis.Client) fate {
	sent := l.now()
	value, err := client.Incr(context.Background(), countKey).Result()
	l.record(countKey, write{operation{m.name, value, sent, l.now()}, fateOf(err)})
	return fateOf(err)
}

func (l *load) publish(m *member, client *redis.Client, author string) {
	l.lock.Lock()
	first := int64(len(l.writes[author]) + 1)
	l.lock.Unlock()
	pipe, sent := client.Pipeline(), l.now()
	for i := range int64(pipelineDepth) {
		pipe.Do(context.Background(), "FPUBLISH", author, first+i)
	}
	commands, err := pipe.Exec(context.Background())
	returned := l.now()
	if err == nil {
		l.progress.Add(1)
	}
	for i, command := range commands {
		outcome := fateOf(command.Err())
		if outcome == acknowledged && command.(*redis.Cmd).Val() == nil {
			outcome = fateOf(err) // the pipeline failed before this reply
		}
		l.record(author, write{operation{m.name, first + int64(i), sent, returned}, outcome})
	}
}

// readOnce reads a node in the background.
func (l *load) readOnce(m *member) { l.workers.Go(func() { l.read(m) }) }

// read notes the count, and the top of each fan's timeline.
func (l *load) read(m *member) {
	keys, commands := append([]string{countKey}, l.authors...), []msg.Command{{"GET", countKey}}
	for _, author := range l.authors {
		commands = append(commands, msg.Command{"FTIMELINE", fan(author), "COUNT", "1"})
	}
	sent := l.now()
	replies := checker.SendAll(context.Background(), l.readers[m].Pipeline(), commands)
	returned := l.now()
	if replies[len(replies)-1].Kind == msg.Nil {
		return // the pipeline failed before this reply
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	for i, reply := range replies {
		switch {
		case reply.Kind == msg.Lost, reply.Kind == msg.Refusal && isRetryable(reply.Text):
			continue
		case reply.Kind == msg.Array:
			reply = reply.At(2, 0, 3)
		}
		value, err := strconv.ParseInt(cmp.Or(reply.Text, "0"), 10, 64)
		if err != nil {
			l.readErr = fmt.Errorf("%v on node %s gave %v", commands[i], m.name, replies[i])
		}
		l.reads[keys[i]] = append(l.reads[keys[i]], operation{m.name, value, sent, returned})
	}
}

// replay repeats a write until it has a reply, which the history allows. A
// repeat's reply may differ, so only a first one is checked.
func (l *load) replay(client *redis.Client, history []msg.Command) error {
	ctx := l.cluster.t.Context()
	l.model.Sweeping = true
	for _, write := range history {
		if l.stop.Load() {
			break
		}
		got, doubt := checker.Send(ctx, client, write), false
		for got.Kind == msg.Lost || got.Kind == msg.Refusal && (isRetryable(got.Text) || strings.HasPrefix(got.Text, "UNKNOWN ")) {
			if time.Sleep(pace); ctx.Err() != nil {
				return ctx.Err()
			}
			doubt = doubt || !isRetryable(got.Text)
			got = checker.Send(ctx, client, write)
		}
		if doubt {
			l.model.Apply(write)
		} else if err := l.model.Check(write, got); err != nil {
			return err
		}
	}
	return nil
}
