package persist

import (
	"fmt"
	"os"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/rs/zerolog"

	"feedline/engine/refusal"
)

// retryPause slows Pebble's retries of failed background work, which have no pause of their own.
const retryPause = 20 * time.Millisecond

// faults hears of Pebble's failures. It is Pebble's logger.
type faults struct {
	dir     string
	logger  zerolog.Logger
	sampled zerolog.Logger // for failures that repeat

	unflushed gate // shut while flushes fail
}

func newFaults(options Options) *faults {
	return &faults{
		dir: options.Dir, logger: options.Logger,
		sampled: options.Logger.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second}),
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
		f.unflushed.refusal.Store(nil)
		return
	}
	err := refusal.Errorf("ERR the disk cannot be written to (%v); writes are refused until it can", info.Err)
	f.unflushed.refusal.Store(&err)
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
