package node

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The heap is mostly slabs without pointers, so a collection is cheap and needs little headroom.
// A small or a busy heap gets a larger part, or it would be collected all the time. The memory limit still holds.
const (
	minHeadroomBytes, maxHeadroomBytes = 10 << 20, 64 << 20
	minGCPercent, maxGCPercent         = 8, 100
	headroomInterval                   = 250 * time.Millisecond
	// intervalsPerCollection aims at two collections a second.
	intervalsPerCollection = 2
)

// keepHeadroom fits the collector's goal to the heap, and to how fast it is allocated, until ctx ends.
func keepHeadroom(ctx context.Context) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	var set int
	var before, headroom uint64
	for ticks := time.Tick(headroomInterval); ; {
		metrics.Read(samples)
		live, allocated := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		// It falls slowly, since load comes in bursts.
		headroom, before = min(max(intervalsPerCollection*(allocated-before), headroom-headroom/4, minHeadroomBytes), maxHeadroomBytes), allocated
		if percent := int(min(max(100*headroom/(live+1), minGCPercent), maxGCPercent)); percent != set {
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
