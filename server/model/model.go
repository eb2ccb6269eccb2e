// Package model is test support: a second, naive implementation of every feed
// command, a generator of random histories, and a checker that holds a server
// to both over the wire.
//
// It shares no code with the engine. It keeps its state in plain slices and maps
// and answers each read by scanning them, so that it can be checked against the
// command reference by eye. Where a server is free to choose (generated ids,
// cursors, the order of names), the model checks that the choice is allowed and
// adopts it. It takes well-formed commands only, and knows no size limits.
//
// To check a server that runs on the real clock:
//
//	m := model.New()
//	for _, write := range model.History(seed, 500) {
//		err := m.Check(write, model.Send(ctx, client, write))
//		...
//	}
//	err := model.Compare(ctx, client, m)
package model

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	minuteMs = int64(time.Minute / time.Millisecond)
	hourMs   = 60 * minuteMs
	dayMs    = 24 * hourMs
)

// Model is the state that a server should be in.
type Model struct {
	// Sweeping says that the server has background work left, so its counts may lag.
	Sweeping bool

	now          int64
	knowsClock   bool
	firstRelease bool  // its rules hold: see released.go
	latest       int64 // the latest time given to a post or a seen mark
	writes       int64 // numbers the writes, in order of acceptance
	generated    int64 // the last id that the server made

	posts           []post // in order of acceptance, deleted ones too
	index           map[string]int
	deleted         map[string]bool
	lastExpiry      int64
	reactions       []reaction // oldest first
	reactorsTieUpTo int64      // see ForgetReactorOrder
	pins            []pin      // oldest first
	views           []viewed   // oldest first
	cache           map[string]Reply

	private, suspended map[string]bool
	erased             map[string]int64 // the write of a name's last erasure
	follows, requests  map[pair]int64   // the write that made each
	blocks             map[pair]bool
	mutes              map[pair]mute
	members            map[member]bool
	filters            []filter
	reshaped           map[string]int64 // the last write that touched a reader's sources or filters
	reloadAllowed      map[string]int64 // the last other write that allows a reload
	marks              map[pair]cursor  // by user and list

	notices     []notice // oldest first
	noticesRead map[topic]int64
	noticesSeen map[string]int64

	cursors    map[string]cursor
	namesGiven map[string][]string // by list and cursor: the names on the pages before
}

// New returns the model of an empty server. Until SetClock is called, every
// post and edit needs an AT well in the past, as in History.
func New() *Model { return (&Model{now: time.Now().UnixMilli()}).Clone() }

// Clone returns a model that goes on independently.
func (m *Model) Clone() *Model {
	c := *m
	c.posts, c.reactions, c.notices = slices.Clone(m.posts), slices.Clone(m.reactions), slices.Clone(m.notices)
	c.pins, c.filters, c.views = slices.Clone(m.pins), slices.Clone(m.filters), slices.Clone(m.views)
	c.index, c.deleted, c.cache = copyOf(m.index), copyOf(m.deleted), copyOf(m.cache)
	c.private, c.suspended, c.erased = copyOf(m.private), copyOf(m.suspended), copyOf(m.erased)
	c.follows, c.requests, c.blocks, c.mutes = copyOf(m.follows), copyOf(m.requests), copyOf(m.blocks), copyOf(m.mutes)
	c.members, c.reshaped, c.reloadAllowed, c.marks = copyOf(m.members), copyOf(m.reshaped), copyOf(m.reloadAllowed), copyOf(m.marks)
	c.noticesRead, c.noticesSeen = copyOf(m.noticesRead), copyOf(m.noticesSeen)
	c.cursors, c.namesGiven = copyOf(m.cursors), copyOf(m.namesGiven)
	return &c
}

// copyOf is maps.Clone, except that the copy of nil can be written to.
func copyOf[K comparable, V any](original map[K]V) map[K]V {
	if original == nil {
		return map[K]V{}
	}
	return maps.Clone(original)
}

// SetClock tells the model what the server's clock shows. If that ends a post, it sets Sweeping.
func (m *Model) SetClock(now time.Time) {
	m.now, m.knowsClock = now.UnixMilli(), true
	for i := range m.posts {
		m.expire(&m.posts[i])
	}
}

// Apply runs a write whose reply was not seen, and returns the reply it should
// have had. A post or repost must carry an ID.
func (m *Model) Apply(write Command) Reply { return m.run(write, Reply{}) }

// Check runs a command and reports whether got is a right reply to it.
func (m *Model) Check(command Command, got Reply) error {
	if diff := m.run(command, got).diff(got); diff != "" {
		return fmt.Errorf("%v: reply%s", command, diff)
	}
	return nil
}

func (m *Model) run(command Command, got Reply) Reply {
	spec, ok := commands[command[0]]
	if !ok {
		return refused("ERR")
	}
	if spec.writes {
		m.writes++
	}
	return spec.run(m, parse(command, spec.arguments, got))
}

// put adds key to a set or removes it, and returns 1 if that changed the set.
func put[K comparable](set map[K]bool, key K, present bool) int {
	if set[key] == present {
		return 0
	}
	if present {
		set[key] = true
	} else {
		delete(set, key)
	}
	return 1
}

// drop removes the items that match, and reports whether there were any.
func drop[T any](items *[]T, match func(T) bool) bool {
	before := len(*items)
	*items = slices.DeleteFunc(*items, match)
	return len(*items) < before
}
