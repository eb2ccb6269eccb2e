package server

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Redis's defaults.
const (
	defaultSlowMicroseconds = 10_000
	defaultSlowlogEntries   = 128
)

// slowlog remembers the latest slow commands.
type slowlog struct {
	slowMicroseconds atomic.Int64 // negative turns the log off
	maxEntries       atomic.Int64

	lock    sync.Mutex
	entries []slowEntry // oldest first
	nextID  int64
}

type slowEntry struct {
	id, unixSeconds int64
	took            time.Duration
	words           []string
	address, client string
}

func (l *slowlog) init() {
	l.slowMicroseconds.Store(defaultSlowMicroseconds)
	l.maxEntries.Store(defaultSlowlogEntries)
}

func (l *slowlog) wants(took time.Duration) bool {
	slow := l.slowMicroseconds.Load()
	return took.Microseconds() >= slow && slow >= 0
}

func (l *slowlog) add(c *conn, call call, took time.Duration) {
	words := strings.Fields(call.cmd.name)
	if call.key != nil {
		words = append(words, string(excerpt(call.key)))
	}
	if more := call.arguments - len(words); more > 0 {
		words = append(words, fmt.Sprintf("... (%d more arguments)", more))
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.entries = append(l.entries, slowEntry{
		id: l.nextID, unixSeconds: c.now / 1000, took: took, words: words,
		address: c.socket.RemoteAddr().String(), client: c.profile.name,
	})
	l.nextID++
	l.entries = l.entries[max(0, len(l.entries)-int(l.maxEntries.Load())):]
}
