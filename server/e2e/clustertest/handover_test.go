package clustertest

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	raftnode "feedline/engine/cluster"
	"feedline/server/node"
	"feedline/server/nodetest"
)

// fillingDisk is the real one, with the free space that a test sets.
type fillingDisk struct {
	vfs.FS
	free atomic.Uint64
}

const roomy, nearlyFull = 50 << 30, 128 << 20

func (d *fillingDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: d.free.Load(), TotalBytes: 2 * roomy}, nil
}

func TestALeaderWithAFullDiskHandsOver(t *testing.T) {
	c := newCluster(t)
	first := []*member{c.plan("a"), c.plan("b"), c.plan("c")}
	addresses, disks := map[string]string{}, map[*member]*fillingDisk{}
	for _, m := range first {
		addresses[m.name], disks[m] = m.proxy.address(), &fillingDisk{FS: vfs.Default}
		disks[m].free.Store(roomy)
	}
	conns := map[*member]*nodetest.Conn{}
	for _, m := range first {
		dir := t.TempDir()
		conns[m] = nodetest.Start(t, func(o *node.Options) {
			o.Dir, o.FS, o.Now = dir, disks[m], time.Now
			o.Cluster = &node.ClusterOptions{Config: raftnode.Config{
				Name: m.name, Members: addresses, Bind: m.proxy.retarget(), MaxStaleness: nodetest.Patience, LogBytes: 1 << 20,
			}}
		}).Dial()
	}
	replies := func(m *member, want string, args ...string) {
		t.Helper()
		eventually(t, m.name+" replies "+want, func() bool { return strings.Contains(conns[m].Do(args...).String(), want) })
	}

	for _, spared := range first[:2] { // at least one of them does not lead at first
		for _, m := range first {
			disks[m].free.Store(nearlyFull)
		}
		disks[spared].free.Store(roomy)
		replies(spared, "cluster_leader:"+spared.name, "INFO", "cluster")
		replies(spared, "+OK", "SET", "key", "value")
	}

	disks[first[1]].free.Store(nearlyFull)
	for _, m := range first {
		replies(m, "the disk is nearly full", "PUBLISH", "news", "hello") // only the leader's roster refuses this one
	}
	require.Contains(t, conns[first[0]].Do("SET", "key", "other").Text, "the disk is nearly full")
	replies(first[0], ":1", "DEL", "key")
	replies(first[2], ":1", "FBLOCK", "ann", "bob")
}
