// Package syncx has a lock and a flag that many cores can use without taking a cache line from each other.
package syncx

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// maxStripes bounds what a writer pays for the lock.
const maxStripes = 16

// Stripe is one part of a StripedLock, with the counters of the readers who use it.
type Stripe struct {
	sync.RWMutex
	Hits, Misses atomic.Int64
	_            [88]byte // fills two cache lines
}

// StripedLock is a read-write lock. A reader takes any one stripe, and a writer takes them all.
type StripedLock []Stripe

// NewStripedLock has a stripe for each processor.
func NewStripedLock() StripedLock { return make(StripedLock, min(runtime.GOMAXPROCS(0), maxStripes)) }

// Stripe picks a reader's stripe by a number that differs between readers.
func (l StripedLock) Stripe(hint uint32) *Stripe { return &l[hint%uint32(len(l))] }

// Lock excludes every reader.
func (l StripedLock) Lock() {
	for i := range l {
		l[i].Lock()
	}
}

// Unlock ends Lock.
func (l StripedLock) Unlock() {
	for i := range l {
		l[i].Unlock()
	}
}

// Counts sums the stripes' counters.
func (l StripedLock) Counts() (hits, misses int64) {
	for i := range l {
		hits, misses = hits+l[i].Hits.Load(), misses+l[i].Misses.Load()
	}
	return hits, misses
}

// Flag is set far more often than it is cleared.
type Flag struct{ atomic.Bool }

// Set stores only when it must, since a store takes the cache line from other cores.
func (f *Flag) Set() {
	if !f.Load() {
		f.Store(true)
	}
}
