package clustertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// copyFolder returns a copy of a stopped node's folder.
func copyFolder(t *testing.T, dir string) string {
	copied := filepath.Join(t.TempDir(), "data")
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// awaitRefusal waits until the node gives this reason. It must serve nothing meanwhile.
func (m *member) awaitRefusal(reason string) {
	t, conn := m.proxy.network.t, m.Dial()
	t.Helper()
	eventually(t, m.name+" says "+reason, func() bool {
		reply := conn.Do("GET", "key").String()
		require.Regexp(t, unavailable, reply)
		return strings.Contains(reply, reason)
	})
}

// stopsSaying starts a killed node on a folder, and checks that it ends by itself.
func (c *cluster) stopsSaying(m *member, dir, reason string, first ...*member) {
	c.t.Helper()
	output := refusal(c.t, dir, "--node", m.name, "--cluster", memberList(first...), c.bind(m))
	require.Contains(c.t, output, reason)
	require.Contains(c.t, output, "add it again")
}

func TestAnEmptiedMemberCannotVoteUntilItIsAddedAgain(t *testing.T) {
	c := startCluster(t, patient)
	a, b, absent := c.nodes[0], c.nodes[1], c.nodes[2]
	c.kill(absent)
	a.insist("+OK", "SET", "key", "acknowledged")
	c.kill(a)
	c.kill(b)
	require.NoError(t, os.RemoveAll(b.Dir))

	c.restart(b)
	b.awaitRefusal("LOADING this node's folder is empty")
	c.restart(absent)
	b.awaitRefusal("add it again with 'feedline cluster add b=")
	require.Contains(t, absent.Dial().Do("SET", "key", "lost").String(), "-LOADING ")

	c.restart(a)
	b.down = true
	c.awaitLive()
	require.Equal(t, "acknowledged", absent.do("GET", "key").String())
	c.restart(b, "--join")
	b.awaitRefusal("waiting for 'feedline cluster add'")

	a.administer("add", memberList(b))
	c.awaitLive()
	c.kill(a)
	b.insist("+OK", "SET", "other", "with b's vote")
	require.Equal(t, "acknowledged", b.do("GET", "key").String())
}

func TestAnEmptiedMajorityDoesNotBeginAgain(t *testing.T) {
	c := startCluster(t, patient)
	for _, m := range c.nodes {
		c.kill(m)
	}
	for _, m := range c.nodes[:2] {
		require.NoError(t, os.RemoveAll(m.Dir))
		c.restart(m)
	}
	c.nodes[0].awaitRefusal("once all of --cluster answer: c:")
	c.restart(c.nodes[2])
	c.nodes[0].awaitRefusal("add it again")
	c.nodes[1].awaitRefusal("add it again")
}

// Its flags list nobody to ask.
func TestTheEmptiedFounderOfAGrownClusterIsRefused(t *testing.T) {
	c := newCluster(t, patient)
	a := c.plan("a")
	c.spawn(a, "--cluster", memberList(a))
	b := c.join("b")
	c.join("c")
	b.insist("+OK", "SET", "key", "kept")
	c.kill(a)
	require.NoError(t, os.RemoveAll(a.Dir))

	heal := c.network.isolate("a")
	c.restart(a) // it hears of no cluster, and begins its own
	c.kill(a)
	heal()
	c.stopsSaying(a, a.Dir, "takes this node for a member of its cluster", a)
}

func TestAnOlderCopyOfAFolderStops(t *testing.T) {
	c := startCluster(t, patient)
	a, b := c.nodes[0], c.nodes[1]
	b.Stop()
	older := copyFolder(t, b.Dir)
	c.restart(b)
	c.awaitLive()
	a.insist("+OK", "SET", "key", "newer")
	c.kill(b)
	c.stopsSaying(b, older, "an older copy", c.nodes...)

	c.restart(b)
	c.awaitLive()
	require.Equal(t, "newer", b.do("GET", "key").String())
	for _, m := range c.nodes {
		c.kill(m)
	}
	c.stopsSaying(b, older, "an older copy", c.nodes...) // with no witness left
}

// The two clusters have the same flags, and their logs the same terms.
func TestWhatComesFromAnotherClusterIsRefused(t *testing.T) {
	t.Run("as a follower", func(t *testing.T) { refuseForeignData(t, false) })
	t.Run("as the leader", func(t *testing.T) { refuseForeignData(t, true) })
}

func refuseForeignData(t *testing.T, foreignLeads bool) {
	c := startCluster(t, patient)
	a, b := c.nodes[0], c.nodes[1]
	for range 50 { // so that its data is not behind the log that it is given later
		b.insist("+OK", "SET", "key", "foreign")
	}
	b.Stop()
	foreign := copyFolder(t, b.Dir)
	for _, m := range c.nodes {
		c.kill(m)
		require.NoError(t, os.RemoveAll(m.Dir))
	}
	for _, m := range c.nodes {
		c.restart(m)
	}
	c.awaitLive()
	a.insist("+OK", "SET", "key", "own")

	ahead, behind := a, b
	if foreignLeads {
		ahead, behind = b, a
	}
	c.kill(behind)
	ahead.insist("+OK", "SET", "longer", "log") // so that only it can lead the two
	if foreignLeads {
		c.kill(b)
	}
	own := b.Dir
	b.Dir = foreign
	c.restart(b)
	b.awaitRefusal("another cluster's")
	c.kill(b)

	// With its own Raft log it passes for the member, but the history in its data differs.
	require.NoError(t, os.RemoveAll(filepath.Join(foreign, "raft")))
	require.NoError(t, os.Rename(filepath.Join(own, "raft"), filepath.Join(foreign, "raft")))
	arbiter := c.nodes[2]
	for _, m := range c.up() {
		c.kill(m)
	}
	c.restart(a)
	c.restart(b)
	stopped := func() bool { return strings.Contains(b.Log(), "this folder cannot be a member's") }
	if foreignLeads {
		eventually(t, "b stops", stopped)
	} else {
		eventually(t, "a knows of the dispute", func() bool { return strings.Contains(a.Dial().Do("GET", "key").String(), "no majority") })
	}
	c.restart(arbiter)
	eventually(t, "b stops", stopped)
	c.kill(b)
	c.stopsSaying(b, foreign, "the history of b differs", c.nodes...)
	c.awaitLive()
	require.Equal(t, "own", a.do("GET", "key").String())
}
