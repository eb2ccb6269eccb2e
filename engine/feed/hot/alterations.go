package hot

import (
	"math"

	"feedline/engine/feed/schema"
)

// maxAlterations is how many a reader can fall behind before their inboxes are judged again regardless.
const maxAlterations = 1 << 12

// alterations is a ring of the latest writes that may change verdicts which inboxes hold. Nobody is
// visited when one is made. Each reader goes through the new ones at their next read.
type alterations struct {
	ring []alteration
	next uint64
	// forgotten is the latest commit of which the ring may lack one.
	forgotten uint64
}

type alteration struct {
	schema.Alteration
	commit uint64
}

func (l *alterations) add(a schema.Alteration, commit uint64) {
	if l.ring == nil {
		l.ring = make([]alteration, maxAlterations)
	}
	slot := &l.ring[l.next%maxAlterations]
	l.forgotten, *slot = max(l.forgotten, slot.commit), alteration{a, commit}
	l.next++
}

// mayHave reports whether one that was made after a sequence number may pass a test.
func (l *alterations) mayHave(after uint64, passes func(schema.Alteration) bool) bool {
	if after < l.forgotten {
		return true
	}
	for back := range min(l.next, maxAlterations) {
		if a := l.ring[(l.next-1-back)%maxAlterations]; a.commit <= after {
			break
		} else if passes(a.Alteration) {
			return true
		}
	}
	return false
}

// Involved is a Bloom filter of the accounts on which a reader's inboxes' verdicts depend. It need not have those that the reader follows.
type Involved [4]uint64

// Everyone is for an inbox of which nothing is known.
var Everyone = Involved{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}

func bloomBits(account uint32) (a, b uint8) {
	hash := account * 0x9e3779b1
	return uint8(hash >> 24), uint8(hash >> 16)
}

// Add takes in an account.
func (f *Involved) Add(account uint32) {
	a, b := bloomBits(account)
	f[a/64] |= 1 << (a % 64)
	f[b/64] |= 1 << (b % 64)
}

// Join takes in all of another's.
func (f *Involved) Join(other *Involved) {
	for i := range f {
		f[i] |= other[i]
	}
}

func (f *Involved) mayHave(account uint32) bool {
	a, b := bloomBits(account)
	return f[a/64]>>(a%64)&(f[b/64]>>(b%64))&1 != 0
}

// altered takes a reader's new alterations, and reports whether one may concern them.
func (m *memory) altered(r *Reader) bool {
	from, words := r.altered, r.Filters.HasWords()
	if r.altered = m.alterations.next; r.altered-from > maxAlterations {
		return true
	}
	for ; from < r.altered; from++ {
		a := m.alterations.ring[from%maxAlterations]
		if (a.Kind != schema.ChangeEdit || words) && (r.Involved.mayHave(a.Account) || a.Kind != schema.ChangeStrangers && r.follows.Has(a.Account)) {
			return true
		}
	}
	return false
}

// AlteredSince reports whether an alteration after a sequence number may concern some accounts. Edits count if words do.
func (v View) AlteredSince(seq uint64, accounts *Involved, words bool) bool {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	return v.m.stamps == nil || v.m.alterations.mayHave(seq, func(a schema.Alteration) bool {
		return (a.Kind != schema.ChangeEdit || words) && accounts.mayHave(a.Account)
	})
}

// LastAltered is the sequence number at the latest erasure or alteration other than an edit, since memory was reset.
func (v View) LastAltered() uint64 {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	return max(v.m.lastErasure, v.m.lastAltered)
}
