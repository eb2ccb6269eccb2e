package hazards

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"feedline/bench/probe"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/scale"
)

const (
	// The --maxmemory of a hazard that is about time, and of one that is about memory.
	roomyMiB, tightMiB = 1024, 128
	// repeats is how often a cheap read is timed, for a median.
	repeats = 21
	// probePause keeps the bystanders from being a load of their own.
	probePause = 2 * time.Millisecond
	// TrialPatience ends a trial that waits for a reply or an event that never comes.
	TrialPatience = 5 * time.Minute
)

// Trial is one run of a hazard, at one size, on fresh servers.
type Trial struct {
	*rig.Rig
	Context   context.Context
	size      int
	memoryMiB int
	Nodes     []*rig.Server
	// Server takes the hazard's work, and Other serves the bystanders. In a cluster they are the leader and a follower.
	Server, Other *rig.Server
	clients       []io.Closer
	// untouched checks that a refused write changed nothing.
	untouched func() error
	// shutdown, if set, is timed last, when the bystanders have left.
	shutdown *Action

	Timings                            []timing
	refusal                            string
	WriteWaitMs, UpdateWaitMs, peakMiB float64
}

// Action is work to time. It fails on a wrong reply.
type Action struct {
	Name     string
	Run      func() error
	repeated bool
}

type timing struct {
	Name string
	Ms   float64
}

// firstAndRepeat times a read once as it finds the server, and then warm.
func firstAndRepeat(name string, run func() error) []Action {
	return []Action{{Name: name + ", first", Run: run}, {Name: name + ", repeated", Run: run, repeated: true}}
}

func runTrial(r *rig.Rig, h hazard, size int) (_ *Trial, err error) {
	ctx, cancel := context.WithTimeout(r.Ctx, TrialPatience)
	defer cancel()
	t := &Trial{Rig: r, Context: ctx, size: size, memoryMiB: cmp.Or(h.memoryMiB, roomyMiB)}
	defer func() { err = errors.Join(err, t.Close()) }()
	if err := t.start(h.clustered); err != nil {
		return nil, err
	}
	actions, err := h.prepare(t)
	if err != nil {
		return nil, err
	}
	if err = t.BesideOthers(actions); h.isStatedRefusal(err, size) {
		t.refusal, err = err.Error(), t.untouched()
	}
	for _, node := range t.Nodes {
		_, peak, peakErr := node.Resident()
		t.peakMiB, err = max(t.peakMiB, peak), errors.Join(err, peakErr)
	}
	if err == nil && t.shutdown != nil {
		err = t.time(*t.shutdown)
	}
	return t, err
}

func (t *Trial) start(clustered bool) (err error) {
	bound := fmt.Sprintf("--maxmemory=%dmb", t.memoryMiB)
	if !clustered {
		if t.Server, err = t.NewFeedline(bound); err != nil {
			return err
		}
		if err := t.Server.Start(); err != nil {
			return err
		}
		t.Nodes, t.Other = []*rig.Server{t.Server}, t.Server
		return nil
	}
	three, err := scale.StartTrio(t.Rig, bound)
	if err != nil {
		return err
	}
	t.Nodes = three.Nodes
	t.Server, t.Other, err = three.LeaderAndFollower()
	return err
}

func (t *Trial) Close() (err error) {
	for _, client := range t.clients {
		_ = client.Close() // the server may have gone first
	}
	for _, node := range t.Nodes {
		err = errors.Join(err, node.Discard())
	}
	return err
}

func (t *Trial) time(a Action) (err error) {
	var took []float64
	for len(took) == 0 || a.repeated && len(took) < repeats && err == nil {
		start := time.Now()
		err = a.Run()
		took = append(took, probe.MillisecondsSince(start))
	}
	t.Timings = append(t.Timings, timing{a.Name, probe.Median(took)})
	if err != nil {
		return fmt.Errorf("%s: %w", a.Name, err)
	}
	return nil
}

// BesideOthers times the actions while one bystander writes and another waits for live updates.
func (t *Trial) BesideOthers(actions []Action) error {
	client := t.Other.Client
	updates, err := t.Subscribe(t.Other, "timeline:bystander")
	if err := errors.Join(err, t.Other.Do("FFOLLOW", "bystander", "neighbour")); err != nil {
		return err
	}
	write := func() error {
		return t.insist(func() error { return client.Set(t.Context, "bystander", "busy", 0).Err() })
	}
	posts := 0
	update := func() error {
		posts++
		id := fmt.Sprint("news-", posts)
		if err := t.insist(func() error { return client.Do(t.Context, "FPUBLISH", "neighbour", "news", "ID", id).Err() }); err != nil {
			return err
		}
		for {
			if event, err := updates.ReceiveMessage(t.Context); err != nil || event.Payload == "post "+id {
				return err
			}
		}
	}
	if err := errors.Join(write(), update()); err != nil {
		return err
	}
	for _, node := range t.Nodes {
		if err := node.AwaitIdle(); err != nil {
			return err
		}
	}

	probing, stop := context.WithCancel(t.Context)
	var probes errgroup.Group
	probes.Go(func() error { return keepAsking(probing, write, &t.WriteWaitMs) })
	probes.Go(func() error { return keepAsking(probing, update, &t.UpdateWaitMs) })
	for i := 0; i < len(actions) && err == nil; i++ {
		err = t.time(actions[i])
	}
	stop()
	return cmp.Or(probes.Wait(), err)
}

// keepAsking repeats a request until ctx ends, and keeps its longest time. The last one begins after that.
func keepAsking(ctx context.Context, request func() error, longestMs *float64) error {
	for last := false; !last; time.Sleep(probePause) {
		last = ctx.Err() != nil
		start := time.Now()
		if err := request(); err != nil {
			return fmt.Errorf("a bystander: %w", err)
		}
		*longestMs = max(*longestMs, probe.MillisecondsSince(start))
	}
	return nil
}

// insist repeats a request that a busy cluster turns away, so that this counts as waiting.
func (t *Trial) insist(request func() error) error {
	for {
		err := request()
		if !redis.IsLoadingError(err) && !redis.IsClusterDownError(err) && !redis.IsTryAgainError(err) {
			return err
		}
		time.Sleep(probePause)
	}
}

// Subscribe returns once the server has confirmed every channel.
func (t *Trial) Subscribe(s *rig.Server, channels ...string) (*redis.PubSub, error) {
	subscriber := s.Client.Subscribe(t.Context, channels...)
	t.clients = append(t.clients, subscriber)
	for range channels {
		if _, err := subscriber.Receive(t.Context); err != nil {
			return nil, err
		}
	}
	return subscriber, nil
}

// fill sends the commands of count items.
func (t *Trial) fill(label string, count int, item func(b *resp.Buffer, i int)) error {
	return t.Send(t.Server, rig.Batch{Label: label, Count: count, Item: item})
}

// Expect checks a command's reply, as fmt prints it.
func (t *Trial) Expect(want any, args ...any) error {
	reply, err := t.Server.Client.Do(t.Context, args...).Result()
	return probe.CheckReply(reply, err, want)
}

// ExpectLast checks the last part of a reply, which for a page is its entries.
func (t *Trial) ExpectLast(want any, args ...any) error {
	return checkLast(t.Server.Client.Do(t.Context, args...), want)
}

func checkLast(command *redis.Cmd, want any) error {
	parts, err := command.Slice()
	if len(parts) == 0 {
		return cmp.Or(err, errors.New("the reply is empty"))
	}
	return probe.CheckReply(parts[len(parts)-1], err, want)
}

// newestIDs is a page over posts that were published with the ids 0 to posts-1.
func newestIDs(posts, count int) (ids []int) {
	for id := posts - 1; id >= max(posts-count, 0); id-- {
		ids = append(ids, id)
	}
	return ids
}
