// Package archive moves old bodies to object storage, and fetches them for reads.
//
// The leader works in turns. Each starts with a claim in the log, whose seq is a fencing token: the log refuses
// what is still to come of earlier turns, and the turn's objects carry its number. So an object of an earlier turn
// that the tables do not know never will be known, and is an orphan.
//
// Invariants:
//   - An object is read back before any operation names it, and is never written twice.
//   - No operation depends on the bucket, and nothing here holds a lock of the engine's while it waits.
//   - An object is deleted only after the tables have durably let go of it, and no pin needs it (pins.go).
package archive

import (
	"cmp"
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"feedline/engine"
	"feedline/engine/feed/schema"
	"feedline/engine/kv"
	"feedline/engine/object"
)

const (
	// defaultMinBodyBytes is about where a body takes more room than its pointer.
	defaultMinBodyBytes = 17
	// defaultGrace outlasts a read that has located a body, on a node that lags too.
	defaultGrace = time.Minute
	// defaultFetchTimeout is far above an object store's p99.9, and within the patience of most clients.
	defaultFetchTimeout = 3 * time.Second
)

// Options is what an operator or a test chooses.
type Options struct {
	Bucket object.Store
	// After is the age at which a body moves.
	After time.Duration

	// These have defaults.
	MinBodyBytes int
	Grace        time.Duration // for which a retired object stays
	FetchTimeout time.Duration
	// Manual leaves all work to CatchUp.
	Manual bool
}

// Config is what an archive is given at start.
type Config struct {
	Options
	Engine *engine.Engine
	Logger zerolog.Logger
	// MemoryBytes is divided among a batch, the cache of blocks, fetches and the bodies that reads hold.
	MemoryBytes int64
	// Node names this data folder. Owner names the folder or its cluster, or is "" while that is not known.
	Node  string
	Owner func() string
	Leads func() bool
	// Compact frees the disk space of what has been deleted in a span.
	Compact func(context.Context, kv.Span) error
	// NewSpool makes a file that goes when it is closed.
	NewSpool func() (Spool, error)
}

// Spool holds the fetched bodies for which memory has no room.
type Spool interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Archive is one node's use of the bucket.
type Archive struct {
	config Config
	bucket object.Store

	blocks   *blockCache
	requests singleflight.Group
	inFlight *semaphore.Weighted
	// waiting counts the reads that are fetching, and heldBytes the fetched bodies in their memory.
	waiting, heldBytes atomic.Int64

	// working is held for each of the archiver's jobs.
	working     sync.Mutex
	reclaimFrom uint64
	throttle    throttle
	// strays says that a turn has failed since the last search for orphans.
	strays atomic.Bool

	exports, missing                                atomic.Int64
	fetches, fetchErrors, cacheHits, errors, pinned atomic.Int64
	failing                                         atomic.Bool

	stopping context.Context
	stop     context.CancelFunc
	workers  sync.WaitGroup
}

// New prepares an archive, and has the engine's reads use it.
func New(config Config) *Archive {
	config.MinBodyBytes = cmp.Or(config.MinBodyBytes, defaultMinBodyBytes)
	config.Grace, config.FetchTimeout = cmp.Or(config.Grace, defaultGrace), cmp.Or(config.FetchTimeout, defaultFetchTimeout)
	a := &Archive{config: config, bucket: config.Bucket, blocks: newBlockCache(config.MemoryBytes / 8)}
	a.throttle.rest = maxRest / 2
	a.inFlight = semaphore.NewWeighted(a.inFlightLimit())
	a.stopping, a.stop = context.WithCancel(context.Background())
	config.Engine.Feeds.Archive = a
	return a
}

// maxBatchBytes keeps a turn to some seconds.
const maxBatchBytes = 64 << 20

func (a *Archive) batchBytes() int      { return int(min(a.config.MemoryBytes/2, maxBatchBytes)) }
func (a *Archive) inFlightLimit() int64 { return a.config.MemoryBytes / 4 }
func (a *Archive) heldLimit() int64     { return a.config.MemoryBytes / 8 }

// Close ends the background work and every fetch.
func (a *Archive) Close() {
	a.stop()
	a.workers.Wait()
}

// header is nil until the store's first turn.
func (a *Archive) header() *schema.ArchiveHeader { return a.config.Engine.Feeds.Memory.State().Archive }

// reader reads the present, which is at its State or later.
func (a *Archive) reader() *schema.Reader {
	feeds := a.config.Engine.Feeds
	r := &schema.Reader{State: feeds.Memory.State()}
	r.Reset(feeds.Store)
	return r
}

// Stats is a reading of this node's use of the archive.
type Stats struct {
	Fetches, FetchErrors, CacheHits, CacheBytes int64
	Errors                                      int64 // of the archiver
	Failing                                     bool
	Pinned                                      int64 // retired objects that pins kept at the last look
	Missing                                     int64 // segments that the last listing lacked
}

// Stats takes a reading.
func (a *Archive) Stats() Stats {
	return Stats{
		Fetches: a.fetches.Load(), FetchErrors: a.fetchErrors.Load(), CacheHits: a.cacheHits.Load(), CacheBytes: a.blocks.size(),
		Errors: a.errors.Load(), Failing: a.failing.Load(), Pinned: a.pinned.Load(), Missing: a.missing.Load(),
	}
}
