// Package schema is what the stored tables of feeds share, and the tables that all others need:
// accounts, the records of posts, ids and timelines. The rest lie in the packages below it:
//
//	posting, export -> graph, engagement, bodies -> schema
//
// A table is one file. It owns its keys and values, the counters and indexes that go with them,
// its records in a dump, and what an erasure does to it. Nothing else builds a key, and a linter
// rule keeps Tx's Set, Put and Delete to the tables. docs/storage.md gives the layouts.
//
// Tables are read through a Reader and changed through a Tx. A change depends
// only on what is stored and on the Tx's time, so every node stores the same
// bytes. Work of unbounded size is a mark now and a job later (jobs.go).
package schema

import (
	"fmt"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/kv"
	"feedline/engine/rowcache"
)

// Table is how a file joins its keys to caching, erasure, sweeps and dumps. Every field may be left out.
type Table struct {
	// Spaces are first bytes of keys. Sections follow an incarnation's prefix, and an erasure deletes their keys.
	Spaces, Sections []byte
	// Cached says which of these keys the row cache holds. A key that is looked up and often deleted
	// needs it, since the store steps through every version of one that it finds deleted.
	Cached func(key []byte) rowcache.Policy
	// Filtered gives each of its spaces a Bloom filter, since keys are often looked up only to learn that they are absent.
	Filtered bool
	// Busy has the row cache write the table's spaces back. It suits rows that are edited often and seldom scanned.
	Busy bool
	// Drain empties an erased incarnation's lists, before its other keys are swept, and reports false if the work ran out.
	Drain func(tx *Tx, j *Job) (done bool)
	// Erase removes what stands elsewhere for one key of an erased incarnation.
	Erase func(tx *Tx, j *Job, rest, value *record.Decoder)
	// EraseItem is for an item of one of an erased incarnation's timelines.
	EraseItem func(tx *Tx, j *Job, key []byte, value *record.Decoder)
	Jobs      map[JobKind]Sweeper
	// Flush writes what the table has gathered in the Tx.
	Flush func(tx *Tx)
	// Dump writes what an account owns.
	Dump    func(x *Exporter, a *Account)
	Restore map[string]Restorer
}

// Restorer adds one type of dump record.
type Restorer struct {
	Names func(r *dump.Record) []dump.Text // those that it must have
	Apply func(tx *Tx, r *dump.Record) error
}

var (
	tables             []*Table
	flushers           []func(*Tx)
	bySpace, bySection [256]*Table
	sweepers           = map[JobKind]Sweeper{}
	restorers          = map[string]Restorer{}
)

// Define adds a table to the schema. Its result lets a var declaration call it.
func Define(t Table) *Table {
	claim := func(owners *[256]*Table, firsts []byte) {
		for _, first := range firsts {
			if owners[first] != nil || first < kv.SpaceFeeds {
				panic(fmt.Sprintf("schema: the byte %q is taken", first))
			}
			owners[first] = &t
		}
	}
	claim(&bySpace, t.Spaces)
	claim(&bySection, t.Sections)
	for kind, s := range t.Jobs {
		sweepers[kind] = s
	}
	for name, r := range t.Restore {
		restorers[name] = r
	}
	if t.Flush != nil {
		flushers = append(flushers, t.Flush)
	}
	tables = append(tables, &t)
	return &t
}

// These are for a table whose keys are all cached alike.

func OnRead([]byte) rowcache.Policy { return rowcache.OnRead }
func dense([]byte) rowcache.Policy  { return rowcache.Dense }
func Always([]byte) rowcache.Policy { return rowcache.OnWrite }

// DirtyLimit is how much of the feeds' memory may be rows that the store lacks. It is well inside the row cache's share.
func DirtyLimit(memoryBytes int64) int64 { return memoryBytes / 14 }

// OpenRows puts a row cache for the tables in front of a store. policy is Cached, unless a test caches less.
func OpenRows(store kv.Store, policy func(key []byte) rowcache.Policy, memoryBytes int64) (*rowcache.Store, error) {
	busy := append(spacesOf(func(t *Table) bool { return t.Busy }), SpaceEngagement)
	return rowcache.Open(store, policy, DirtyLimit(memoryBytes), busy...)
}

// Cached says when the row cache holds a key.
func Cached(key []byte) rowcache.Policy {
	t := bySpace[key[0]]
	if (key[0] == SpaceOwned || key[0] == SpaceEngagement) && len(key) > OwnedPrefixBytes {
		t = bySection[key[OwnedPrefixBytes]]
	}
	if t == nil || t.Cached == nil {
		return rowcache.Never
	}
	return t.Cached(key)
}

// FilteredSpaces returns those of the tables that are Filtered.
func FilteredSpaces() []byte { return spacesOf(func(t *Table) bool { return t.Filtered }) }

func spacesOf(wanted func(*Table) bool) (spaces []byte) {
	for _, t := range tables {
		if wanted(t) {
			spaces = append(spaces, t.Spaces...)
		}
	}
	return spaces
}

// Reader reads tables as of a state.
type Reader struct {
	record.Reader
	State *State
	// Now is the time by which posts, mutes and filters expire.
	Now int64

	drafts  *accountDrafts // in a Tx, the accounts that are ahead of the batch
	Members []Member       // of the chunk of a set that was last read
}

// NewReader reads a store as of the state that it holds.
func NewReader(store kv.Reader) *Reader {
	r := &Reader{}
	r.Reset(store)
	r.State = loadState(r)
	return r
}
