package clustertest

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

func init() { logging.Disable() } // go-redis logs every dial of a killed node

// patient is for tests that are not about the staleness bound. Under the default
// one, a machine that stalls for 3 s makes nodes refuse commands.
var patient = "--max-staleness=" + nodetest.Patience.String()

// cluster is a set of processes whose peer traffic passes through a network that the test controls.
type cluster struct {
	t       *testing.T
	network *network
	nodes   []*member
	flags   []string // for every node
}

type member struct {
	*nodetest.Process
	name   string
	proxy  *proxy
	client *redis.Client
	down   bool // killed, cut off or removed
}

func newCluster(t *testing.T, flags ...string) *cluster {
	t.Parallel()
	return &cluster{t: t, network: newNetwork(t), flags: flags}
}

// startCluster forms a cluster of three.
func startCluster(t *testing.T, flags ...string) *cluster {
	c := newCluster(t, flags...)
	c.form()
	return c
}

func (c *cluster) form() {
	first := []*member{c.plan("a"), c.plan("b"), c.plan("c")}
	for _, m := range first {
		c.spawn(m, "--cluster", memberList(first...))
	}
	c.awaitLive()
}

// staleness is the bound that the nodes were given.
func (c *cluster) staleness() time.Duration {
	bound := "3s"
	for _, flag := range c.flags {
		if value, found := strings.CutPrefix(flag, "--max-staleness="); found {
			bound = value
		}
	}
	staleness, err := time.ParseDuration(bound)
	require.NoError(c.t, err)
	return staleness
}

// plan gives a node its peer address.
func (c *cluster) plan(name string) *member {
	return &member{name: name, proxy: c.network.listen(name)}
}

func memberList(members ...*member) string {
	var list []string
	for _, m := range members {
		list = append(list, m.name+"="+m.proxy.address())
	}
	return strings.Join(list, ",")
}

func (c *cluster) spawn(m *member, flags ...string) {
	m.Process = nodetest.Spawn(c.t, slices.Concat([]string{"--node", m.name, c.bind(m)}, c.flags, flags)...)
	m.client = goredis.Client(m)
	c.nodes = append(c.nodes, m)
}

func (c *cluster) bind(m *member) string { return "--cluster-bind=" + m.proxy.retarget() }

func (c *cluster) kill(m *member) {
	m.proxy.target.Store(nil)
	m.Kill()
	m.down = true
}

func (c *cluster) restart(m *member, flags ...string) {
	c.kill(m)
	m.Restart(append(flags, c.bind(m))...)
	m.down = false
}

// join starts a node and adds it as an operator would.
func (c *cluster) join(name string, flags ...string) *member {
	through := c.up()[0]
	m := c.plan(name)
	c.spawn(m, "--join", "--cluster", memberList(m))
	through.administer(append([]string{"add", memberList(m)}, flags...)...)
	c.awaitLive()
	return m
}

// command runs `feedline cluster` against a node.
func (m *member) command(args ...string) (string, error) {
	_, port, _ := strings.Cut(m.Addr(), ":")
	output, err := exec.Command(m.binary(), slices.Concat([]string{"cluster"}, args, []string{"--port", port})...).CombinedOutput()
	return string(output), err
}

// unavailable finds the codes that a node may reply with during any election.
var unavailable = regexp.MustCompile(`\b(LOADING|CLUSTERDOWN|UNKNOWN) `)

// administer runs a `feedline cluster` command that must succeed, and repeats it while the cluster is unavailable.
func (m *member) administer(args ...string) (output string) {
	t, repeated := m.proxy.network.t, false
	t.Helper()
	eventually(t, "cluster "+args[0]+" succeeds", func() bool {
		var err error
		if output, err = m.command(args...); unavailable.MatchString(output) {
			repeated = true
			return false
		}
		if removedEarlier := repeated && args[0] == "remove" && strings.Contains(output, "is not a member"); !removedEarlier {
			require.NoError(t, err, output)
		}
		return true
	})
	return output
}

func (m *member) binary() string { return nodetest.Binary(m.proxy.network.t) }

func (c *cluster) up() []*member {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(m *member) bool { return m.down })
}

// roster is CLUSTER MEMBERS by name, or nil if the node is not answering.
func (m *member) roster() map[string]map[any]any {
	list, err := m.client.Do(context.Background(), "CLUSTER", "MEMBERS").Slice()
	if err != nil {
		return nil
	}
	roster := map[string]map[any]any{}
	for _, item := range list {
		fields := item.(map[any]any)
		roster[fields["name"].(string)] = fields
	}
	return roster
}

// awaitLive waits until the nodes that are up all see exactly each other as live, and returns their leader.
func (c *cluster) awaitLive() (leader *member) {
	c.t.Helper()
	eventually(c.t, "the nodes agree on who is live", func() bool {
		leader = nil
		for _, viewer := range c.up() {
			roster := viewer.roster()
			for _, m := range c.nodes {
				fields := roster[m.name]
				if live := fields["state"] == "live" && fields["client"] == m.Addr(); live == m.down {
					return false
				}
				if fields["role"] == "leader" {
					leader = m
				}
			}
		}
		return leader != nil && !leader.down
	})
	return leader
}

// roles returns the leader and two followers.
func (c *cluster) roles() (leader, first, second *member) {
	leader = c.awaitLive()
	followers := slices.DeleteFunc(c.up(), func(m *member) bool { return m == leader })
	return leader, followers[0], followers[1]
}

// do sends a command, and repeats it for as long as the reply says that nothing was changed.
func (m *member) do(args ...string) (reply nodetest.Reply) {
	conn := m.Dial()
	defer conn.Close()
	eventually(m.proxy.network.t, m.name+" answers "+args[0], func() bool {
		reply = conn.Do(args...)
		return reply.Kind != '-' || !isRetryable(reply.Text)
	})
	return reply
}

func isRetryable(message string) bool {
	return strings.HasPrefix(message, "LOADING ") || strings.HasPrefix(message, "CLUSTERDOWN ")
}

// catchUp returns once the node reflects every acknowledged write, by writing through it.
func (m *member) catchUp() { m.insist(":0", "DEL", "nothing") }

// insist checks the reply to a write that is safe to repeat, and repeats it after UNKNOWN too.
func (m *member) insist(want string, args ...string) {
	t := m.proxy.network.t
	t.Helper()
	var reply string
	eventually(t, m.name+" confirms "+args[0], func() bool {
		reply = m.do(args...).String()
		return !unavailable.MatchString(reply)
	})
	require.Equal(t, want, reply)
}

// requireModel checks that the node, once it has caught up, holds what the model does.
func (m *member) requireModel(world *model.Model) {
	t := m.proxy.network.t
	t.Helper()
	m.catchUp()
	var err error
	eventually(t, m.name+" answers every read", func() bool {
		err = checker.Compare(t.Context(), m.client, world)
		return err == nil || !unavailable.MatchString(err.Error())
	})
	require.NoError(t, err, "node %s", m.name)
}

func (m *member) appliedIndex() int {
	index, err := strconv.Atoi(m.client.InfoMap(context.Background(), "cluster").Item("Cluster", "cluster_applied_index"))
	require.NoError(m.proxy.network.t, err)
	return index
}

// eventually polls on the test's own goroutine, so the condition may fail the test.
func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(20 * time.Millisecond) {
		require.Less(t, time.Since(start), nodetest.Patience, "gave up waiting until "+what)
	}
}
