package stats

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"feedline/engine/refusal"
	"feedline/server/command"
)

// Redis's defaults.
const (
	defaultSlowMicroseconds = 10_000
	defaultSlowlogEntries   = 128
	defaultSlowlogCount     = 10
)

// MaxSlowlogEntries keeps the log within a few megabytes.
const MaxSlowlogEntries = 10_000

// Slowlog remembers the latest slow commands.
type Slowlog struct {
	SlowMicroseconds atomic.Int64 // negative turns the log off
	MaxEntries       atomic.Int64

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

// Commands returns SLOWLOG's subcommands.
func (l *Slowlog) Commands() []command.Command {
	return command.Group("server", 0, []command.Command{{
		Name: "SLOWLOG GET", Syntax: "[count]", Arity: -2, Flags: command.Admin, Read: l.get,
		Summary: "Lists the latest slow commands: 10, or all for -1. An entry keeps the first key and no other argument.",
		Cost:    "O(count)",
	}, {
		Name: "SLOWLOG LEN", Arity: 2, Flags: command.Admin, Read: l.count,
		Summary: "Counts the entries of the slow log.", Cost: "O(1)",
	}, {
		Name: "SLOWLOG RESET", Arity: 2, Flags: command.Admin, Read: l.reset,
		Summary: "Empties the slow log.", Cost: "O(1)",
	}})
}

// NewSlowlog has Redis's default settings.
func NewSlowlog() *Slowlog {
	l := new(Slowlog)
	l.SlowMicroseconds.Store(defaultSlowMicroseconds)
	l.MaxEntries.Store(defaultSlowlogEntries)
	return l
}

// Wants reports whether a command that took so long is logged.
func (l *Slowlog) Wants(took time.Duration) bool {
	slow := l.SlowMicroseconds.Load()
	return took.Microseconds() >= slow && slow >= 0
}

// Request is what may be remembered of one.
type Request struct {
	Command   *command.Command
	key       []byte // the first, if the command has keys
	arguments int
}

// NewRequest points into the arguments, but does not keep the slice.
func NewRequest(cmd *command.Command, args [][]byte) Request {
	r := Request{Command: cmd, arguments: len(args)}
	if first := cmd.Keys.First; first > 0 && first < len(args) {
		r.key = args[first]
	}
	return r
}

// Add logs a command from the client with this address and name.
func (l *Slowlog) Add(r Request, unixSeconds int64, took time.Duration, address, client string) {
	words := strings.Fields(r.Command.Name)
	if r.key != nil {
		words = append(words, string(command.Excerpt(r.key)))
	}
	if more := r.arguments - len(words); more > 0 {
		words = append(words, fmt.Sprintf("... (%d more arguments)", more))
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.entries = append(l.entries, slowEntry{l.nextID, unixSeconds, took, words, address, client})
	l.nextID++
	l.entries = l.entries[max(0, len(l.entries)-int(l.MaxEntries.Load())):]
}

func (l *Slowlog) newestFirst() []slowEntry {
	l.lock.Lock()
	defer l.lock.Unlock()
	entries := slices.Clone(l.entries)
	slices.Reverse(entries)
	return entries
}

func (l *Slowlog) get(c *command.Call, args [][]byte) (err error) {
	count := int64(defaultSlowlogCount)
	if len(args) > 3 {
		return c.Command.WrongArity()
	}
	if len(args) == 3 {
		if count, err = command.ParseInteger(args[2]); err != nil || count < -1 {
			return refusal.Error("ERR count should be greater than or equal to -1")
		}
	}
	entries := l.newestFirst()
	if count >= 0 {
		entries = entries[:min(count, int64(len(entries)))]
	}
	c.Array(len(entries))
	for _, entry := range entries {
		c.Array(6)
		c.Integer(entry.id)
		c.Integer(entry.unixSeconds)
		c.Integer(entry.took.Microseconds())
		c.BulkStrings(entry.words...)
		c.BulkString(entry.address)
		c.BulkString(entry.client)
	}
	return nil
}

func (l *Slowlog) count(c *command.Call, _ [][]byte) error {
	c.Integer(int64(len(l.newestFirst())))
	return nil
}

func (l *Slowlog) reset(c *command.Call, _ [][]byte) error {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.entries = nil
	c.OK()
	return nil
}
