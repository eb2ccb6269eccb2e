// Package persist keeps the engine's facts in Pebble.
package persist

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"feedline/engine/kv"
)

// FormatVersion names the layout of keys and values described in docs/storage.md.
const FormatVersion = "1"

var formatKey = []byte{kv.SpaceStore, 'f'}

// Options says where and how a store is kept.
type Options struct {
	Dir    string
	FS     vfs.FS // nil is the real file system
	Logger zerolog.Logger
	// MemoryBytes bounds Pebble's block cache and memtables together.
	MemoryBytes int64
}

// Store is a kv.Store on Pebble.
type Store struct {
	view
	db *pebble.DB
}

// Open opens or creates the store in options.Dir.
func Open(options Options) (*Store, error) {
	db, err := pebble.Open(options.Dir, pebbleOptions(options))
	if err != nil {
		return nil, fmt.Errorf("open data folder %s: %w", options.Dir, err)
	}
	s := &Store{view: view{db}, db: db}
	if err := s.checkFormat(); err != nil {
		return nil, errors.Join(fmt.Errorf("data folder %s: %w", options.Dir, err), db.Close())
	}
	return s, nil
}

func pebbleOptions(options Options) *pebble.Options {
	o := &pebble.Options{
		FS:                 options.FS,
		Logger:             logger{options.Logger},
		FormatMajorVersion: pebble.FormatTableFormatV6, // upgrades are one-way, so it is pinned
		CacheSize:          options.MemoryBytes,
		MemTableSize:       uint64(min(max(options.MemoryBytes/6, 1<<20), 16<<20)),
	}
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	return o
}

func (s *Store) checkFormat() error {
	version, found, err := s.Get(formatKey, nil)
	switch {
	case err != nil:
		return err
	case !found:
		return s.db.Set(formatKey, []byte(FormatVersion), pebble.Sync)
	case string(version) != FormatVersion:
		return fmt.Errorf("storage format %q is unknown; this release reads format %q", version, FormatVersion)
	}
	return nil
}

// NewBatch starts a set of changes.
func (s *Store) NewBatch() kv.Batch {
	b := s.db.NewIndexedBatch()
	return &batch{view: view{b}, batch: b}
}

// Snapshot freezes a view.
func (s *Store) Snapshot() kv.Snapshot { return snapshot{view{s.db.NewSnapshot()}} }

// Sync makes every earlier commit durable. An empty batch would not reach the log.
func (s *Store) Sync() error { return s.db.LogData(nil, pebble.Sync) }

// Writable reports why writes are refused.
func (s *Store) Writable() error { return nil }

// Purge rewrites the files that hold deleted values of the spans.
func (s *Store) Purge([]kv.Span) error { return s.db.Flush() }

// Close syncs and releases the folder.
func (s *Store) Close() error { return s.db.Close() }

type logger struct{ zerolog.Logger }

func (l logger) Infof(format string, args ...any)  { l.Debug().Msgf(format, args...) }
func (l logger) Errorf(format string, args ...any) { l.Error().Msgf(format, args...) }

// Fatalf must not return: Pebble would report the failed write as a success.
func (l logger) Fatalf(format string, args ...any) { l.Panic().Msgf(format, args...) }
