package hot

import (
	"bytes"
	"math"

	"feedline/engine/feed/encoded"
	"feedline/engine/feed/schema"
)

// noCounts stands in a row for the tally of a post that has none.
const noCounts arenaRef = 1

const minTallyChunks = 16

var emptyTally = encoded.AppendTally(nil, &schema.PostCounts{})

func (m *memory) tallyOf(r *row) encoded.Tally {
	if r.counts == noCounts {
		return emptyTally
	}
	return m.tallies.get(r.counts)
}

func (m *memory) keepTally(r *row, t encoded.Tally) {
	r.counts, r.engagement = noCounts, 0
	if !bytes.Equal(t, emptyTally) {
		r.counts = m.keep(&m.tallies, t)
	}
	// Each like leaves a dead tally behind, so they must not wait for memory to fill.
	if len(m.tallies.chunks) > minTallyChunks+len(m.posts.slabs) {
		m.dropChunk(&m.tallies)
	}
	if t.Prediction() == 1 && t.Sum() < math.MaxUint32 {
		r.engagement = uint32(1 + t.Sum())
	}
}

// Tally returns a post's counts, or nil if memory does not hold them.
func (v View) Tally(seq uint64, hint schema.Handle) encoded.Tally {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	if r := v.m.posts.find(seq, hint); r != nil {
		return v.m.tallyOf(r)
	}
	return nil
}

// KeepTally caches counts that were read as of a state.
func (v View) KeepTally(asOf *schema.State, seq uint64, hint schema.Handle, t encoded.Tally) {
	m := v.m
	m.exclusive(func() {
		if r := m.posts.find(seq, hint); r != nil && !m.stamps.after(stampCounts, seq, asOf.Seq) {
			m.keepTally(r, t)
		}
	})
}
