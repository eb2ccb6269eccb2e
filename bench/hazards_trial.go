package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"feedline/bench/resp"
	"feedline/bench/rig"
)

const (
	// The --maxmemory of a hazard that is about time, and of one that is about memory.
	roomyMiB, tightMiB = 1024, 128
	// repeats is how often a cheap read is timed, for a median.
	repeats = 21
	// probePause keeps the bystanders from being a load of their own.
	probePause = 2 * time.Millisecond
	// trialPatience ends a trial that waits for a reply or an event that never comes.
	trialPatience = 5 * time.Minute
)

// trial is one run of a hazard, at one size, on fresh servers.
type trial struct {
	*rig.Rig
	ctx       context.Context
	size      int
	memoryMiB int
	nodes     []*rig.Server
	// s takes the hazard's work, and other serves the bystanders. In a cluster they are the leader and a follower.
	s, other *rig.Server
	clients  []io.Closer
	// untouched checks that a refused write changed nothing.
	untouched func() error
	// shutdown, if set, is timed last, when the bystanders have left.
	shutdown *action

	timings                            []timing
	refusal                            string
	writeWaitMs, updateWaitMs, peakMiB float64
}

// action is work to time. It fails on a wrong reply.
type action struct {
	name     string
	run      func() error
	repeated bool
}

type timing struct {
	name string
	ms   float64
}

// firstAndRepeat times a read once as it finds the server, and then warm.
func firstAndRepeat(name string, run func() error) []action {
	return []action{{name: name + ", first", run: run}, {name: name + ", repeated", run: run, repeated: true}}
}

func runTrial(r *rig.Rig, h hazard, size int) (_ *trial, err error) {
	ctx, cancel := context.WithTimeout(r.Ctx, trialPatience)
	defer cancel()
	t := &trial{Rig: r, ctx: ctx, size: size, memoryMiB: cmp.Or(h.memoryMiB, roomyMiB)}
	defer func() { err = errors.Join(err, t.close()) }()
	if err := t.start(h.clustered); err != nil {
		return nil, err
	}
	actions, err := h.prepare(t)
	if err != nil {
		return nil, err
	}
	if err = t.besideOthers(actions); h.isStatedRefusal(err, size) {
		t.refusal, err = err.Error(), t.untouched()
	}
	for _, node := range t.nodes {
		_, peak, peakErr := node.Resident()
		t.peakMiB, err = max(t.peakMiB, peak), errors.Join(err, peakErr)
	}
	if err == nil && t.shutdown != nil {
		err = t.time(*t.shutdown)
	}
	return t, err
}

func (t *trial) start(clustered bool) (err error) {
	bound := fmt.Sprintf("--maxmemory=%dmb", t.memoryMiB)
	if !clustered {
		if t.s, err = t.NewFeedline(bound); err != nil {
			return err
		}
		if err := t.s.Start(); err != nil {
			return err
		}
		t.nodes, t.other = []*rig.Server{t.s}, t.s
		return nil
	}
	three, err := startTrio(t.Rig, bound)
	if err != nil {
		return err
	}
	t.nodes = three.nodes
	t.s, t.other, err = three.leaderAndFollower()
	return err
}

func (t *trial) close() (err error) {
	for _, client := range t.clients {
		_ = client.Close() // the server may have gone first
	}
	for _, node := range t.nodes {
		err = errors.Join(err, node.Discard())
	}
	return err
}

func (t *trial) time(a action) (err error) {
	var took []float64
	for len(took) == 0 || a.repeated && len(took) < repeats && err == nil {
		start := time.Now()
		err = a.run()
		took = append(took, millisecondsSince(start))
	}
	t.timings = append(t.timings, timing{a.name, median(took)})
	if err != nil {
		return fmt.Errorf("%s: %w", a.name, err)
	}
	return nil
}

// besideOthers times the actions while one bystander writes and another waits for live updates.
func (t *trial) besideOthers(actions []action) error {
	client := t.other.Client
	updates, err := t.subscribe(t.other, "timeline:bystander")
	if err := errors.Join(err, t.other.Do("FFOLLOW", "bystander", "neighbour")); err != nil {
		return err
	}
	write := func() error { return t.insist(func() error { return client.Set(t.ctx, "bystander", "busy", 0).Err() }) }
	posts := 0
	update := func() error {
		posts++
		id := fmt.Sprint("news-", posts)
		if err := t.insist(func() error { return client.Do(t.ctx, "FPUBLISH", "neighbour", "news", "ID", id).Err() }); err != nil {
			return err
		}
		for {
			if event, err := updates.ReceiveMessage(t.ctx); err != nil || event.Payload == "post "+id {
				return err
			}
		}
	}
	if err := errors.Join(write(), update()); err != nil {
		return err
	}
	for _, node := range t.nodes {
		if err := node.AwaitIdle(); err != nil {
			return err
		}
	}

	probing, stop := context.WithCancel(t.ctx)
	var probes errgroup.Group
	probes.Go(func() error { return probe(probing, write, &t.writeWaitMs) })
	probes.Go(func() error { return probe(probing, update, &t.updateWaitMs) })
	for i := 0; i < len(actions) && err == nil; i++ {
		err = t.time(actions[i])
	}
	stop()
	return cmp.Or(probes.Wait(), err)
}

// probe repeats a request until ctx ends, and keeps its longest time. The last one begins after that.
func probe(ctx context.Context, request func() error, longestMs *float64) error {
	for last := false; !last; time.Sleep(probePause) {
		last = ctx.Err() != nil
		start := time.Now()
		if err := request(); err != nil {
			return fmt.Errorf("a bystander: %w", err)
		}
		*longestMs = max(*longestMs, millisecondsSince(start))
	}
	return nil
}

// insist repeats a request that a busy cluster turns away, so that this counts as waiting.
func (t *trial) insist(request func() error) error {
	for {
		err := request()
		if !redis.IsLoadingError(err) && !redis.IsClusterDownError(err) && !redis.IsTryAgainError(err) {
			return err
		}
		time.Sleep(probePause)
	}
}

// subscribe returns once the server has confirmed every channel.
func (t *trial) subscribe(s *rig.Server, channels ...string) (*redis.PubSub, error) {
	subscriber := s.Client.Subscribe(t.ctx, channels...)
	t.clients = append(t.clients, subscriber)
	for range channels {
		if _, err := subscriber.Receive(t.ctx); err != nil {
			return nil, err
		}
	}
	return subscriber, nil
}

// fill sends the commands of count items.
func (t *trial) fill(label string, count int, item func(b *resp.Buffer, i int)) error {
	return t.Send(t.s, rig.Batch{Label: label, Count: count, Item: item})
}

// expect checks a command's reply, as fmt prints it.
func (t *trial) expect(want any, args ...any) error {
	reply, err := t.s.Client.Do(t.ctx, args...).Result()
	return checkReply(reply, err, want)
}

// expectLast checks the last part of a reply, which for a page is its entries.
func (t *trial) expectLast(want any, args ...any) error {
	return checkLast(t.s.Client.Do(t.ctx, args...), want)
}

func checkLast(command *redis.Cmd, want any) error {
	parts, err := command.Slice()
	if len(parts) == 0 {
		return cmp.Or(err, errors.New("the reply is empty"))
	}
	return checkReply(parts[len(parts)-1], err, want)
}

func checkReply(reply any, err error, want any) error {
	if got, want := fmt.Sprint(reply), fmt.Sprint(want); err == nil && got != want {
		return fmt.Errorf("the reply is %.200s, and should be %.200s", got, want)
	}
	return err
}

// newestIDs is a page over posts that were published with the ids 0 to posts-1.
func newestIDs(posts, count int) (ids []int) {
	for id := posts - 1; id >= max(posts-count, 0); id-- {
		ids = append(ids, id)
	}
	return ids
}
