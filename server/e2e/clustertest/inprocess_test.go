package clustertest

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	raftnode "feedline/engine/cluster"
	"feedline/server/node"
	"feedline/server/nodetest"
)

// The other tests' nodes are child processes, which the race detector does not see into.
func TestNodesInThisProcessJoinEraseAndHandOver(t *testing.T) {
	c := newCluster(t)
	start := func(m *member, join bool) *nodetest.Node {
		dir := t.TempDir()
		return nodetest.Start(t, func(o *node.Options) {
			o.Dir, o.FS, o.Now = dir, nil, time.Now
			o.Cluster = &node.ClusterOptions{Config: raftnode.Config{
				Name: m.name, Members: map[string]string{m.name: m.proxy.address()}, Join: join,
				Bind: m.proxy.retarget(), MaxStaleness: nodetest.Patience, LogBytes: 1 << 20,
			}}
		})
	}
	succeeds := func(n *nodetest.Node, args ...string) {
		conn := n.Dial()
		eventually(t, args[0]+" succeeds", func() bool { return conn.Do(args...).Kind != '-' })
	}

	var writers sync.WaitGroup
	t.Cleanup(writers.Wait)
	var nodes []*nodetest.Node
	for i, m := range []*member{c.plan("a"), c.plan("b"), c.plan("c")} {
		n := start(m, i > 0)
		if nodes = append(nodes, n); i > 0 {
			succeeds(nodes[i-1], "CLUSTER", "ADD", m.name, m.proxy.address())
			succeeds(nodes[i-1], "CLUSTER", "PROMOTE", m.name)
		}
		for range 2 {
			client := n.Client()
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
	succeeds(nodes[1], "SET", "key", "kept")
	succeeds(nodes[2], "FERASE", "ann")
	nodes[0].Restart()
	succeeds(nodes[0], "SET", "other", "1")
	require.Equal(t, "kept", nodes[0].Dial().Do("GET", "key").String())
}
