package clustertest

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func (m *member) archiveInfo(field string) int {
	t := m.proxy.network.t
	n, err := strconv.Atoi(m.client.InfoMap(t.Context(), "archive").Item("Archive", "archive_"+field))
	require.NoError(t, err)
	return n
}

// objectsUnder leaves out the unfinished files of a killed upload, which the store hides and removes after an hour.
func objectsUnder(dir string) (count int) {
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error { // files may go meanwhile
		if err == nil && !info.IsDir() && !strings.HasSuffix(path, ".tmp") {
			count++
		}
		return nil
	})
	return count
}

func TestAClusterKeepsOneArchiveThroughAFailoverAndAJoin(t *testing.T) {
	folder := t.TempDir()
	c := startCluster(t, patient, "--archive=file://"+folder, "--archive-after=1ms")
	leader, follower, _ := c.roles()
	var bodies []string
	publish := func(through *member) {
		for range 40 {
			id := fmt.Sprint("p", len(bodies))
			bodies = append(bodies, id+strings.Repeat(rand.Text(), 20))
			through.insist(id, "FPUBLISH", fmt.Sprint("u", len(bodies)%7), bodies[len(bodies)-1], "ID", id)
		}
	}
	publish(follower)
	c.kill(leader) // perhaps in mid-turn
	publish(follower)
	c.restart(leader)
	c.awaitLive()
	eventually(t, "every body has moved, and nothing is left to rewrite", func() bool {
		return follower.archiveInfo("posts") == len(bodies) && follower.archiveInfo("rewrite_backlog") == 0
	})
	eventually(t, "the bucket has one copy and no orphan", func() bool {
		objects := objectsUnder(filepath.Join(folder, "segments"))
		return objects == follower.archiveInfo("segments")+follower.archiveInfo("retired_objects")
	})
	require.Equal(t, 1, objectsUnder(filepath.Join(folder, "pins", "server")), "the members are one lineage")

	added := c.join("d")
	added.catchUp()
	require.Equal(t, len(bodies), added.archiveInfo("posts"))
	require.Zero(t, added.archiveInfo("fetches"))
	for _, m := range c.up() {
		m.catchUp()
		for i, body := range bodies {
			require.Equal(t, body, m.do("FGET", fmt.Sprint("p", i)).Items[0].Items[3].Text)
		}
		require.Contains(t, m.do("EVAL", "redis.call('INCR', 'runs') return redis.call('FGET', 'p0')", "0").Text, "ARCHIVE ")
	}
	require.Positive(t, added.archiveInfo("fetches"), "its bodies come from the archive")
}
