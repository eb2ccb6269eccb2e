package clustertest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/oplog"
	"feedline/server/nodetest"
)

func TestAClusterUpgradesOneNodeAtATime(t *testing.T) {
	c := newCluster(t, patient)
	next := nodetest.NextRelease(t)
	c.form()
	run := func(m *member, program string) {
		m.Program = program
		c.restart(m)
		c.awaitLive()
	}
	first, second, last := c.nodes[0], c.nodes[1], c.nodes[2]
	tooEarly := fmt.Sprintf("needs cluster version %d, and the cluster is at %d", oplog.Known()+1, oplog.Known())
	tooOld := oplog.TooOldError{Cluster: oplog.Known() + 1, Known: oplog.Known()}.Error()

	run(first, next)
	run(first, nodetest.Binary(t)) // there is a way back until the last node is upgraded
	run(first, next)
	run(second, next)
	first.insist("p", "FPUBLISH", "ann", "hello", "ID", "p")
	last.catchUp()
	require.Contains(t, last.do("FPOSTS", "ann").String(), "hello")
	c.kill(last)
	c.awaitLive()
	require.Contains(t, first.do("FSCORE", "p", "2").Text, tooEarly, "a member that is down counts")

	run(last, next)
	for _, m := range c.nodes {
		eventually(t, m.name+" takes the new operation", func() bool { return m.do("FSCORE", "p", "2").Kind != '-' })
	}

	old := c.plan("d")
	c.spawn(old, "--join", "--cluster", memberList(old))
	eventually(t, "an old node is refused", func() bool {
		output, err := first.command("add", memberList(old))
		require.Error(t, err)
		return strings.Contains(output, tooOld)
	})
	last.Stop()
	require.Contains(t, refusal(t, last.Dir, "--node", last.name, "--cluster", memberList(last), c.bind(last)), tooOld)
}

func TestAnOldMemberThatMissedTheUpgradeSaysWhyItDoesNotServe(t *testing.T) {
	c := newCluster(t, patient)
	next := nodetest.NextRelease(t)
	c.form()
	missed := c.nodes[0]
	for _, m := range c.nodes {
		if m == c.nodes[2] {
			c.kill(missed)
		}
		m.Program = next
		c.restart(m)
		c.awaitLive()
	}
	c.nodes[1].insist("p", "FPUBLISH", "ann", "hello", "ID", "p")
	eventually(t, "the version is raised", func() bool { return c.nodes[1].do("FSCORE", "p", "2").Kind != '-' })

	missed.Program = nodetest.Binary(t)
	c.restart(missed)
	conn, tooOld := missed.Dial(), oplog.TooOldError{Cluster: oplog.Known() + 1, Known: oplog.Known()}
	eventually(t, "it says why", func() bool { return conn.Do("GET", "key").Text == "CLUSTERDOWN "+tooOld.Error() })

	missed.Program = next
	c.restart(missed)
	missed.catchUp()
}
