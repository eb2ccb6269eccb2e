package feed

import (
	"bytes"
	"slices"

	"feedline/engine/kv"
)

// Work is counted in keys swept.
const (
	// inlineWork lets an ordinary delete, edit or erasure finish before its reply.
	inlineWork = 64
	// sweepWork keeps a step near a millisecond, which is how long other writes wait for it.
	sweepWork = 32
	// bodyBytesPerWork charges for reading a large post.
	bodyBytesPerWork = 16 << 10
)

type jobKind byte

const (
	jobDelete jobKind = iota // remove a deleted post's reposts and reactions
	jobEdit                  // log an edit under each repost
	jobErase                 // remove what an ended life owned
	jobGroup                 // remove a dropped notification group's actors
	jobAdopt                 // move an absent post's replies to the post
)

// job is the stored remainder of a write of unbounded size, whose visible effect has already happened.
type job struct {
	kind     jobKind
	user     life
	post     uint64 // the post; for an erasure the user's first; for a group its id
	erasedAt uint64
	next     []byte // the key to go on from
}

func (r record) job(j *job) record {
	return r.byte(byte(j.kind)).life(j.user).uint(j.post).uint(j.erasedAt).raw(j.next)
}

func (d *decoder) job() job {
	j := job{kind: jobKind(d.byte()), user: d.life(), post: d.uint(), erasedAt: d.uint(), next: slices.Clone(d.raw())}
	if j.kind > jobAdopt {
		d.fail()
	}
	return j
}

// prefixes lists, in key order, what a job sweeps.
func (j *job) prefixes() []record {
	switch j.kind {
	case jobDelete:
		return []record{repostsOf(j.post).prefix(), key(spaceReactors).u64(j.post)}
	case jobEdit:
		return []record{repostsOf(j.post).prefix()}
	case jobAdopt:
		return []record{repliesTo(j.post).prefix()}
	case jobErase:
		return []record{key(spaceLives).life(j.user), feedTimeline(j.user.id).prefix()}
	default:
		return []record{(&group{user: j.user, id: j.post}).actorsKey()}
	}
}

// startJob does what the operation has work left for, and stores the rest.
func (tx *Tx) startJob(j job) {
	if tx.step(&j) {
		return
	}
	// An edit's job lies under its post, so that a later edit's takes its place.
	k := key(spaceJobs).u64(j.post)
	if j.kind != jobEdit {
		k = key(spaceJobs).u64(tx.next())
	}
	if !tx.has(k) {
		tx.state.jobs++
	}
	tx.set(k, tx.value().job(&j))
}

// step sweeps until the work runs out, and reports whether the job is done.
// The scan does not see the step's own deletes, so each sweeper checks that its key still stands.
func (tx *Tx) step(j *job) (done bool) {
	done = true
	for _, prefix := range j.prefixes() {
		from := []byte(prefix)
		if bytes.Compare(j.next, from) > 0 {
			from = j.next
		}
		tx.each(from, kv.End(prefix), ascending, func(key []byte, value *decoder) bool {
			if done = tx.work > 0; done {
				tx.work--
				tx.sweepKey(j, key, value)
			} else {
				j.next = slices.Clone(key)
			}
			value.raw()
			return done
		})
		if !done {
			return false
		}
	}
	if j.kind == jobErase {
		tx.finishErasure(j)
	}
	return true
}

func (tx *Tx) sweepKey(j *job, key []byte, value *decoder) {
	switch {
	case key[0] == spaceLives:
		tx.sweepOwned(j, key, value)
	case key[0] == spaceReactors:
		rest := decode(key[ownerKeyBytes:])
		kind := rest.text()
		tx.removeReaction(rest.life(), j.post, kind)
	case j.kind == jobAdopt:
		tx.relink(decodeItemAt(key, value).seq)
	case j.kind == jobEdit:
		if p := tx.storedPost(decodeItemAt(key, value).seq); p != nil {
			tx.record(changeEdit, p)
		}
	default:
		if it := decodeItemAt(key, value); j.kind == jobDelete || it.author == j.user.id && it.seq < j.erasedAt {
			tx.removeStored(it.seq)
		}
	}
}

// Sweep takes one step of the stored jobs, each in its turn.
type Sweep struct{ outcome }

func (*Sweep) decide(tx *Tx) error {
	for tx.work = sweepWork; tx.work > 0 && tx.state.jobs > 0 && tx.err == nil; tx.work-- {
		var j job
		found := false
		tx.underFrom(key(spaceJobs), record{}.u64(tx.state.lastJob+1), func(rest, d *decoder) bool {
			tx.state.lastJob, j, found = rest.u64(), d.job(), true
			return false
		})
		switch k := key(spaceJobs).u64(tx.state.lastJob); {
		case !found:
			tx.state.lastJob = 0
		case tx.step(&j):
			tx.state.jobs--
			tx.batch.Delete(k)
		default:
			tx.set(k, tx.value().job(&j))
		}
	}
	return nil
}

// Prune takes one step of a pass that drops old change-log entries and, if
// Before is set, the posts older than it. Its result's ID is the next step's
// From, or nil at the end of the pass.
type Prune struct {
	outcome
	From   []byte
	Before int64
}

func (op *Prune) decide(tx *Tx) error {
	tx.work = sweepWork
	from := op.From
	for _, space := range []byte{spaceChanges, spaceTimelines} {
		if space == spaceTimelines && op.Before == 0 {
			break
		}
		if bytes.Compare(from, key(space)) < 0 {
			from = key(space)
		}
		if op.result.ID = op.pruneSpace(tx, from, key(space+1)); op.result.ID != nil {
			break
		}
	}
	return nil
}

// pruneSpace looks at each feed's oldest entries, and skips to the next feed
// at the first that is young enough. It returns where it ran out of work, or nil.
func (op *Prune) pruneSpace(tx *Tx, from, end []byte) []byte {
	s := tx.scan()
	defer s.close()
	for from != nil && tx.work > 0 {
		lower := from
		from = nil
		s.each(lower, end, ascending, func(key []byte, value *decoder) bool {
			if tx.work--; !op.pruneKey(tx, key, value) {
				from = kv.End(key[:min(ownerKeyBytes, len(key))])
			} else if tx.work <= 0 {
				from = append(slices.Clone(key), 0)
			}
			return from == nil
		})
	}
	return from
}

// pruneKey drops an entry if it is old enough, and reports whether it was.
func (op *Prune) pruneKey(tx *Tx, key []byte, value *decoder) bool {
	if key[0] == spaceTimelines {
		it := decodeItemAt(key, value)
		if it.time < op.Before {
			tx.removeStored(it.seq)
		}
		return it.time < op.Before
	}
	c := value.change(decode(key[min(ownerKeyBytes, len(key)):]).u64())
	if c.at >= tx.now-changesLifeMs {
		return false
	}
	tx.state.pruned = max(tx.state.pruned, c.arrival.seq)
	tx.batch.Delete(key)
	return true
}
