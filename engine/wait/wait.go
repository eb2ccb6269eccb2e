// Package wait has ways to wait that end with a context.
package wait

import (
	"context"
	"sync"
	"time"
)

// Cond is a condition variable whose waits end with a context.
type Cond struct {
	lock    sync.Mutex
	changed chan struct{} // nil while nobody waits
}

// Broadcast has every waiter test its condition again.
func (b *Cond) Broadcast() {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// Await returns once done holds or ctx ends, and reports which.
func (b *Cond) Await(ctx context.Context, done func() bool) bool {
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

// Sleep waits for d, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Wake wakes the one goroutine that waits on c, now or when it next looks.
func Wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Abandonable returns what run does, or ctx's error as soon as that ends. Then run goes on unobserved.
func Abandonable[Result any](ctx context.Context, run func() (Result, error)) (none Result, _ error) {
	var result Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = run()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return result, err
	}
}
