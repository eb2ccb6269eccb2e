package peer

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"sync"

	"feedline/engine"
	"feedline/engine/cluster/storage"
)

// Run is one start of a node on one folder.
type Run struct {
	// Admitted is the log index at which the folder was added, or 0 for a first member's.
	Admitted uint64
	Number   uint64 // counts the folder's starts
	Token    string // random; empty if no run is known
}

func (r Run) follows(other Run) bool {
	return cmp.Or(cmp.Compare(r.Admitted, other.Admitted), cmp.Compare(r.Number, other.Number)) > 0
}

// Record is what one node remembers of a member.
type Record struct {
	Run Run
	// Stored is a committed index that the member had on disk during that run.
	Stored uint64
	Limits engine.Limits
	// Known is the highest cluster version that its release can apply.
	Known engine.Version
}

// Registry tells a member's folder from an empty, foreign or older one.
//
// Raft is safe only while no voter forgets its log or its vote, and a node cannot
// know by itself what it has forgotten. So a folder lists all its runs, every node
// records the latest run that it has met of each member, and two nodes talk only
// if each has the run that the other remembers.
type Registry struct {
	log storage.Log

	lock    sync.Mutex
	run     Run
	records map[string]Record
	unsaved bool
}

var (
	runningKey = []byte("Running") // the latest Run
	recordsKey = []byte("Records") // each member's Record
)

// runKey holds the last index that a finished run had on disk.
func runKey(token string) []byte { return []byte("Run/" + token) }

// OpenRegistry ends the last run at the index that the folder has reached, and begins the next.
func OpenRegistry(log storage.Log, applied uint64) (*Registry, error) {
	r := &Registry{log: log, records: map[string]Record{}}
	last, err := log.LastIndex()
	if err := errors.Join(err, log.GetJSON(runningKey, &r.run), log.GetJSON(recordsKey, &r.records)); err != nil {
		return nil, err
	}
	if r.run.Token != "" {
		// One more than the index, since an unset number reads as 0.
		if err := log.SetUint64(runKey(r.run.Token), max(last, applied)+1); err != nil {
			return nil, err
		}
	}
	r.run.Number, r.run.Token = r.run.Number+1, rand.Text()
	return r, log.SetJSON(runningKey, r.run)
}

// Current is this run.
func (r *Registry) Current() Run {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.run
}

// admit makes this folder the successor of any that was added under its name before index.
func (r *Registry) admit(index uint64) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.run.Admitted = index
	return r.log.SetJSON(runningKey, r.run)
}

// verdict is how a folder compares with another node's record of it.
type verdict int

const (
	unrecorded verdict = iota // the record is empty, or is of a folder that this one replaced
	recognized
	forgotten // the folder lacks something that it was seen to have
)

func (r *Registry) judge(remembered Record) (verdict, error) {
	run := r.Current()
	switch remembered.Run.Token {
	case run.Token:
		return recognized, nil
	case "":
		return unrecorded, nil
	}
	end, err := r.log.GetUint64(runKey(remembered.Run.Token))
	switch {
	case end > remembered.Stored:
		return recognized, err
	case remembered.Run.Admitted < run.Admitted:
		return unrecorded, err
	}
	return forgotten, err
}

// Get is empty for a node that was never met.
func (r *Registry) Get(name string) Record {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.records[name]
}

// All returns a copy of the records.
func (r *Registry) All() map[string]Record {
	r.lock.Lock()
	defer r.lock.Unlock()
	return maps.Clone(r.records)
}

// meet records a run that has just proved itself. It is on disk before the two nodes go on.
func (r *Registry) meet(name string, met Record) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.records[name].Run == met.Run {
		return nil
	}
	r.records[name] = met
	return r.log.SetJSON(recordsKey, r.records)
}

// Learn takes what a member or the leader says of it, unless that is out of date.
func (r *Registry) Learn(name string, news Record) {
	r.lock.Lock()
	defer r.lock.Unlock()
	known := r.records[name]
	if known.Run == news.Run {
		news.Stored = max(news.Stored, known.Stored)
	} else if !news.Run.follows(known.Run) {
		return
	}
	r.records[name], r.unsaved = news, r.unsaved || news != known
}

// Save writes what was learnt, which changes too often to be synced each time.
func (r *Registry) Save() error {
	r.lock.Lock()
	defer r.lock.Unlock()
	if !r.unsaved {
		return nil
	}
	r.unsaved = false
	return r.log.SetJSON(recordsKey, r.records)
}
