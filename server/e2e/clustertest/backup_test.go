package clustertest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// manifests lists the backups in a folder as LINEAGE/manifests/TIME_MAKER-CHAIN.
func manifests(t *testing.T, vault string) []string {
	found, err := filepath.Glob(filepath.Join(vault, "backups/*/manifests/*_*-??????????"))
	require.NoError(t, err)
	return found
}

func (m *member) uploads() int { return strings.Count(m.Log(), "wrote a backup") }

func TestTheLeaderBacksUpAndAClusterIsRestoredFromThat(t *testing.T) {
	vault := t.TempDir()
	url := "file://" + vault
	c := startCluster(t, patient, "--backup-url", url, "--backup-every=1s")
	leader, follower, _ := c.roles()
	follower.insist("before", "FPUBLISH", "ann", "hello", "ID", "before")
	eventually(t, "the leader has made backups", func() bool { return c.awaitLive().uploads() >= 2 })
	for _, m := range c.nodes {
		if m.uploads() > 0 {
			require.Contains(t, m.Log(), `"leader":"`+m.name+`"`, "%s never led", m.name)
		}
		eventually(t, m.name+" knows of a backup", func() bool { return m.do("LASTSAVE").Int() > 0 })
	}

	c.kill(leader)
	next := c.awaitLive()
	next.insist("after", "FPUBLISH", "ann", "hello", "ID", "after")
	made := next.uploads()
	eventually(t, "the next leader has replaced them", func() bool { return next.uploads() >= made+3 })
	for _, m := range c.up() {
		c.kill(m)
	}
	kept := manifests(t, vault)
	for _, path := range kept {
		require.Equal(t, filepath.Dir(kept[0]), filepath.Dir(path), "one lineage")
	}
	require.Contains(t, []int{2, 3}, len(kept), "the kill may come before a prune")

	dir := t.TempDir()
	output, err := exec.Command(nodetest.Binary(t), "restore", url, "--dir", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	restored := &cluster{t: t, network: newNetwork(t), flags: []string{patient, "--backup-url", url, "--backup-every=0", "--backup-keep=1"}}
	first := restored.plan("a")
	restored.spawn(first, "--dir", dir, "--cluster", memberList(first))
	restored.awaitLive()
	require.Equal(t, "+OK", first.do("SAVE").String(), "before any write")
	restored.join("b")
	last := restored.join("c")
	require.Equal(t, "[after before]", last.do("FPOSTS", "ann", "IDS").Items[2].String())

	last.catchUp()
	require.Equal(t, "+OK", last.do("SAVE").String())
	require.Subset(t, manifests(t, vault), kept, "the lost cluster's backups stay")
	require.Len(t, manifests(t, vault), len(kept)+1)
}
