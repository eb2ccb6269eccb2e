package persist

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"feedline/engine/refusal"
)

const (
	// reserveBytes is the free space below which only removals are accepted. A small disk keeps a quarter.
	reserveBytes = 256 << 20
	// floorBytes is the free space below which nothing is. It has room for a new
	// log and the flush of two memtables. A small disk keeps a sixteenth.
	floorBytes = reserveBytes / 4
	// spaceInterval is how soon another program's use of the disk is noticed.
	spaceInterval = 100 * time.Millisecond
	// spaceStrideBytes is how much may be committed between two looks at the disk.
	spaceStrideBytes = 4 << 20
	// compactionPause spaces the attempts of a compaction that does not fit. Each fills the disk to the floor.
	compactionPause = time.Second
)

// space watches how much of the disk is free.
type space struct {
	fs     vfs.FS
	dir    string
	logger zerolog.Logger

	checking       sync.Mutex
	committed      atomic.Int64 // bytes since the last look at the disk
	reserve, floor gate

	compactionFailed atomic.Bool
}

// gate holds the refusal that some writes get for now, if any.
type gate struct{ refusal atomic.Pointer[error] }

func (g *gate) err() error {
	if err := g.refusal.Load(); err != nil {
		return *err
	}
	return nil
}

// update shuts the gate while less is free than needed, and reports whether that has changed.
func (g *gate) update(free, need uint64, format string) (crossed bool) {
	if g.err() != nil {
		need += need / 8 // so that a disk at the limit does not flap
	}
	if free >= need {
		return g.refusal.Swap(nil) != nil
	}
	err := refusal.Errorf(format, humanize.IBytes(free), humanize.IBytes(need))
	return g.refusal.Swap(&err) == nil
}

func (s *space) watch(ctx context.Context) {
	ticker := time.NewTicker(spaceInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.check()
		}
	}
}

func (s *space) noteCommit(bytes int) {
	if s.committed.Add(int64(bytes)) >= spaceStrideBytes {
		s.check()
	}
}

func (s *space) check() {
	s.checking.Lock()
	defer s.checking.Unlock()
	s.committed.Store(0)
	usage, err := s.fs.GetDiskUsage(s.dir)
	if err != nil {
		return // not every file system can say
	}
	free := usage.AvailBytes
	reserve, floor := thresholds(usage)
	crossedReserve := s.reserve.update(free, reserve,
		"ERR the disk is nearly full: %s is free and %s is needed; writes that add data are refused until there is space")
	crossedFloor := s.floor.update(free, floor,
		"ERR the disk is nearly full: %s is free and even a delete needs %s; all writes are refused until there is space")
	switch {
	case !crossedReserve && !crossedFloor:
	case s.floor.err() != nil:
		s.logger.Error().Str("dir", s.dir).Uint64("free_bytes", free).Msg("the disk is nearly full; all writes are refused")
	case s.reserve.err() != nil:
		s.logger.Error().Str("dir", s.dir).Uint64("free_bytes", free).Msg("the disk is nearly full; writes that add data are refused")
	default:
		s.logger.Info().Msg("the disk has room again; writes are accepted")
	}
}

func thresholds(usage vfs.DiskUsage) (reserve, floor uint64) {
	return min(reserveBytes, usage.TotalBytes/4), min(floorBytes, usage.TotalBytes/16)
}

// admitCompaction fails a compaction that has reached the floor. Pebble deletes
// its output and tries again, whereas a log that finds no space ends the process.
func (s *space) admitCompaction() error {
	if s.compactionFailed.Swap(false) {
		time.Sleep(compactionPause)
	}
	if usage, err := s.fs.GetDiskUsage(s.dir); err == nil {
		if _, floor := thresholds(usage); usage.AvailBytes < floor {
			s.compactionFailed.Store(true)
			return fmt.Errorf("a compaction may not use the last %s: %w", humanize.IBytes(floor), syscall.ENOSPC)
		}
	}
	return nil
}

// memtableLimit shrinks memtables in step with a small disk's floor. Their logs,
// and the level 0 that they are flushed to, would otherwise take all of its reserve.
func (s *space) memtableLimit() int64 {
	usage, err := s.fs.GetDiskUsage(s.dir)
	if err != nil {
		return maxMemtableBytes
	}
	_, floor := thresholds(usage)
	return int64(floor) / (floorBytes / maxMemtableBytes)
}
