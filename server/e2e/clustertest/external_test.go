//go:build clients

package clustertest

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestExternalIORedis(t *testing.T) { runThroughFailovers(t, "node", "testdata/io_redis.cjs") }
func TestExternalRedisPy(t *testing.T) { runThroughFailovers(t, "python3", "testdata/redis_py.py") }

// runThroughFailovers kills the leader, which is the only node that the client was told of, and later stops a follower.
func runThroughFailovers(t *testing.T, interpreter, script string) {
	c := startCluster(t)
	leader, _, _ := c.roles()
	ctx, cancel := context.WithTimeout(t.Context(), 2*nodetest.Patience)
	defer cancel()
	client := exec.CommandContext(ctx, interpreter, script, leader.Addr())
	client.Env = append(os.Environ(), "NODE_PATH=../../../docs/examples/node_modules")
	complaints := &nodetest.Log{}
	client.Stderr = complaints
	input, err := client.StdinPipe()
	require.NoError(t, err)
	output, err := client.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, client.Start())
	lines := bufio.NewScanner(output)
	round := func(id string) {
		fmt.Fprintln(input, id)
		if !lines.Scan() {
			t.Fatalf("the client ended at %q with %v:\n%s", id, client.Wait(), complaints)
		}
		require.Equal(t, id, lines.Text())
	}

	round("all-up")
	for _, m := range c.nodes {
		require.NotContains(t, m.do("INFO", "feeds").Text, "active_readers:0\r", "node %s has readers", m.name)
	}
	c.kill(leader)
	round("leader-killed")
	c.restart(leader)
	_, first, second := c.roles()
	if first == leader {
		first = second // the client may not know of the returned node yet
	}
	first.Stop()
	round("follower-stopped")
	require.NoError(t, input.Close())
	require.NoError(t, client.Wait(), complaints.String())
}
