package clustertest

import (
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOneNodeIsKilled(t *testing.T) {
	t.Parallel()
	for seed, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			c := startCluster(t)
			victim, follower, other := c.roles()
			if role == "follower" {
				victim = other
			}
			l := c.startLoad(uint64(seed+1), follower)
			c.kill(victim)
			l.awaitProgress()
			c.awaitLive()
			c.restart(victim)
			l.check()
		})
	}
}

func TestAllNodesAreKilledAndThenStopped(t *testing.T) {
	c := startCluster(t)
	l := c.startLoad(3, c.nodes[0])
	for _, m := range c.nodes {
		m.Signal(syscall.SIGSTOP) // so that all die at one moment of the log
	}
	for _, m := range c.nodes {
		c.kill(m)
	}
	c.restart(c.nodes[0])
	alone := c.nodes[0].Dial()
	require.Contains(t, alone.Do("GET", "count").String(), "-LOADING ")
	require.Contains(t, alone.Do("INCR", "count").String(), "-LOADING ")
	c.restart(c.nodes[1])
	c.restart(c.nodes[2])
	for _, m := range c.nodes {
		c.awaitLive()
		l.awaitProgress()
		m.Stop()
		c.restart(m)
	}
	l.check()
}

func TestTheLeaderIsCutOff(t *testing.T) {
	c := startCluster(t)
	leader, follower, _ := c.roles()
	l := c.startLoad(4, follower)
	heal := c.network.isolate(leader.name)
	leader.down = true

	conn := leader.Dial()
	require.Regexp(t, "^-(UNKNOWN|CLUSTERDOWN) ", conn.Do("SET", "lost", "1").String())
	// A write is given up after longer than the staleness bound, and refused only past it.
	for _, read := range [][]string{{"GET", "count"}, {"FTIMELINE", "ann"}, {"CLUSTER", "SLOTS"}, {"SET", "refused", "1"}} {
		require.Contains(t, conn.Do(read...).String(), "-CLUSTERDOWN ", read)
	}
	require.Contains(t, conn.Do("CLUSTER", "INFO").Text, "cluster_state:fail")
	c.awaitLive()
	l.awaitProgress()

	heal()
	leader.down = false
	l.check()
}

// A paused leader wakes believing that it leads, with forwarded entries waiting that were sent again meanwhile.
func TestAPausedLeaderServesNothingStale(t *testing.T) {
	c := startCluster(t, "--max-staleness=1s")
	leader, follower, _ := c.roles()
	l := c.startLoad(5, follower)
	conn := leader.Dial()
	leader.Signal(syscall.SIGSTOP)
	leader.down = true
	follower.insist("+OK", "SET", "key", "new")
	time.Sleep(time.Second) // the promise is about time: it holds once the bound has passed
	conn.Send("GET", "key")
	leader.Signal(syscall.SIGCONT)
	leader.down = false
	if reply := conn.Receive(); !isRetryable(reply.Text) {
		require.Equal(t, "new", reply.String())
	}
	l.check()
}

var logCut = regexp.MustCompile(`"first":(\d+).*"cut the log"`)

// logStart is the index at which the node last cut its log. It needs --log-level=debug.
func (m *member) logStart() (index int) {
	for _, match := range logCut.FindAllStringSubmatch(m.Log(), -1) {
		index, _ = strconv.Atoi(match[1]) // only digits match
	}
	return index
}

func TestNewAndLongAbsentNodesCatchUpFromASnapshot(t *testing.T) {
	c := startCluster(t, "--cluster-log-size=1kb", "--log-level=debug")
	leader, follower, absent := c.roles()
	l := c.startLoad(6, follower)
	require.Equal(t, "+OK", absent.do("SET", "deleted", "meanwhile").String())
	c.kill(absent)
	require.Equal(t, ":1", leader.do("DEL", "deleted").String())
	missed := leader.appliedIndex()
	for range 12 { // the log's size counts what has left its memory
		leader.insist("+OK", "SET", "filler", strings.Repeat("x", 1<<20))
	}
	for _, m := range c.up() {
		eventually(t, "the log is cut", func() bool { return m.logStart() > missed })
	}
	c.restart(absent)
	joined := c.join("d")
	for _, m := range []*member{absent, joined} {
		require.Contains(t, m.Log(), "restored the leader's snapshot")
		require.Equal(t, "nil", m.do("GET", "deleted").String())
	}
	c.restart(joined)
	l.check()
}

// Recovery from a lost majority picks the survivor by this number.
func TestASurvivorTellsWhatItHasAppliedWithoutALeader(t *testing.T) {
	c := startCluster(t)
	leader, survivor, other := c.roles()
	before := survivor.appliedIndex()
	survivor.catchUp()
	c.kill(leader)
	c.kill(other)
	survivor.Stop()
	c.restart(survivor)
	require.Greater(t, survivor.appliedIndex(), before)
}
