package node

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The heap is mostly slabs without pointers, so a collection is cheap and needs little headroom.
// It gets what has lately been allocated in a second, so that a burst is not collected all the time.
const (
	minHeadroomBytes           = 10 << 20
	minGCPercent, maxGCPercent = 8, 100
	looksPerSecond             = 4
)

// keepHeadroom fits the collector's goal to the heap until ctx ends.
func keepHeadroom(ctx context.Context) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	var allocated, perSecond uint64
	for ticks, set := time.Tick(time.Second/looksPerSecond), 0; ; {
		metrics.Read(heap)
		live, total := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		perSecond, allocated = (perSecond+(total-allocated)*looksPerSecond)/2, total
		if percent := int(min(max(100*max(perSecond, minHeadroomBytes)/(live+1), minGCPercent), maxGCPercent)); percent != set {
			set = percent
			debug.SetGCPercent(percent)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
