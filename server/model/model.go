// Package model is test support: a second, naive implementation of every feed
// command, a generator of random histories, and a checker that holds a server
// to both over the wire.
//
// It shares no code with the engine. It keeps facts in plain slices and maps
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

	now        int64
	knowsClock bool
	latest     int64 // the latest time given to a post or a seen mark
	writes     int64 // numbers the writes, in order of acceptance
	generated  int64 // the last id that the server made

	posts     []post // in order of acceptance, deleted ones too
	index     map[string]int
	deleted   map[string]bool
	reactions []reaction // oldest first

	follows  map[pair]bool
	blocks   map[pair]bool
	mutes    map[pair]mute
	members  map[member]bool
	reshaped map[string]int64 // the last write that touched a reader's sources or filters
	marks    map[string]cursor

	notices     []notice // oldest first
	noticesRead map[topic]int64
	noticesSeen map[string]int64

	cursors    map[string]cursor
	namesGiven map[string][]string // by list and cursor: the names on the pages before
}

// New returns the model of an empty server. Until SetClock is called, every
// post and edit needs an AT well in the past, as in History.
func New() *Model {
	return &Model{
		now:   time.Now().UnixMilli(),
		index: map[string]int{}, deleted: map[string]bool{},
		follows: map[pair]bool{}, blocks: map[pair]bool{}, mutes: map[pair]mute{}, members: map[member]bool{},
		reshaped: map[string]int64{}, marks: map[string]cursor{},
		noticesRead: map[topic]int64{}, noticesSeen: map[string]int64{},
		cursors: map[string]cursor{}, namesGiven: map[string][]string{},
	}
}

// Clone returns a model that goes on independently.
func (m *Model) Clone() *Model {
	c := *m
	c.posts, c.reactions, c.notices = slices.Clone(m.posts), slices.Clone(m.reactions), slices.Clone(m.notices)
	c.index, c.deleted = maps.Clone(m.index), maps.Clone(m.deleted)
	c.follows, c.blocks, c.mutes = maps.Clone(m.follows), maps.Clone(m.blocks), maps.Clone(m.mutes)
	c.members, c.reshaped, c.marks = maps.Clone(m.members), maps.Clone(m.reshaped), maps.Clone(m.marks)
	c.noticesRead, c.noticesSeen = maps.Clone(m.noticesRead), maps.Clone(m.noticesSeen)
	c.cursors, c.namesGiven = maps.Clone(m.cursors), maps.Clone(m.namesGiven)
	return &c
}

// SetClock tells the model what the server's clock shows.
func (m *Model) SetClock(now time.Time) { m.now, m.knowsClock = now.UnixMilli(), true }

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
