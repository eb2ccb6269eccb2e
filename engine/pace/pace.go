// Package pace lets long work share a processor with clients.
//
// Go looks at the network only when a processor has nothing else to run, or
// after 10 ms, and runtime.Gosched does not change that. So a compaction, a
// sweep or a cold read would delay every request by as much, whenever there
// are as many of them as cores. Such work calls Step often, and yields
// until the requests that have arrived are served.
package pace

import (
	"runtime"
	"time"
)

const (
	// minSlice is how long work runs before it yields, for each processor:
	// the more there are, the less likely that all are taken.
	minSlice = 60 * time.Microsecond
	// maxSlice bounds what work takes back after a long wait.
	maxSlice = time.Millisecond
	// clientShare is the time that busy clients get for each unit that work gets.
	clientShare = 2
)

var (
	epoch      = time.Now()
	firstSlice = min(minSlice*time.Duration(runtime.GOMAXPROCS(0)), maxSlice)
)

// Pacer belongs to one piece of work. Its zero value starts timing at the first Step.
type Pacer struct{ until time.Duration }

// Step lets waiting clients run if the work has had its slice. The caller holds no lock that a warm read needs.
func (p *Pacer) Step() {
	switch now := time.Since(epoch); {
	case p.until == 0:
		p.until = now + firstSlice
	case now > p.until:
		waited := Yield()
		p.until = time.Since(epoch) + min(max(waited/clientShare, firstSlice), maxSlice)
	}
}

// turn is held while yielding, so that one slice runs between two looks at the network.
var turn = make(chan struct{}, 1)

// Yield lets the clients whose requests have arrived run, and returns how long they did.
func Yield() time.Duration {
	turn <- struct{}{}
	defer func() { <-turn }()
	start := time.Now()
	awaitPoll()
	runtime.Gosched() // those whom the same poll woke go first
	return time.Since(start)
}
