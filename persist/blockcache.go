package persist

import (
	"context"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// The engine caches what is hot and the system's page cache what is warm, so
// Pebble's block cache needs little more than the tables' indexes and filters.
// It therefore grows with the data, up to its share of memory.
const (
	minBlockBytes     = 8 << 20
	dataBytesPerBlock = 24
	resizeInterval    = time.Second
)

// blockCache is Pebble's cache, with the part that is not needed yet held back.
type blockCache struct {
	*pebble.Cache
	memtableBytes int64
	release       func()
	changed       chan struct{}
}

func newBlockCache(memoryBytes, memtableLimit int64) *blockCache {
	// Up to three memtables are charged to the cache. The last quarter is for
	// what is not: compaction buffers, open tables and the allocator's waste.
	return &blockCache{
		Cache:         pebble.NewCache(memoryBytes / 4 * 3),
		memtableBytes: max(min(memoryBytes/8, memtableLimit), 1<<20),
		release:       func() {},
		changed:       make(chan struct{}, 1),
	}
}

// memtablesChanged has the cache resized, since they are charged to it.
func (c *blockCache) memtablesChanged() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// follow resizes the cache until ctx ends.
func (c *blockCache) follow(ctx context.Context, db *pebble.DB) {
	ticker := time.NewTicker(resizeInterval)
	defer ticker.Stop()
	for {
		metrics := db.Metrics()
		needed := minBlockBytes + int64(metrics.Table.Local.LiveSize/dataBytesPerBlock+metrics.MemTable.Size+metrics.MemTable.ZombieSize)
		c.release()
		c.release = c.Reserve(int(max(0, c.MaxSize()-needed)))
		select {
		case <-ctx.Done():
			return
		case <-c.changed:
		case <-ticker.C:
		}
	}
}
