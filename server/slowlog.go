package server

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"feedline/engine/refusal"
)

// Redis's defaults.
const (
	defaultSlowMicroseconds = 10_000
	defaultSlowlogEntries   = 128
	defaultSlowlogCount     = 10
)

// maxSlowlogEntries keeps the log within a few megabytes.
const maxSlowlogEntries = 10_000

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

func init() {
	register("server", []command{
		{
			name: "SLOWLOG GET", syntax: "[count]", arity: -2, flags: flagAdmin, read: slowlogGet,
			summary: "Lists the latest slow commands: 10, or all for -1. An entry keeps the first key and no other argument.",
			cost:    "O(count)",
		},
		{
			name: "SLOWLOG LEN", arity: 2, flags: flagAdmin, read: slowlogLen,
			summary: "Counts the entries of the slow log.", cost: "O(1)",
		},
		{
			name: "SLOWLOG RESET", arity: 2, flags: flagAdmin, read: slowlogReset,
			summary: "Empties the slow log.", cost: "O(1)",
		},
	})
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

func (l *slowlog) newestFirst() []slowEntry {
	l.lock.Lock()
	defer l.lock.Unlock()
	entries := slices.Clone(l.entries)
	slices.Reverse(entries)
	return entries
}

func slowlogGet(c *conn, args [][]byte) (err error) {
	count := int64(defaultSlowlogCount)
	if len(args) > 3 {
		return wrongArity("slowlog|get")
	}
	if len(args) == 3 {
		if count, err = parseInteger(args[2]); err != nil || count < -1 {
			return refusal.Error("ERR count should be greater than or equal to -1")
		}
	}
	entries := c.server.slowlog.newestFirst()
	if count >= 0 {
		entries = entries[:min(count, int64(len(entries)))]
	}
	c.array(len(entries))
	for _, entry := range entries {
		c.array(6)
		c.integer(entry.id)
		c.integer(entry.unixSeconds)
		c.integer(entry.took.Microseconds())
		c.bulkStrings(entry.words...)
		c.bulkString(entry.address)
		c.bulkString(entry.client)
	}
	return nil
}

func slowlogLen(c *conn, _ [][]byte) error {
	c.integer(int64(len(c.server.slowlog.newestFirst())))
	return nil
}

func slowlogReset(c *conn, _ [][]byte) error {
	log := &c.server.slowlog
	log.lock.Lock()
	defer log.lock.Unlock()
	log.entries = nil
	c.ok()
	return nil
}
