package cluster

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"sync"

	"feedline/engine"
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
}

// registry tells a member's folder from an empty, foreign or older one.
//
// Raft is safe only while no voter forgets its log or its vote, and a node cannot
// know by itself what it has forgotten. So a folder lists all its runs, every node
// records the latest run that it has met of each member, and two nodes talk only
// if each has the run that the other remembers.
type registry struct {
	log *logStore

	lock    sync.Mutex
	run     Run
	records map[string]Record
	unsaved bool
}

// runKey holds the last index that a finished run had on disk.
func runKey(token string) []byte { return []byte("Run/" + token) }

// openRegistry ends the last run at the index that the folder has reached, and begins the next.
func openRegistry(log *logStore, applied uint64) (*registry, error) {
	r := &registry{log: log, records: map[string]Record{}}
	last, err := log.LastIndex()
	if err := errors.Join(err, log.getJSON(runningKey, &r.run), log.getJSON(recordsKey, &r.records)); err != nil {
		return nil, err
	}
	if r.run.Token != "" {
		// One more than the index, since an unset number reads as 0.
		if err := log.SetUint64(runKey(r.run.Token), max(last, applied)+1); err != nil {
			return nil, err
		}
	}
	r.run.Number, r.run.Token = r.run.Number+1, rand.Text()
	return r, log.setJSON(runningKey, r.run)
}

func (r *registry) current() Run {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.run
}

// admit makes this folder the successor of any that was added under its name before index.
func (r *registry) admit(index uint64) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.run.Admitted = index
	return r.log.setJSON(runningKey, r.run)
}

// verdict is how a folder compares with another node's record of it.
type verdict int

const (
	unrecorded verdict = iota // the record is empty, or is of a folder that this one replaced
	recognized
	forgotten // the folder lacks something that it was seen to have
)

func (r *registry) judge(remembered Record) (verdict, error) {
	run := r.current()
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

func (r *registry) get(name string) Record {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.records[name]
}

func (r *registry) all() map[string]Record {
	r.lock.Lock()
	defer r.lock.Unlock()
	return maps.Clone(r.records)
}

// meet records a run that has just proved itself. It is on disk before the two nodes go on.
func (r *registry) meet(name string, met Record) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.records[name].Run == met.Run {
		return nil
	}
	r.records[name] = met
	return r.log.setJSON(recordsKey, r.records)
}

// learn takes what a member or the leader says of it, unless that is out of date.
func (r *registry) learn(name string, news Record) {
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

// save writes what was learnt, which changes too often to be synced each time.
func (r *registry) save() error {
	r.lock.Lock()
	defer r.lock.Unlock()
	if !r.unsaved {
		return nil
	}
	r.unsaved = false
	return r.log.setJSON(recordsKey, r.records)
}

// getJSON leaves target as it is if the setting was never set.
func (l *logStore) getJSON(name []byte, target any) error {
	text, err := l.text(name)
	if err != nil || text == "" {
		return err
	}
	return json.Unmarshal([]byte(text), target)
}

func (l *logStore) setJSON(name []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return l.Set(name, data)
}
