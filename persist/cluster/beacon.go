package cluster

import (
	"context"
	"sync"
)

// beacon is a condition variable whose waits end with a context.
type beacon struct {
	lock    sync.Mutex
	changed chan struct{} // nil while nobody waits
}

// broadcast has every waiter test its condition again.
func (b *beacon) broadcast() {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// await returns once done holds or ctx ends, and reports which.
func (b *beacon) await(ctx context.Context, done func() bool) bool {
	for {
		b.lock.Lock()
		if b.changed == nil {
			b.changed = make(chan struct{})
		}
		changed := b.changed
		b.lock.Unlock()
		if done() {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
