// Package persist keeps the engine's data in Pebble.
//
// Faults are handled by how much they leave in doubt. A disk that is filling up
// refuses writes, removals last, and keeps serving reads. A corrupt table fails
// the reads that touch it, by name. A failed write or sync of the log ends the
// process: memory then shows changes that the disk may lack, and only recovery
// can tell which.
package persist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"feedline/engine/kv"
	"feedline/persist/folders"
)

const (
	// These are pinned, because upgrades are one-way. Format 2 uses nothing of the later one. But the first
	// release opens a folder of that only for reading, and so refuses it before it can compact deltas wrongly.
	firstPebbleFormat, pebbleFormat = pebble.FormatTableFormatV6, pebble.FormatValueSeparation
	// maxMemtableBytes bounds recovery, which replays two memtables at most.
	maxMemtableBytes = 16 << 20
	// maxManifestBytes bounds the list of file changes that opening replays.
	maxManifestBytes = 4 << 20
	// closeFlushPatience keeps a failing disk from holding up shutdown.
	closeFlushPatience = 5 * time.Second
)

// keyFilter lets a point read skip 99% of the tables that lack its key.
var keyFilter = bloom.FilterPolicy(10)

// Options says where and how a store is kept.
type Options struct {
	Dir    string
	FS     vfs.FS // nil is the real file system
	Logger zerolog.Logger
	// MemoryBytes bounds Pebble's block cache, memtables and buffers together.
	MemoryBytes int64
}

// Store is a kv.Store on Pebble.
type Store struct {
	view
	db     *pebble.DB
	dir    string
	fs     *logFS
	lock   *pebble.Lock
	faults *faults
	space  *space
	cache  *blockCache

	identity    string      // marks its backups
	unreclaimed atomic.Bool // a commit may hold deletions that reclaim has not flushed

	snapshots openSnapshots
	// copying is held for reading while a checkpoint copies log files.
	copying sync.RWMutex
	purging sync.Mutex

	stopping context.Context
	stop     context.CancelFunc
	watcher  sync.WaitGroup
}

// Open opens or creates the store in options.Dir, and migrates one of an older format.
func Open(options Options) (*Store, error) {
	if options.FS == nil {
		options.FS = Disk
	}
	// The disk can be measured only at a folder that exists.
	if err := folders.Make(options.FS, options.Dir); err != nil {
		return nil, fmt.Errorf("data folder %s: %w", options.Dir, err)
	}
	s := &Store{dir: options.Dir, faults: newFaults(options), space: &space{fs: options.FS, dir: options.Dir, logger: options.Logger}}
	s.cache = newBlockCache(options.MemoryBytes, s.space.memtableLimit())
	defer s.cache.Unref() // the database holds a reference of its own
	s.fs = &logFS{FS: options.FS, faults: s.faults, space: s.space}
	if err := s.openFolder(); err != nil {
		return nil, fmt.Errorf("data folder %s: %w", options.Dir, err)
	}
	s.view = view{s.db}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.space.check()
	s.watcher.Go(func() { s.space.watch(s.stopping) })
	s.watcher.Go(s.reclaimWhileFull)
	s.watcher.Go(func() { s.cache.follow(s.stopping, s.db) })
	if err := s.upgradeFormat(); err != nil {
		return nil, errors.Join(fmt.Errorf("data folder %s: %w", options.Dir, err), s.Close())
	}
	return s, nil
}

func (s *Store) pebbleOptions() *pebble.Options {
	o := &pebble.Options{
		FS:                  s.fs,
		Lock:                s.lock,
		Logger:              s.faults,
		EventListener:       s.faults.listener(),
		FormatMajorVersion:  firstPebbleFormat, // until upgradeFormat
		Merger:              merger,
		Cache:               s.cache.Cache,
		MemTableSize:        uint64(s.cache.memtableBytes),
		MaxManifestFileSize: maxManifestBytes,
		// Small tables have filters that are quick to load, and are quick to purge.
		TargetFileSizes: [...]int64{4 << 20, 4 << 20, 8 << 20, 16 << 20, 32 << 20, 32 << 20, 32 << 20},
		MaxOpenFiles:    4096,
		// An import may run ahead of compaction for a while before it stalls everyone.
		L0CompactionThreshold:      16,
		L0StopWritesThreshold:      36,
		CompactionConcurrencyRange: func() (int, int) { return 1, min(max(runtime.GOMAXPROCS(0)/2, 1), 4) },
	}
	o.EventListener.WALCreated = func(pebble.WALCreateInfo) { s.cache.memtablesChanged() }
	// Level 0 waits long for writes to compact it, and until then a seek pays for each table. Pebble
	// compacts what is much read, but counts bytes, and a seek in a timeline reads few. So it looks 16 times as often.
	o.Experimental.ReadSamplingMultiplier = 1
	o.Experimental.SpanPolicyFunc = oneFamilyPerTable
	o.Levels[0].FilterPolicy = keyFilter
	// Get ignores the last level's filters, which would outgrow the cache anyway.
	o.Levels[len(o.Levels)-1].FilterPolicy = pebble.NoFilterPolicy
	return o
}

// oneFamilyPerTable ends a table where the family of the keys changes. A
// table that ran from the ids to the posts would overlap every follow between
// them, and compacting it would rewrite those.
func oneFamilyPerTable(first []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	return pebble.SpanPolicy{}, kv.End(kv.Family(first)), nil
}

// Snapshot freezes a view. Purge waits for it to close.
func (s *Store) Snapshot() kv.Snapshot {
	ticket := s.snapshots.add()
	return &snapshot{view: view{s.db.NewSnapshot()}, open: &s.snapshots, ticket: ticket}
}

// Sync makes every earlier commit durable. An empty batch would not reach the log.
func (s *Store) Sync() error {
	defer s.faults.exitOnPanic()
	return s.db.LogData(nil, pebble.Sync)
}

// Writable reports why writes that add data are refused.
func (s *Store) Writable() error {
	if err := s.Deletable(); err != nil {
		return err
	}
	return s.space.reserve.err()
}

// Deletable reports why even removals are refused.
func (s *Store) Deletable() error { return cmp.Or(s.space.floor.err(), s.faults.unflushed.err()) }

// flush moves every earlier commit from the log into tables.
func (s *Store) flush(ctx context.Context) error {
	defer s.faults.exitOnPanic()
	if err := s.Deletable(); err != nil {
		return err
	}
	flushed, err := s.db.AsyncFlush()
	if err != nil {
		return err
	}
	select {
	case <-flushed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Interrupt makes Purge fail from now on, so that shutdown need not wait for one.
func (s *Store) Interrupt() { s.stop() }

// Close syncs and releases the folder.
func (s *Store) Close() error {
	s.Interrupt()
	s.watcher.Wait()
	s.purging.Lock()
	defer s.purging.Unlock()

	// Damage to the end of a log looks like a crash and goes unnoticed; damage to a table does not.
	ctx, cancel := context.WithTimeout(context.Background(), closeFlushPatience)
	defer cancel()
	if err := s.flush(ctx); err != nil {
		s.faults.logger.Warn().Err(err).Msg("recent writes stay in the log, and the next start will replay them")
	}
	return errors.Join(s.db.Close(), s.lock.Close())
}
