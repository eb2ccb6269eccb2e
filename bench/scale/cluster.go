package scale

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"feedline/bench/load"
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// clusterPoll is how often the scenario asks whether nodes are ready.
const clusterPoll = 20 * time.Millisecond

// ClusterScenario holds the flags of `bench cluster`.
type ClusterScenario struct {
	workload.Spec `set:"users=10000"`
	Sustain       time.Duration `default:"20s" help:"How long to publish at each pipeline depth."`
	Failovers     int           `default:"5" help:"How many times to kill the leader."`
}

// Trio is a cluster of three nodes, which share the machine with the load.
type Trio struct {
	*rig.Rig
	Nodes []*rig.Server // named by their index
}

func (s *ClusterScenario) Run(r *rig.Rig) error {
	w := s.Generate()
	r.Note("%v; every reader active; the three nodes and the load share all cores and one disk", w)
	t, err := StartTrio(r)
	if err != nil {
		return err
	}
	if err := r.Send(t.Nodes[0], rig.Follows(w), rig.Posts(w)); err != nil {
		return err
	}
	if err := t.spreadReaders(w.Users); err != nil {
		return err
	}
	if err := t.publish(w, 1, s.Sustain, report.Target{}); err != nil {
		return err
	}
	if err := t.publish(w, 16, s.Sustain, report.AtLeast(12_000)); err != nil {
		return err
	}
	return t.failovers(s.Failovers)
}

func StartTrio(r *rig.Rig, flags ...string) (*Trio, error) {
	var members []string
	for i := range 3 {
		port, err := rig.FreePort()
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Sprintf("%d=127.0.0.1:%s", i, port))
	}
	t := &Trio{Rig: r}
	for i := range members {
		node, err := r.NewFeedline(append([]string{"--node", strconv.Itoa(i), "--cluster", strings.Join(members, ",")}, flags...)...)
		if err != nil {
			return nil, err
		}
		node.UseEveryCore()
		if err := node.Start(); err != nil {
			return nil, err
		}
		t.Nodes = append(t.Nodes, node)
	}
	return t, t.awaitLive()
}

// awaitLive waits until every node serves, and has given each of the three its slots.
func (t *Trio) awaitLive() error {
	for _, node := range t.Nodes {
		err := node.Await("three live nodes", clusterPoll, func() (bool, error) {
			shards, err := node.Client.ClusterShards(t.Ctx).Result()
			return err == nil && len(shards) == len(t.Nodes), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// spreadReaders reads every user's page through a cluster client, and reports where the inboxes went.
func (t *Trio) spreadReaders(users int) error {
	if err := t.awaitLive(); err != nil {
		return err
	}
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{t.Nodes[0].Addr}, ReadTimeout: time.Minute})
	defer client.Close()
	bar, pipe := t.Bar("first pages", users), client.Pipeline()
	for user := range users {
		pipe.Do(t.Ctx, "FTIMELINE", user, "IDS")
		if pipe.Len() == 500 || user == users-1 {
			_ = bar.Add(pipe.Len())
			if _, err := pipe.Exec(t.Ctx); err != nil {
				return err
			}
		}
	}
	for i, node := range t.Nodes {
		inboxes, err := node.Info("active_readers")
		if err != nil {
			return err
		}
		t.Add(report.Row{
			Name: fmt.Sprintf("inboxes on node %d", i), Unit: "% of readers",
			Value: 100 * inboxes / float64(users), Target: report.Target{AtLeast: 30, AtMost: 37},
		})
	}
	return nil
}

// publish spreads the connections over all nodes, so that two thirds of the posts are forwarded.
func (t *Trio) publish(w *workload.Workload, pipeline int, length time.Duration, target report.Target) error {
	var streams []load.Stream
	for i, node := range t.Nodes {
		stream := t.Stream(node, w.Publishes(workload.Feedline{}), pipeline)
		stream.Connections = max((t.Connections+i)/len(t.Nodes), 1)
		streams = append(streams, stream)
	}
	before, beforeErr := t.cpu()
	results, runErr := load.Run(t.Ctx, length, nil, streams...)
	for _, node := range t.Nodes {
		runErr = errors.Join(runErr, node.AwaitIdle())
	}
	after, afterErr := t.cpu()
	if err := errors.Join(beforeErr, runErr, afterErr); err != nil {
		return err
	}
	total, longest := load.NewResult(), time.Duration(0)
	for _, result := range results {
		total.Add(result)
		longest = max(longest, result.Elapsed)
	}
	total.Elapsed = longest
	timing := rig.Summarize("three nodes; CPU of the average one", total)
	timing.PerCPUSecond = float64(total.Ops*len(t.Nodes)) / (after - before).Seconds()
	t.Add(report.Row{
		Name: fmt.Sprintf("publish, pipeline %d", pipeline), Unit: "posts/s",
		Value: timing.PerSecond, Target: target, Timings: []report.Timing{timing},
	})
	return nil
}

func (t *Trio) cpu() (total time.Duration, err error) {
	for _, node := range t.Nodes {
		used, cpuErr := node.CPU()
		total, err = total+used, errors.Join(err, cpuErr)
	}
	return total, err
}

func (t *Trio) failovers(count int) error {
	var pauses []float64
	for range count {
		pause, err := t.failover()
		if err != nil {
			return err
		}
		pauses = append(pauses, pause.Seconds())
	}
	if count > 0 {
		t.Note("Writes resumed after %.2f s", pauses)
		t.Add(report.Row{Name: "longest pause after the leader is killed", Unit: "s", Value: slices.Max(pauses), Target: report.AtMost(3)})
	}
	return nil
}

func (t *Trio) LeaderAndFollower() (leader, follower *rig.Server, err error) {
	index, err := t.Nodes[0].Info("cluster_leader")
	return t.Nodes[int(index)], t.Nodes[(int(index)+1)%len(t.Nodes)], err
}

// failover kills the leader, times one write through another node, and brings the cluster back to three.
func (t *Trio) failover() (time.Duration, error) {
	if err := t.awaitLive(); err != nil {
		return 0, err
	}
	leader, other, err := t.LeaderAndFollower()
	if err != nil {
		return 0, err
	}
	start := time.Now()
	leader.Kill()
	if err := other.Client.Do(t.Ctx, "FPUBLISH", "author", "after a failover").Err(); err != nil {
		return 0, err
	}
	return time.Since(start), leader.Start()
}
