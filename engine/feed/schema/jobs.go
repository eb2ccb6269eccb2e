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

var _ = define(table{spaces: []byte{spaceJobs}})

// Work is counted in keys swept.
const (
	// InlineWork lets an ordinary delete, edit or erasure finish before its reply.
	InlineWork = 64
	// sweepWork keeps a step near a millisecond, which is how long other writes wait for it.
	sweepWork = 32
	// bodyBytesPerWork charges for a large post.
	bodyBytesPerWork = 16 << 10
)

// jobKind is stored. Each table numbers its own.
type jobKind byte

type job struct {
	kind     jobKind
	user     Incarnation
	post     uint64   // the post; for an erasure the user's first; for a group its id
	erasedAt uint64   // for a reload, its kind
	next     []byte   // the key to go on from
	told     []uint32 // for an account's reloads, the feeds that have had theirs, ascending
}

// sweeper is what a kind of job does.
type sweeper struct {
	// Each part may be nil. They run in this order, and those that return false have run out of work.
	drain    func(tx *Tx, j *job) (done bool)
	prefixes func(j *job) []record.Bytes // in key order
	// sweep must check that its key still stands, since the scan does not see the step's own deletes.
	sweep  func(tx *Tx, j *job, key []byte, value *record.Decoder)
	finish func(tx *Tx, j *job) (done bool)
	// perPost stores the job under its post, and perAccount under its account and kind of reload, so that a later one takes its place.
	perPost, perAccount bool
	// freeKeys is how many keys follow each that counts as work, for a sweep that mostly just reads them.
	freeKeys int
}

func (j *job) append(r record.Bytes) record.Bytes {
	if r = j.user.append(r.Byte(byte(j.kind))).Uint(j.post).Uint(j.erasedAt); j.kind == jobReloadAccount {
		r = r.IDs(j.told)
	}
	return r.Raw(j.next)
}

func decodeJob(d *record.Decoder) job {
	j := job{kind: jobKind(d.Byte()), user: decodeIncarnation(d), post: d.Uint(), erasedAt: d.Uint()}
	if j.kind == jobReloadAccount {
		j.told = d.IDs(nil)
	}
	j.next = slices.Clone(d.Raw())
	if _, known := sweepers[j.kind]; !known {
		d.Fail()
	}
	return j
}

// startJob does what the operation has work left for, and stores the rest.
func (tx *Tx) startJob(j job) {
	if j.step(tx) {
		return
	}
	key := record.Key(spaceJobs)
	switch s := sweepers[j.kind]; {
	case s.perPost:
		key = key.U64(j.post)
	case s.perAccount:
		key = key.U32(aboveAnySeq | uint32(j.reload())).U32(j.user.ID)
	default:
		key = key.U64(tx.NextSeq())
	}
	if !tx.Has(key) {
		tx.state.Jobs++
	}
	tx.set(key, j.append(tx.value()))
}

// step sweeps until the work runs out, and reports whether the job is done.
func (j *job) step(tx *Tx) (done bool) {
	s, done := sweepers[j.kind], true
	if s.drain != nil && !s.drain(tx, j) {
		return false
	} else if s.prefixes == nil {
		return true
	}
	keys := 0
	for _, prefix := range s.prefixes(j) {
		from := []byte(prefix)
		if bytes.Compare(j.next, from) > 0 {
			from = j.next
		}
		tx.Each(from, kv.End(prefix), record.Ascending, func(key []byte, value *record.Decoder) bool {
			if done = tx.work > 0; done {
				if keys%(1+s.freeKeys) == 0 {
					tx.work--
				}
				keys++
				s.sweep(tx, j, key, value)
			} else {
				j.next = slices.Clone(key)
			}
			value.Raw()
			return done
		})
		if !done {
			return false
		}
	}
	return s.finish == nil || s.finish(tx, j)
}

// Step deletes some expired posts, and does a bounded part of the stored jobs, each in its turn.
func (jobTable) Step(tx *Tx) {
	tx.work = sweepWork
	sweepExpired(tx)
	for tx.work = sweepWork; tx.work > 0 && tx.state.Jobs > 0 && tx.Err == nil; tx.work-- {
		var j job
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
			tx.delete(key)
		default:
			tx.set(key, j.append(tx.value()))
		}
	}
}

// Prune takes one step of a pass that drops old change-log entries and, if before
// is not 0, the posts older than it. It returns where the next step starts, or nil at the end.
func (jobTable) Prune(tx *Tx, from []byte, before int64) (next []byte) {
	tx.work = sweepWork
	next = pruneSpace(tx, spaceChanges, from, func(key []byte, value *record.Decoder) bool { return pruneChange(tx, key, value) })
	if next != nil || before == 0 {
		return next
	}
	return pruneSpace(tx, spaceTimelines, from, func(key []byte, value *record.Decoder) bool {
		it := decodeItemAt(key, value)
		if it.Time < before {
			removeStored(tx, it.Seq)
		}
		return it.Time < before
	})
}

// pruneSpace offers each feed's oldest entries to drop, and skips to the next feed
// at the first that is kept. It returns where it ran out of work, or nil.
func pruneSpace(tx *Tx, space byte, from []byte, drop record.Visitor) []byte {
	if bytes.Compare(from, record.Key(space)) < 0 {
		from = record.Key(space)
	}
	s := tx.Scan()
	defer s.Close()
	for from != nil && tx.work > 0 {
		lower := from
		from = nil
		s.Each(lower, record.Key(space+1), record.Ascending, func(key []byte, value *record.Decoder) bool {
			if tx.work--; !drop(key, value) {
				from = kv.End(key[:min(timelinePrefixBytes, len(key))])
			} else if tx.work <= 0 {
				from = append(slices.Clone(key), 0)
			}
			return from == nil
		})
	}
	return from
}
