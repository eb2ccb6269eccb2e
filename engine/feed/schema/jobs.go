package schema

import (
	"bytes"
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

const (
	spaceJobs = 'J'
	// aboveAnySeq begins the keys of jobs that are stored under an account.
	aboveAnySeq = 1 << 31
)

// Jobs holds the remainders of writes of unbounded size, whose visible effects have already happened.
var Jobs jobTable

type jobTable struct{}

var _ = Define(Table{Spaces: []byte{spaceJobs}})

// Work is counted in keys swept.
const (
	// InlineWork lets an ordinary delete, edit or erasure finish before its reply.
	InlineWork = 64
	// SweepWork keeps a step near a millisecond, which is how long other writes wait for it.
	SweepWork = 32
	// BodyBytesPerWork charges for a large post.
	BodyBytesPerWork = 16 << 10
)

// JobKind is stored. Each table numbers its own.
type JobKind byte

// Job is the state of one sweep.
type Job struct {
	Kind     JobKind
	User     Incarnation
	Post     uint64   // the post; for an erasure the user's first; for a group its id
	ErasedAt uint64   // for a reload, its kind
	Next     []byte   // the key to go on from
	Told     []uint32 // for an account's reloads, the feeds that have had theirs, ascending
}

// Sweeper is what a kind of job does.
type Sweeper struct {
	// Each part may be nil. They run in this order, and those that return false have run out of work.
	Drain    func(tx *Tx, j *Job) (done bool)
	Prefixes func(j *Job) []record.Bytes // in key order
	// Sweep must check that its key still stands, since the scan does not see the step's own deletes.
	Sweep  func(tx *Tx, j *Job, key []byte, value *record.Decoder)
	Finish func(tx *Tx, j *Job) (done bool)
	// PerPost stores the job under its post, and PerAccount under its account and kind of reload, so that a later one takes its place.
	PerPost, PerAccount bool
	// FreeKeys is how many keys follow each that counts as work, for a sweep that mostly just reads them.
	FreeKeys int
}

func (j *Job) append(r record.Bytes) record.Bytes {
	if r = j.User.Append(r.Byte(byte(j.Kind))).Uint(j.Post).Uint(j.ErasedAt); sweepers[j.Kind].PerAccount {
		r = r.IDs(j.Told)
	}
	return r.Raw(j.Next)
}

func decodeJob(d *record.Decoder) Job {
	j := Job{Kind: JobKind(d.Byte()), User: DecodeIncarnation(d), Post: d.Uint(), ErasedAt: d.Uint()}
	if sweepers[j.Kind].PerAccount {
		j.Told = d.IDs(nil)
	}
	j.Next = slices.Clone(d.Raw())
	if _, known := sweepers[j.Kind]; !known {
		d.Fail()
	}
	return j
}

// StartJob does what the operation has work left for, and stores the rest.
func (tx *Tx) StartJob(j Job) {
	if j.step(tx) {
		return
	}
	key := record.Key(spaceJobs)
	switch s := sweepers[j.Kind]; {
	case s.PerPost:
		key = key.U64(j.Post)
	case s.PerAccount:
		key = key.U32(aboveAnySeq | uint32(j.Reload())).U32(j.User.ID)
	default:
		key = key.U64(tx.NextSeq())
	}
	if !tx.Has(key) {
		tx.state.Jobs++
	}
	tx.Set(key, j.append(tx.Value()))
}

// step sweeps until the work runs out, and reports whether the job is done.
func (j *Job) step(tx *Tx) (done bool) {
	s, done := sweepers[j.Kind], true
	if s.Drain != nil && !s.Drain(tx, j) {
		return false
	} else if s.Prefixes == nil {
		return true
	}
	keys := 0
	for _, prefix := range s.Prefixes(j) {
		from := []byte(prefix)
		if bytes.Compare(j.Next, from) > 0 {
			from = j.Next
		}
		tx.Each(from, kv.End(prefix), record.Ascending, func(key []byte, value *record.Decoder) bool {
			if done = tx.Work > 0; done {
				if keys%(1+s.FreeKeys) == 0 {
					tx.Work--
				}
				keys++
				s.Sweep(tx, j, key, value)
			} else {
				j.Next = slices.Clone(key)
			}
			value.Raw()
			return done
		})
		if !done {
			return false
		}
	}
	return s.Finish == nil || s.Finish(tx, j)
}

// Step does a bounded part of the stored jobs, each in its turn.
func (jobTable) Step(tx *Tx) {
	for tx.Work = SweepWork; tx.Work > 0 && tx.state.Jobs > 0 && tx.Err == nil; tx.Work-- {
		var j Job
		found := false
		tx.Under(record.Key(spaceJobs), record.Bytes{}.U64(tx.state.lastJob+1), func(rest, d *record.Decoder) bool {
			tx.state.lastJob, j, found = rest.U64(), decodeJob(d), true
			return false
		})
		switch key := record.Key(spaceJobs).U64(tx.state.lastJob); {
		case !found || tx.Err != nil:
			tx.state.lastJob = 0
		case j.step(tx):
			tx.state.Jobs--
			tx.Delete(key)
		default:
			tx.Set(key, j.append(tx.Value()))
		}
	}
}

// Reload is the kind of change that a job logs.
func (j *Job) Reload() ChangeKind { return ChangeKind(j.ErasedAt) }

// Put stores a job as it is, for a migration.
func (jobTable) Put(tx *Tx, id uint64, j *Job) {
	tx.Set(record.Key(spaceJobs).U64(id), j.append(tx.Value()))
}
