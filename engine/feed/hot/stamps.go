package hot

// stamps hold, for stripes of keys, the sequence at the last install that touched one.
//
// A read loads from the store outside the lock, so a write can be installed
// between the load and caching it. The read then finds a stamp later than the
// state that it started from, uses what it loaded, and does not cache it.
type stamps []uint64

type stampKind uint64

const (
	stampTimeline stampKind = iota
	stampChangeLog
	stampPost
	stampCounts
	stampKinds
)

const stampStripes = 4096

func (m *memory) stamp(kind stampKind, id uint64) {
	m.stamps[uint64(kind)*stampStripes+id%stampStripes] = m.state.Load().Seq
}

// after reports whether the key may have been written after seq.
func (s stamps) after(kind stampKind, id, seq uint64) bool {
	return s == nil || s[uint64(kind)*stampStripes+id%stampStripes] > seq
}

// MayHaveChanges reports whether a feed's change log may have entries after seq.
func (v View) MayHaveChanges(feed uint32, seq uint64) bool {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	return v.m.stamps.after(stampChangeLog, uint64(feed), seq)
}
