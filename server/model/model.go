// Package model is test support: a second, naive implementation of every feed
// command, which says whether a server's replies and events are right.
//
// It shares no code with the engine, and does no I/O. It keeps its state in plain
// slices and maps and answers each read by scanning them, so that it can be checked
// against the command reference by eye. Where a server is free to choose (generated
// ids, cursors, the order of names), the model checks that the choice is allowed and
// adopts it. It takes well-formed commands only, and knows no size limits.
package model

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"feedline/server/model/msg"
)

const (
	minuteMs = int64(time.Minute / time.Millisecond)
	hourMs   = 60 * minuteMs
	dayMs    = 24 * hourMs
)

// Model is the state that a server should be in. Other packages may read its fields, and set only Sweeping.
type Model struct {
	// Sweeping says that the server has background work left, so its counts may lag.
	Sweeping bool

	Now       int64  // in milliseconds
	Posts     []Post // in order of acceptance, deleted ones too
	Deleted   map[string]bool
	Reactions []Reaction // oldest first
	Pins      []Pin      // oldest first
	Views     []Viewed   // oldest first
	Notices   []Notice   // oldest first

	Private, Suspended map[string]bool
	Follows, Requests  map[Pair]int64 // the write that made each
	Blocks             map[Pair]bool
	Mutes              map[Pair]mute
	Members            map[Member]bool
	Filters            []Filter
	Marks              map[Pair]cursor // by user and list

	knowsClock   bool
	firstRelease bool  // its rules hold: see released.go
	latest       int64 // the latest time given to a post or a seen mark
	writes       int64 // numbers the writes, in order of acceptance
	generated    int64 // the last id that the server made

	index           map[string]int
	lastExpiry      int64
	reactorsTieUpTo int64 // see ForgetReactorOrder
	cache           map[string]msg.Reply

	erased        map[string]int64 // the write of a name's last erasure
	reshaped      map[string]int64 // the last write that touched a reader's sources or filters
	reloadAllowed map[string]int64 // the last other write that allows a reload
	noticesRead   map[topic]int64
	noticesSeen   map[string]int64

	cursors    map[string]cursor
	namesGiven map[string][]string // by list and cursor: the names on the pages before
}

// New returns the model of an empty server. Until SetClock is called, every
// post and edit needs an AT well in the past, as in generator.History.
func New() *Model { return (&Model{Now: time.Now().UnixMilli()}).Clone() }

// Clone returns a model that goes on independently.
func (m *Model) Clone() *Model {
	c := *m
	c.Posts, c.Reactions, c.Notices = slices.Clone(m.Posts), slices.Clone(m.Reactions), slices.Clone(m.Notices)
	c.Pins, c.Filters, c.Views = slices.Clone(m.Pins), slices.Clone(m.Filters), slices.Clone(m.Views)
	c.index, c.Deleted, c.cache = copyOf(m.index), copyOf(m.Deleted), copyOf(m.cache)
	c.Private, c.Suspended, c.erased = copyOf(m.Private), copyOf(m.Suspended), copyOf(m.erased)
	c.Follows, c.Requests, c.Blocks, c.Mutes = copyOf(m.Follows), copyOf(m.Requests), copyOf(m.Blocks), copyOf(m.Mutes)
	c.Members, c.reshaped, c.reloadAllowed, c.Marks = copyOf(m.Members), copyOf(m.reshaped), copyOf(m.reloadAllowed), copyOf(m.Marks)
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
	m.Now, m.knowsClock = now.UnixMilli(), true
	for i := range m.Posts {
		m.expire(&m.Posts[i])
	}
}

// Apply runs a write whose reply was not seen, and returns the reply it should
// have had. A post or repost must carry an ID.
func (m *Model) Apply(write msg.Command) msg.Reply { return m.run(write, msg.Reply{}) }

// Check runs a command and reports whether got is a right reply to it.
func (m *Model) Check(command msg.Command, got msg.Reply) error {
	if diff := m.run(command, got).Diff(got); diff != "" {
		return fmt.Errorf("%v: reply%s", command, diff)
	}
	return nil
}

func (m *Model) run(command msg.Command, got msg.Reply) msg.Reply {
	spec, ok := commands[command[0]]
	if !ok {
		return msg.Refused("ERR")
	}
	if spec.writes {
		m.writes++
	}
	return spec.run(m, msg.Parse(command, spec.arguments, got))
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

// AfterExpiries is a time by which every post of a history that can expire has.
var AfterExpiries = time.Date(2130, time.January, 1, 0, 0, 0, 0, time.UTC)

// PassExpiries is SetClock(AfterExpiries) for a model that has not been told the clock, and so still does not check the times that a server chose.
func (m *Model) PassExpiries() {
	m.SetClock(AfterExpiries)
	m.knowsClock = false
}
