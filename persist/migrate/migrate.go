// Package migrate turns a store of format 1 into one of the present format, in place.
//
// The work is a list of steps, each a pass over the keys with one prefix. A pass is cut into
// batches, and every batch also records where the next one starts. So memory is bounded, and
// whichever batches a crash leaves, the next start goes on after them and converts no key twice.
// Going through a dump would be simpler, but would renumber posts, which ends every cursor
// and parts a cluster member from its log.
//
// Format 1 is read only by the decoders in format1.go, which never change. The present
// format is written only by the tables under package schema.
package migrate

import (
	"bytes"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/kv"
)

// maxBatchBytes bounds the keys and values that one batch converts, and so its memory. Tests lower it.
var maxBatchBytes = 256 << 10

// reportInterval is how often progress is logged.
const reportInterval = 2 * time.Second

var (
	// Scratch holds a migration's own keys. The caller deletes it in the commit that names the new format.
	Scratch = kv.Span{Lower: []byte{kv.SpaceStore, 'm'}, Upper: []byte{kv.SpaceStore, 'm' + 1}}

	progressKey   = []byte{kv.SpaceStore, 'm', 'p'}
	stagingPrefix = []byte{kv.SpaceStore, 'm', 's'}
)

// Store is what is migrated. Nothing else may use it meanwhile.
type Store interface {
	kv.Store
	// DiskBytes estimates the size of a span.
	DiskBytes(kv.Span) (uint64, error)
}

// step is one pass. It may meet keys that it has written itself, and must pass over them.
type step struct {
	name   string
	prefix []byte
	// convert is given the rest of each key, and reads both decoders to their ends.
	convert func(m *migration, rest, value *record.Decoder)
	// dropsKeys deletes all keys with the prefix at the end of the pass.
	dropsKeys bool
}

// progress is where the next batch starts.
type progress struct {
	step int
	from []byte // follows the step's prefix
}

type migration struct {
	store   Store
	old     record.Reader // of the store, without the open batch
	erasing map[uint32]erasure
	tx      schema.Tx
	build   *engagement.Builder

	batch      kv.Batch
	key, value []byte // being converted
}

// RoomNeeded estimates by how much a migration can grow the folder, if no old table is freed meanwhile.
func RoomNeeded(store Store) (total uint64, _ error) {
	// Reactions and notifications are written twice: staged, and then in their lists.
	for _, space := range []byte{spaceAccounts, spaceCounts, spacePosts, spaceOwned, spaceOwned, spaceReactors, spaceReactors} {
		size, err := store.DiskBytes(spanOf([]byte{space}))
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

func spanOf(prefix []byte) kv.Span { return kv.Span{Lower: prefix, Upper: kv.End(prefix)} }

// Run starts a migration or goes on with one. Its commits are durable after the store's next sync.
func Run(store Store, logger zerolog.Logger) error {
	m := &migration{store: store}
	m.build = engagement.NewBuilder(&m.tx, stagingPrefix)
	m.old.Reset(store)
	if !m.old.Has([]byte{spaceState}) { // it has no feeds, as a cluster's log has none
		return m.old.Err
	}
	var at progress
	resumed := m.old.Read(progressKey, func(d *record.Decoder) { at = progress{int(d.Byte()), d.Raw()} })
	m.erasing = readErasures(&m.old)
	logger.Info().Bool("resumed", resumed).Msg("migrating the data from storage format 1; it is safe to stop and start again")
	start := time.Now()
	for reported := start; at.step < len(steps); {
		next, err := m.convertBatch(at)
		if err != nil {
			return fmt.Errorf("migrating %s: %w", steps[at.step].name, err)
		}
		if at = next; at.step < len(steps) && time.Since(reported) >= reportInterval {
			reported = time.Now()
			logger.Info().Str("step", fmt.Sprintf("%d of %d", at.step+1, len(steps))).Int("percent", m.percent(at)).
				Msg("migrating " + steps[at.step].name)
		}
	}
	logger.Info().Dur("took", time.Since(start)).Msg("migrated the data")
	return nil
}

// convertBatch commits one batch, and returns where the next starts.
func (m *migration) convertBatch(at progress) (next progress, _ error) {
	if err := m.store.Writable(); err != nil {
		return at, fmt.Errorf("free some space and start again, which goes on from here: %w", err)
	}
	m.batch = m.store.NewBatch()
	defer m.batch.Close()
	m.tx.Begin(m.batch, &schema.State{})

	s, size := steps[at.step], 0
	next.step = at.step + 1
	m.old.Each(s.keyAt(at), kv.End(s.prefix), record.Ascending, func(key []byte, d *record.Decoder) bool {
		if m.key, m.value = key, d.Raw(); size >= maxBatchBytes {
			next = progress{at.step, bytes.Clone(key[len(s.prefix):])}
			return false
		}
		size += len(key) + len(m.value)
		rest, value := record.Decode(key[len(s.prefix):]), record.Decode(m.value)
		s.convert(m, rest, value)
		return m.old.Check(key, rest) && m.old.Check(key, value)
	})
	m.build.Flush()
	if m.old.Fail(m.tx.Err); m.old.Err != nil {
		return at, m.old.Err
	}
	if next.step > at.step && s.dropsKeys {
		m.batch.DeleteRange(s.prefix, kv.End(s.prefix))
	}
	m.batch.Set(progressKey, record.Bytes{byte(next.step)}.Raw(next.from))
	return next, m.batch.Commit()
}

func (s step) keyAt(at progress) []byte { return record.Bytes{}.Raw(s.prefix).Raw(at.from) }

// percent estimates how much of a step is done, by size on disk.
func (m *migration) percent(at progress) int {
	s := steps[at.step]
	done, doneErr := m.store.DiskBytes(kv.Span{Lower: s.prefix, Upper: s.keyAt(at)})
	all, allErr := m.store.DiskBytes(spanOf(s.prefix))
	if doneErr != nil || allErr != nil || all == 0 {
		return 0
	}
	return int(min(100*done/all, 99))
}
