package persist

import (
	"bytes"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
)

// crowdedDisk is a large file system with as much free space as a test says.
type crowdedDisk struct {
	vfs.FS
	free atomic.Uint64
}

func (d *crowdedDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: d.free.Load(), TotalBytes: 1 << 40}, nil
}

func openCrowded(t *testing.T, files vfs.FS, dir string) (_ *Store, setFree func(bytes uint64)) {
	disk := &crowdedDisk{FS: files}
	disk.free.Store(reserveBytes)
	s := open(t, disk, dir)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s, func(bytes uint64) {
		disk.free.Store(bytes)
		s.space.check()
	}
}

func TestAFillingDiskRefusesRemovalsLast(t *testing.T) {
	s, setFree := openCrowded(t, vfs.NewMem(), "data")
	fill(t, s, 0, 100)
	for _, step := range []struct {
		free                uint64
		writable, deletable bool
	}{
		{reserveBytes, true, true}, {reserveBytes - 1, false, true}, {floorBytes, false, true}, {floorBytes - 1, false, false},
		{floorBytes, false, false}, {reserveBytes, false, true}, {2 * reserveBytes, true, true},
	} {
		setFree(step.free)
		require.Equal(t, step.writable, s.Writable() == nil, step)
		require.Equal(t, step.deletable, s.Deletable() == nil, step)
		requireHolds(t, s, 0, 100)
	}
}

func TestAStoreOpensOnAFullDisk(t *testing.T) {
	disk := &crowdedDisk{FS: vfs.NewMem()}
	s := open(t, disk, "data")
	fill(t, s, 0, 100)
	require.NoError(t, s.Close())
	s = open(t, disk, "data")
	require.ErrorContains(t, s.Writable(), "ERR the disk is nearly full")
	requireHolds(t, s, 0, 100)
	require.NoError(t, s.Close())
}

func TestASmallDiskGetsSmallMemtables(t *testing.T) {
	for total, want := range map[uint64]int64{256 << 20: 4 << 20, 1 << 30: maxMemtableBytes, 1 << 40: maxMemtableBytes} {
		files := vfs.NewMem()
		files.TestingSetDiskUsage(vfs.DiskUsage{AvailBytes: total, TotalBytes: total})
		require.Equal(t, want, (&space{fs: files}).memtableLimit())
	}
}

func TestCompactionsStopAtTheFloor(t *testing.T) {
	s, setFree := openCrowded(t, vfs.NewMem(), "data")
	for range 2 {
		fill(t, s, 0, 100)
		require.NoError(t, s.db.Flush())
	}
	setFree(floorBytes - 1)
	require.ErrorIs(t, s.db.Compact(t.Context(), key(0), key(100), false), syscall.ENOSPC)
	setFree(floorBytes)
	require.NoError(t, s.db.Compact(t.Context(), key(0), key(100), false))
	requireHolds(t, s, 0, 100)
}

func TestAPurgeOnANearlyFullDiskGoesTableByTable(t *testing.T) {
	files := vfs.NewMem()
	s, setFree := openCrowded(t, files, "data")
	for from := 0; from < 300; from += 100 {
		fill(t, s, from, from+100)
		require.NoError(t, s.db.Compact(t.Context(), key(from), key(from+100), false))
	}
	setFree(floorBytes)
	erased := []int{50, 150, 250}
	for _, i := range erased {
		require.NoError(t, write(s, func(b kv.Batch) { b.Delete(key(i)) }))
	}
	spans := []kv.Span{{Lower: key(0), Upper: key(300)}}
	rounds, err := s.planRounds(spans)
	require.NoError(t, err)
	require.Len(t, rounds, 3)

	require.NoError(t, s.Purge(spans))
	names, err := files.List("data")
	require.NoError(t, err)
	for _, name := range names {
		for _, i := range erased {
			require.False(t, bytes.Contains(readFile(files, "data/"+name), value(i)), "%s holds value %d", name, i)
		}
	}
	requireHolds(t, s, 51, 150)
}

func TestDeletesFreeSpaceOnANearlyFullDiskUnlessABackupHoldsIt(t *testing.T) {
	s, setFree := openCrowded(t, Disk, t.TempDir())
	tableBytes := func() uint64 {
		size, err := s.DiskBytes(kv.Span{Lower: key(0), Upper: key(1000)})
		require.NoError(t, err)
		return size
	}
	fill(t, s, 0, 1000)
	require.NoError(t, s.db.Flush())
	before := tableBytes()
	backup := filepath.Join(t.TempDir(), "backup")
	require.NoError(t, s.Checkpoint(backup))

	setFree(2 * floorBytes)
	require.NoError(t, write(s, func(b kv.Batch) {
		for i := range 90 { // too few for Pebble to compact of its own accord
			b.Delete(key(i))
		}
	}))
	require.NoError(t, s.reclaim())
	require.GreaterOrEqual(t, tableBytes(), before)

	require.NoError(t, Disk.RemoveAll(backup))
	eventually(t, func() bool { return s.reclaim() == nil && tableBytes() < before*95/100 })
	requireHolds(t, s, 90, 1000)
}
