package clustertest

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	raftnode "feedline/engine/cluster"
	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/node"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

// startInProcess runs a member that founds a cluster, or waits to be added to one.
func startInProcess(t *testing.T, m *member, join bool, now func() time.Time) *nodetest.Node {
	dir := t.TempDir()
	return nodetest.Start(t, func(o *node.Options) {
		o.Dir, o.FS, o.Now = dir, nil, now
		o.Cluster = &node.ClusterOptions{Config: raftnode.Config{
			Name: m.name, Members: map[string]string{m.name: m.proxy.address()}, Join: join,
			Bind: m.proxy.retarget(), MaxStaleness: nodetest.Patience, LogBytes: 1 << 20,
		}}
	})
}

func succeeds(t *testing.T, n *nodetest.Node, args ...string) {
	conn := n.Dial()
	eventually(t, args[0]+" succeeds", func() bool { return conn.Do(args...).Kind != '-' })
}

// growInProcess adds a voter to some nodes.
func growInProcess(t *testing.T, nodes []*nodetest.Node, m *member, now func() time.Time) []*nodetest.Node {
	n := startInProcess(t, m, len(nodes) > 0, now)
	if len(nodes) > 0 {
		succeeds(t, nodes[len(nodes)-1], "CLUSTER", "ADD", m.name, m.proxy.address())
		succeeds(t, nodes[len(nodes)-1], "CLUSTER", "PROMOTE", m.name)
	}
	return append(nodes, n)
}

// Only in this process can a test move the members' clocks.
func TestPostsExpireAlikeOnAMemberThatWasDownAndAcrossAHandover(t *testing.T) {
	var skipped atomic.Int64
	now := func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) }
	c, world := newCluster(t), model.New()
	var nodes []*nodetest.Node
	for _, name := range []string{"a", "b", "c"} {
		nodes = growInProcess(t, nodes, c.plan(name), now)
	}
	succeeds(t, nodes[1], "DEL", "nothing")
	history := generator.ExpiringHistory(9, 1000)
	for i, got := range checker.SendAll(t.Context(), goredis.Client(nodes[1]).Pipeline(), history) {
		require.NoError(t, world.Check(history[i], got))
	}
	require.NoError(t, checker.Compare(t.Context(), goredis.Client(nodes[1]), world))

	nodes[2].Stop()
	skipped.Store(int64(time.Until(model.AfterExpiries)))
	world.PassExpiries()
	require.True(t, world.Sweeping, "no post expired")
	nodes[0].Restart()
	succeeds(t, nodes[0], "DEL", "nothing")
	nodes[2].Restart()
	for _, n := range nodes {
		succeeds(t, n, "DEL", "nothing")
		require.NoError(t, checker.Compare(t.Context(), goredis.Client(n), world.Clone()))
	}
}

// The other tests' nodes are child processes, which the race detector does not see into.
func TestNodesInThisProcessJoinEraseAndHandOver(t *testing.T) {
	c := newCluster(t)
	var writers sync.WaitGroup
	t.Cleanup(writers.Wait)
	var nodes []*nodetest.Node
	for i, m := range []*member{c.plan("a"), c.plan("b"), c.plan("c")} {
		nodes = growInProcess(t, nodes, m, time.Now)
		for range 2 {
			client := goredis.Client(nodes[i])
			writers.Go(func() {
				for ctx := t.Context(); ctx.Err() == nil; time.Sleep(pace) {
					pipe := client.TxPipeline()
					pipe.Do(ctx, "FPUBLISH", "ann", "hello")
					pipe.Do(ctx, "FPOSTS", "ann")
					pipe.Publish(ctx, "news", "hello")
					_, _ = pipe.Exec(ctx) // failures are expected while nodes stop
				}
			})
		}
	}
	succeeds(t, nodes[1], "SET", "key", "kept")
	succeeds(t, nodes[2], "FERASE", "ann")
	nodes[0].Restart()
	succeeds(t, nodes[0], "SET", "other", "1")
	require.Equal(t, "kept", nodes[0].Dial().Do("GET", "key").String())
}
