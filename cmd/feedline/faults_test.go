package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"feedline/persist/crashfs"
	"feedline/server/node"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

func awaitReply(t *testing.T, conn *nodetest.Conn, command, part string) {
	t.Helper()
	require.Eventually(t, func() bool {
		return strings.Contains(conn.Do(strings.Fields(command)...).String(), part)
	}, nodetest.Patience, 5*time.Millisecond, command)
}

func TestNearlyFullDiskServesReadsAndRecovers(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	conn.Expect("FFOLLOW bob ann", ":1")
	conn.Expect("FPUBLISH ann hello ID first", "first")

	n.Disk.TestingSetDiskUsage(vfs.DiskUsage{AvailBytes: 10 << 20, TotalBytes: 1 << 40})
	awaitReply(t, conn, "INFO persistence", "writes_refused:1")
	for _, write := range []string{"FPUBLISH ann lost ID second", "SET key value", "SAVE"} {
		require.Contains(t, conn.Do(strings.Fields(write)...).String(), "-ERR the disk is nearly full: 10 MiB is free")
	}
	require.Equal(t, "[first]", conn.Do("FTIMELINE", "bob", "IDS").Items[2].String())

	n.Disk.TestingSetDiskUsage(vfs.DiskUsage{AvailBytes: 1 << 30, TotalBytes: 1 << 40})
	awaitReply(t, conn, "INFO persistence", "writes_refused:0")
	conn.Expect("FPUBLISH ann again ID second", "second")
	n.PowerLoss()
	require.Equal(t, "[second first]", n.Dial().Do("FTIMELINE", "bob", "IDS").Items[2].String())
}

func TestRemovalsWorkOnANearlyFullDisk(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	for _, write := range []string{
		"FFOLLOW bob ann cy", "FPUBLISH ann one ID 1", "FPUBLISH ann two ID 2", "FPUBLISH cy three ID 3", "FREPOST bob 1",
		"FREACT bob 1 like", "FNOTIFY ann bob like 1", "FLISTADD bob friends ann", "MSET a 1 b 2 c 3 d 4 e 5", "HSET h f v",
	} {
		require.NotEqual(t, byte('-'), conn.Do(strings.Fields(write)...).Kind, write)
	}
	n.Disk.TestingSetDiskUsage(vfs.DiskUsage{AvailBytes: 100 << 20, TotalBytes: 1 << 40})
	awaitReply(t, conn, "INFO persistence", "writes_refused:1")
	for _, removal := range []string{
		"FUNREPOST bob 1", "FUNREACT bob 1 like", "FUNNOTIFY ann bob like 1", "FLISTREM bob friends ann", "FUNFOLLOW bob cy",
		"FMUTE bob cy", "FUNMUTE bob cy", "FBLOCK bob eve", "FUNBLOCK bob eve", "FDEL 3", "DEL a", "HDEL h f", "EXPIRE b 1",
	} {
		conn.Expect(removal, ":1")
	}
	conn.Expect("GETDEL c", "3")
	n.Clock.Advance(time.Minute)
	awaitReply(t, conn, "INFO stats", "expired_keys:1")

	const refused = "-ERR the disk is nearly full"
	conn.SendRaw("SET x 1\r\nDEL d\r\nFLISTADD bob friends ann\r\n" +
		"MULTI\r\nDEL e\r\nSET x 1\r\nEXEC\r\n" + "MULTI\r\nDEL e\r\nFDEL 2\r\nEXEC\r\n")
	for _, want := range []string{refused, ":1", refused, "+OK", "+QUEUED", "+QUEUED", refused, "+OK", "+QUEUED", "+QUEUED", "[:1 :1]"} {
		require.Contains(t, conn.Receive().String(), want)
	}
	conn.Expect("FLUSHDB", "+OK")
	conn.Expect("FERASE ann", "+OK")
	awaitReply(t, conn, "INFO feeds", "sweep_backlog:0")

	n.Disk.TestingSetDiskUsage(vfs.DiskUsage{AvailBytes: 10 << 20, TotalBytes: 1 << 40})
	awaitReply(t, conn, "INFO persistence", "deletes_refused:1")
	require.Contains(t, conn.Do("FBLOCK", "bob", "eve").String(), refused)
	n.PowerLoss()
	n.Dial().Expect("FGET 1 2 3", "[nil nil nil]")
}

func TestCorruptFileIsNamedToClientsAndInTheLog(t *testing.T) {
	const posts = 2000
	body := func(i int) string { return fmt.Sprintf("%x", []byte(strings.Repeat(fmt.Sprint(i*7919, " "), 40))) }
	server := nodetest.Spawn(t, "--appendfsync=everysec")
	conn := server.Dial()
	for i := range posts {
		conn.Do("FPUBLISH", "ann", body(i), "ID", fmt.Sprint(i))
	}
	server.Stop()
	tables, err := filepath.Glob(filepath.Join(server.Dir, "*.sst"))
	require.NoError(t, err)
	var path string
	var data []byte
	for _, table := range tables {
		if content, _ := os.ReadFile(table); len(content) > len(data) {
			path, data = table, content
		}
	}
	data[len(data)/2] ^= 1
	require.NoError(t, os.WriteFile(path, data, 0o600))

	server.Restart()
	conn = server.Dial()
	refused := 0
	for i := range posts {
		if reply := conn.Do("FGET", fmt.Sprint(i)); reply.Kind == '-' {
			require.Contains(t, reply.Text, path+" is corrupt")
			refused++
		} else {
			require.Equal(t, body(i), reply.Items[0].Items[3].Text)
		}
	}
	require.True(t, 0 < refused && refused < posts/2, "%d reads were refused", refused)
	require.Eventually(t, func() bool { return strings.Contains(server.Log(), path) }, nodetest.Patience, time.Millisecond)
}

func TestBackupUnderLoadOpensAsADataFolder(t *testing.T) {
	server := nodetest.Spawn(t)
	conn := server.Dial()
	conn.Expect("LASTSAVE", ":0")

	var acknowledged atomic.Int64
	var writer sync.WaitGroup
	writing, stop := context.WithCancel(t.Context())
	client := goredis.Client(server)
	writer.Go(func() {
		for i := int64(1); client.Do(writing, "FPUBLISH", "ann", "hello", "ID", i).Err() == nil; i++ {
			acknowledged.Store(i)
		}
	})
	awaitReply(t, conn, "FGET 20", "hello")
	conn.Expect("SAVE", "+OK")
	conn.Expect("SAVE", "+OK")
	before := acknowledged.Load()
	conn.Expect("BGSAVE SCHEDULE", "+Background saving started")
	awaitReply(t, conn, "INFO persistence", "rdb_bgsave_in_progress:0")
	stop()
	writer.Wait()
	conn.Expect("FPUBLISH bob later ID later", "later")
	require.InDelta(t, time.Now().Unix(), conn.Do("LASTSAVE").Int(), nodetest.Patience.Seconds())

	backups, err := filepath.Glob(filepath.Join(server.Dir, "backups", "*"))
	require.NoError(t, err)
	require.Len(t, backups, 2)
	restored := nodetest.Spawn(t, "--dir", backups[1]).Dial()
	newest := restored.Do("FPOSTS", "ann", "IDS", "COUNT", "1").Items[2].Items[0].Int()
	require.GreaterOrEqual(t, newest, before)
	require.Contains(t, restored.Do("FSTATS", "ann").String(), fmt.Sprintf("posts :%d ", newest))
	restored.Expect("FGET later", "[nil]")
}

func TestFailedBackupLeavesTheEarlierOneAlone(t *testing.T) {
	var broken atomic.Bool
	n := nodetest.Start(t, func(o *node.Options) {
		o.BackupDir = "elsewhere"
		o.FS = crashfs.Inject(o.FS, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if broken.Load() && op.Kind == errorfs.OpCreate && strings.HasPrefix(op.Path, "elsewhere") && strings.HasSuffix(op.Path, ".log") {
				return syscall.ENOSPC
			}
			return nil
		}))
	})
	conn := n.Dial()
	conn.Expect("SAVE", "+OK")
	saved := fmt.Sprint(":", n.Clock.Now().Unix())
	n.Clock.Advance(time.Hour)
	broken.Store(true)
	require.Contains(t, conn.Do("SAVE").Text, "no space left")
	require.Contains(t, conn.Do("INFO", "persistence").Text, "rdb_last_bgsave_status:err")
	conn.Expect("FFOLLOW bob ann", ":1")

	n.PowerLoss()
	n.Dial().Expect("LASTSAVE", saved)
	names, err := n.Disk.List("elsewhere")
	require.NoError(t, err)
	require.Contains(t, names, "20260101T000000.000Z")
	require.NotContains(t, names, "20260101T010000.000Z")
}
