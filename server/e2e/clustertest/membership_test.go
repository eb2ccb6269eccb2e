package clustertest

import (
	"context"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

// refusal runs `feedline serve` where it must not start, and returns why.
func refusal(t *testing.T, dir string, flags ...string) string {
	binary := nodetest.Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), nodetest.Patience)
	defer cancel()
	output, err := exec.CommandContext(ctx, binary, append([]string{"serve", "--port=0", "--dir", dir}, flags...)...).CombinedOutput()
	require.Error(t, err)
	require.NoError(t, ctx.Err(), "it started")
	return string(output)
}

func TestASingleNodeBecomesTheFirstMember(t *testing.T) {
	c := newCluster(t)
	first, world := c.plan("a"), model.New()
	first.Process = nodetest.Spawn(t)
	first.client = goredis.Client(first)
	for _, write := range generator.History(7, 300) {
		world.Sweeping = true
		require.NoError(t, world.Check(write, checker.Send(t.Context(), first.client, write)))
	}
	first.Stop()

	alone := []string{"--node=a", "--cluster", memberList(first)}
	require.Contains(t, refusal(t, first.Dir, append(alone, "--join", c.bind(first))...), "holds data that the other nodes lack")
	require.Contains(t, refusal(t, first.Dir, "--node=a", "--cluster", memberList(first, c.plan("b")), c.bind(first)), "list only this node")
	c.nodes = append(c.nodes, first)
	c.restart(first, alone...)
	c.awaitLive()
	c.join("b")
	c.join("c")

	c.kill(first)
	require.Contains(t, refusal(t, first.Dir), "belongs to a cluster member")
	require.Contains(t, refusal(t, first.Dir, "--node=z", "--cluster=z="+first.proxy.address(), c.bind(first)), "belongs to the node a")
	c.awaitLive()
	c.join("d") // from a leader that itself began with a snapshot
	for _, m := range c.up() {
		m.requireModel(world)
	}
}

func TestMembersComeAndGoUnderLoad(t *testing.T) {
	c := startCluster(t)
	leader, follower, other := c.roles()
	l := c.startLoad(8, follower)
	c.join("r", "--replica")
	replica := regexp.MustCompile(`(?m)^r +replica +live +127\.0\.0\.1:\d+ +127\.0\.0\.1:\d+ +\d+ +4096$`)
	var status string
	eventually(t, "the replica has a quarter of the slots", func() bool { // an election moves them for a moment
		status = follower.administer("status")
		return replica.MatchString(status)
	})
	require.Regexp(t, `(?m)^[abc] +leader +live `, status)

	follower.administer("remove", leader.name)
	leader.down = true
	c.awaitLive()
	require.NotContains(t, follower.roster(), leader.name)
	removed := leader.Dial()
	eventually(t, "the removed node stops answering", func() bool { return isRetryable(removed.Do("GET", "count").Text) })
	c.kill(leader)

	c.join("d")
	c.kill(other)
	c.awaitLive()
	output, err := follower.command("remove", "d")
	require.Error(t, err)
	require.Contains(t, output, "1 of 2 voters would be live")
	l.check()
}

func TestOnlyTheIntendedNodeIsAdded(t *testing.T) {
	c := newCluster(t, patient)
	a, stranger, waiting := c.plan("a"), c.plan("x"), c.plan("w")
	c.spawn(a, "--cluster", memberList(a), "--advertise=feeds.example:7000")
	c.spawn(stranger, "--cluster", memberList(stranger))
	c.spawn(waiting, "--cluster", memberList(waiting), "--join")
	eventually(t, "the node has its slots", func() bool { return len(a.do("CLUSTER", "SLOTS").Items) == 1 })
	require.Regexp(t, `^\[\[:0 :16383 \[feeds.example :7000 [0-9a-f]{40} \[\]\]\]\]$`, a.do("CLUSTER", "SLOTS").String())

	for arguments, reason := range map[[2]string]string{
		{"add", memberList(stranger)}:               "different clusters",
		{"add", "y=" + waiting.proxy.address()}:     "the node there is named w",
		{"add", "y=" + a.proxy.address()}:           "is the address of a",
		{"add", "y=" + c.plan("y").proxy.address()}: "cannot add y",
		{"add", "y/z=" + waiting.proxy.address()}:   "must be 1 to 63 letters",
		{"add", "y"}:    "NAME=HOST:PORT",
		{"remove", "y"}: "is not a member",
		{"remove", "a"}: "no majority",
	} {
		output, err := a.command(arguments[:]...)
		require.Error(t, err, arguments)
		require.Contains(t, output, reason)
	}
	require.Len(t, a.roster(), 1)
	require.Contains(t, waiting.Dial().Do("GET", "key").String(), "-LOADING ")
}

func TestWrongFlagsAreRefusedByName(t *testing.T) {
	t.Parallel()
	const self = "--cluster=a=127.0.0.1:1"
	for reason, flags := range map[string][]string{
		"needs both --node and --cluster": {"--node=a"},
		"must list this node":             {"--node=b", self},
		"is not NAME=HOST:PORT":           {"--node=a", self + ",b"},
		"lists a twice":                   {"--node=a", self + ",a=127.0.0.1:2"},
		"have the same address":           {"--node=a", self + ",b=127.0.0.1:1"},
		"that others can connect to":      {"--node=a", "--cluster=a=127.0.0.1"},
		"--advertise":                     {"--node=a", self, "--advertise=0.0.0.0:6379"},
		"go together":                     {"--node=a", self, "--cluster-cert-file=a.pem"},
		"is for a single node":            {"--node=a", self, "--appendfsync=everysec"},
		"--max-staleness must be":         {"--node=a", self, "--max-staleness=1ms"},
	} {
		require.Contains(t, refusal(t, t.TempDir(), flags...), reason)
	}
}
