package feed

import "feedline/engine/kv"

// Moment is feeds at one point in the order of writes, apart from what the store has.
type Moment struct{ state *state }

// Moment is the present one. It goes with a snapshot of the store that is taken before the next write.
func (sv *Service) Moment() (now Moment) {
	m := sv.memory.Load()
	m.shared(func() { now.state = m.state })
	return now
}

// Moment writes all that has been decided into the batch, and returns the moment that goes with that.
func (tx *Tx) Moment() Moment {
	if tx.state.seq != tx.finished {
		_ = tx.Finish() // a failure is kept, and fails the commit
	}
	state := tx.state
	tx.ownErasing = false // it is shared now
	return Moment{&state}
}

// At returns feeds as they were at a moment. It reads everything from stored, and caches nothing.
func (sv *Service) At(moment Moment, stored kv.Reader) *Service {
	view := &Service{node: sv.node, reader: stored, coldReads: sv.coldReads}
	view.memory.Store(newEmptyMemory(sv.node, moment.state))
	return view
}
