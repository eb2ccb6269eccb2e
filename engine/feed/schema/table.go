// Package schema is the stored tables of feeds, a file for each.
//
// A table owns its keys and values, the counters and indexes that go with them,
// its records in a dump, and what an erasure does to it. Nothing else builds a
// key. docs/storage.md gives the layouts.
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

// table is how a file joins its keys to caching, erasure, sweeps and dumps. Every field may be left out.
type table struct {
	// spaces are first bytes of keys. sections follow an incarnation's prefix, and an erasure deletes their keys.
	spaces, sections []byte
	// cached says which of these keys the row cache holds. A key that is looked up and often deleted
	// needs it, since the store steps through every version of one that it finds deleted.
	cached func(key []byte) rowcache.Policy
	// drain empties an erased incarnation's lists, before its other keys are swept, and reports false if the work ran out.
	drain func(tx *Tx, j *job) (done bool)
	// erase removes what stands elsewhere for one key of an erased incarnation.
	erase func(tx *Tx, j *job, rest, value *record.Decoder)
	jobs  map[jobKind]sweeper
	// dump writes what an account owns.
	dump    func(x *exporter, a *Account)
	restore map[string]restorer
}

// restorer adds one type of dump record.
type restorer struct {
	names func(r *dump.Record) []dump.Text // those that it must have
	apply func(tx *Tx, r *dump.Record) error
}

var (
	tables             []*table
	bySpace, bySection [256]*table
	sweepers           = map[jobKind]sweeper{}
	restorers          = map[string]restorer{}
)

// define adds a table to the schema.
func define(t table) *table { //nolint:unparam // the result lets a var declaration call it
	claim := func(owners *[256]*table, firsts []byte) {
		for _, first := range firsts {
			if owners[first] != nil || first < kv.SpaceFeeds {
				panic(fmt.Sprintf("schema: the byte %q is taken", first))
			}
			owners[first] = &t
		}
	}
	claim(&bySpace, t.spaces)
	claim(&bySection, t.sections)
	for kind, s := range t.jobs {
		sweepers[kind] = s
	}
	for name, r := range t.restore {
		restorers[name] = r
	}
	tables = append(tables, &t)
	return &t
}

func onRead([]byte) rowcache.Policy { return rowcache.OnRead }
func dense([]byte) rowcache.Policy  { return rowcache.Dense }
func always([]byte) rowcache.Policy { return rowcache.OnWrite }

// heads caches the head of each list, and leaves its older chunks to the store.
func heads(key []byte) rowcache.Policy {
	if isHead(key) {
		return rowcache.OnWrite
	}
	return rowcache.Never
}

// Cached says when the row cache holds a key.
func Cached(key []byte) rowcache.Policy {
	t := bySpace[key[0]]
	if (key[0] == spaceOwned || key[0] == spaceEngagement) && len(key) > ownedPrefixBytes {
		t = bySection[key[ownedPrefixBytes]]
	}
	if t == nil || t.cached == nil {
		return rowcache.Never
	}
	return t.cached(key)
}

// Reader reads tables as of a state.
type Reader struct {
	record.Reader
	State *State
	// Now is the time by which posts, mutes and filters expire.
	Now int64

	drafts  *accountDrafts // in a Tx, the accounts that are ahead of the batch
	members []Member       // of the chunk of a set that was last read
}

// NewReader reads a store as of the state that it holds.
func NewReader(store kv.Reader) *Reader {
	r := &Reader{}
	r.Reset(store)
	r.State = loadState(r)
	return r
}
