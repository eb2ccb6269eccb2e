package persist

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"feedline/engine/refusal"
)

const (
	// reserveBytes is the free space below which writes are refused. It lets the
	// writes in flight, a flush and a compaction finish. A small disk keeps a quarter.
	reserveBytes = 256 << 20
	// spaceInterval is how soon another program's use of the disk is noticed.
	spaceInterval = 100 * time.Millisecond
	// spaceStrideBytes is how much may be committed between two looks at the disk.
	spaceStrideBytes = 4 << 20
	// retryPause slows Pebble's retries of failed background work, which have no pause of their own.
	retryPause = 20 * time.Millisecond
)

// faults watches the disk and hears of Pebble's failures. It is Pebble's logger.
type faults struct {
	fs      vfs.FS
	dir     string
	logger  zerolog.Logger
	sampled zerolog.Logger // for failures that repeat

	checking  sync.Mutex
	committed atomic.Int64 // bytes since the last look at the disk
	full      atomic.Pointer[error]
	unflushed atomic.Pointer[error]
}

func newFaults(options Options) *faults {
	return &faults{
		fs: options.FS, dir: options.Dir, logger: options.Logger,
		sampled: options.Logger.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second}),
	}
}

func (f *faults) writable() error {
	if err := f.full.Load(); err != nil {
		return *err
	}
	if err := f.unflushed.Load(); err != nil {
		return *err
	}
	return nil
}

func (f *faults) watchSpace(ctx context.Context) {
	ticker := time.NewTicker(spaceInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			f.checkSpace()
		}
	}
}

func (f *faults) noteCommit(bytes int) {
	if f.committed.Add(int64(bytes)) >= spaceStrideBytes {
		f.checkSpace()
	}
}

func (f *faults) checkSpace() {
	f.checking.Lock()
	defer f.checking.Unlock()
	f.committed.Store(0)
	usage, err := f.fs.GetDiskUsage(f.dir)
	if err != nil {
		return // not every file system can say
	}
	need := min(reserveBytes, usage.TotalBytes/4)
	if f.full.Load() != nil {
		need += need / 8 // so that a disk at the limit does not flap
	}
	if usage.AvailBytes >= need {
		if f.full.Swap(nil) != nil {
			f.logger.Info().Msg("the disk has room again; writes are accepted")
		}
		return
	}
	full := refusal.Errorf("ERR the disk is nearly full: %s is free and %s is needed; writes are refused until there is space",
		humanize.IBytes(usage.AvailBytes), humanize.IBytes(need))
	if f.full.Swap(&full) == nil {
		f.logger.Error().Str("dir", f.dir).Uint64("free_bytes", usage.AvailBytes).Msg("the disk is nearly full; writes are refused")
	}
}

func (f *faults) listener() *pebble.EventListener {
	return &pebble.EventListener{
		BackgroundError: func(err error) {
			f.sampled.Error().Err(nameCorruption(err)).Msg("background storage work failed and will be tried again")
			time.Sleep(retryPause)
		},
		DataCorruption: func(info pebble.DataCorruptionInfo) {
			f.sampled.Error().Str("file", info.Path).Err(info.Details).Msg("a data file is corrupt; restore a backup")
		},
		FlushEnd: f.noteFlush,
	}
}

// noteFlush refuses writes while flushes fail. They would otherwise hang once the memtables are full.
func (f *faults) noteFlush(info pebble.FlushInfo) {
	// Pebble gives a flush with nothing to write an error that it does not export.
	if info.Err == nil || info.Err.Error() == "pebble: empty table" {
		f.unflushed.Store(nil)
		return
	}
	err := refusal.Errorf("ERR the disk cannot be written to (%v); writes are refused until it can", info.Err)
	f.unflushed.Store(&err)
}

func (f *faults) Infof(format string, args ...any)  { f.logger.Debug().Msgf(format, args...) }
func (f *faults) Errorf(format string, args ...any) { f.sampled.Error().Msgf(format, args...) }

// Fatalf ends the process. If it returned, Pebble would report the failed write
// as a success, and a panic could be recovered by a caller that goes on serving.
func (f *faults) Fatalf(format string, args ...any) {
	f.logger.WithLevel(zerolog.FatalLevel).Str("dir", f.dir).Str(zerolog.ErrorFieldName, fmt.Sprintf(format, args...)).
		Msg("storage failed; stopping so that no write is acknowledged in doubt")
	os.Exit(1)
}

func (f *faults) exitOn(err error) error {
	if err != nil {
		f.Fatalf("%v", err)
	}
	return err
}

// exitOnPanic is deferred around commits, where a panic leaves Pebble's locks held and its state unknown.
func (f *faults) exitOnPanic() {
	if cause := recover(); cause != nil {
		f.Fatalf("%v", cause)
	}
}

func corrupt(path string) error {
	return fmt.Errorf("the file %s is corrupt; restore a backup", path)
}

// nameCorruption replaces Pebble's report of a corrupt table with one that names the file.
func nameCorruption(err error) error {
	if err == nil {
		return nil
	}
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return corrupt(info.Path)
	}
	return err
}
