package node

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	// minNodeBytes is the least in which the engine and Pebble's memtables fit.
	minNodeBytes = 32 << 20
	// minProcessBytes is the least that a whole process can keep to.
	minProcessBytes = 96 << 20
	// programBytes is set aside for the program's code, which is resident too.
	programBytes = 16 << 20
	// maxStoreBytes caps Pebble's share, of which it uses only what its data needs.
	maxStoreBytes = 4 << 30
	// logShareDivisor leaves the log little, as it is read only near its end.
	logShareDivisor = 4
	// The archive takes this part of maxmemory, out of the engine's, up to what its largest batch needs.
	archiveDivisor, maxArchiveBytes = 16, 256 << 20
	// One write may be this part of maxmemory. Flushes and compactions hold about a dozen
	// copies in a run of such writes, and a cluster member's log holds as many again.
	writeDivisor, memberWriteDivisor = 32, 64
)

// memoryShares divides maxmemory. What is left over is the collector's headroom.
// Clients may take several times their share, and feeds then cache less.
type memoryShares struct {
	store   int64 // Pebble's block cache and memtables, fixed at start
	log     int64 // the same for a cluster member's log
	engine  int64 // feeds and cache keys
	archive int64 // its batch, fetches and cache, fixed at start
	buffers int64 // the base of the server's budgets for clients
	write   int64 // the largest write, whose copies come out of the headroom
	runtime int64 // everything that the Go collector sees
}

func (n *Node) splitMemory(total int64) memoryShares {
	store := min(n.options.MaxMemory/4, maxStoreBytes)
	rest := total - store
	if n.options.OwnsProcess {
		rest -= programBytes
	}
	shares := memoryShares{store: store, engine: rest * 5 / 8, buffers: rest / 8, write: total / writeDivisor, runtime: rest}
	if n.options.Cluster != nil {
		shares.log = store / logShareDivisor
		shares.store -= shares.log
		shares.write = total / memberWriteDivisor
	}
	if n.options.Archive != nil {
		shares.archive = min(n.options.MaxMemory/archiveDivisor, maxArchiveBytes)
		shares.engine = max(shares.engine-shares.archive, shares.engine/2)
	}
	if !storeUsesCgo {
		shares.runtime += store
	}
	return shares
}

func (n *Node) limitCollector(shares memoryShares) {
	if n.options.OwnsProcess {
		debug.SetMemoryLimit(shares.runtime)
	}
}

func (n *Node) setMaxMemory(total int64) {
	shares := n.splitMemory(total)
	n.maxMemory.Store(total)
	n.Engine.SetMemory(shares.engine)
	n.setCacheSize(n.cacheSize.Load())
	n.Server.SetBufferBytes(shares.buffers)
	if n.member == nil { // a member takes the cluster's
		n.Server.SetWriteBytes(shares.write)
	}
	n.limitCollector(shares)
}

func (n *Node) setCacheSize(bytes int64) {
	n.cacheSize.Store(bytes)
	n.Engine.Cache.SetSize(cmp.Or(bytes, n.maxMemory.Load()))
}

// lendInterval is short enough that feeds give way before a crowd of clients has filled the headroom.
const lendInterval = 50 * time.Millisecond

// lendToClients has feeds make room for what clients take beyond their share, until ctx ends.
func (n *Node) lendToClients(ctx context.Context) {
	for ticks := time.Tick(lendInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			n.Engine.SetLent(max(n.Server.ClientBytes()-n.splitMemory(n.maxMemory.Load()).buffers, 0))
		}
	}
}

func (o *Options) checkMaxMemory(total int64) error {
	least := int64(minNodeBytes)
	if o.OwnsProcess {
		least = minProcessBytes
	}
	if total < least {
		return fmt.Errorf("maxmemory must be at least %s", humanize.IBytes(uint64(least)))
	}
	return nil
}

// DefaultMaxMemory is half of what the container or the machine has.
func DefaultMaxMemory() (int64, error) {
	total, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return 0, fmt.Errorf("cannot tell how much memory there is; give --maxmemory: %w", err)
	}
	return max(int64(total/2), minProcessBytes), nil
}

// parseMaxMemory is CONFIG SET's check. Pebble keeps the share that it started
// with, so the total cannot go so low that the rest would starve.
func (n *Node) parseMaxMemory(value string) (apply func(), err error) {
	var size Size
	if err := size.UnmarshalText([]byte(value)); err != nil {
		return nil, err
	}
	total := int64(size)
	if err := n.options.checkMaxMemory(total); err != nil {
		return nil, err
	}
	if least := n.splitMemory(total).store * 3 / 2; total < least {
		return nil, fmt.Errorf("going below %s needs a restart, because Pebble's cache is sized at start", humanize.IBytes(uint64(least)))
	}
	return func() { n.setMaxMemory(total) }, nil
}
