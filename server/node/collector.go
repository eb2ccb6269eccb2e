package node

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The heap is mostly slabs without pointers, so a collection is cheap and needs
// little headroom. A small heap gets a larger part, or it would be collected all the time.
const (
	headroomBytes              = 10 << 20
	minGCPercent, maxGCPercent = 8, 100
	headroomInterval           = 250 * time.Millisecond
)

// keepHeadroom fits the collector's goal to the heap until ctx ends.
func keepHeadroom(ctx context.Context) {
	live, set := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
	for ticks := time.Tick(headroomInterval); ; {
		metrics.Read(live)
		if percent := int(min(max(100*headroomBytes/(live[0].Value.Uint64()+1), minGCPercent), maxGCPercent)); percent != set {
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
