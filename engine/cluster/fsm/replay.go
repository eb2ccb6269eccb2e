package fsm

import (
	"math"
	"slices"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/oplog"
)

// Exact is the ExactBelow of a node whose data is all as the log's writers had it.
const Exact = math.MaxUint64

// ExactBelow is the index of the first entry that may have had other results here than it had when it was written.
//
// The first release swept an erasure in other steps, and steps take sequence numbers, which become
// post ids. All its other entries replay as they ran. So nodes with one ExactBelow hold the same data.
func (m *Machine) ExactBelow() uint64 { return m.exactBelow.Load() }

// replaysErasure reports whether an entry of the first release starts an erasure, or changes feeds during one.
func (m *Machine) replaysErasure(entry oplog.Entry) bool {
	return entry.Version == oplog.Released && slices.ContainsFunc(entry.Proposals, func(p *engine.Proposal) bool {
		return slices.ContainsFunc(p.Ops, m.meetsErasure)
	})
}

func (m *Machine) meetsErasure(op engine.Op) bool {
	if op.Multi != nil {
		return slices.ContainsFunc(op.Multi.Ops, m.meetsErasure)
	}
	_, erases := op.Feed.(*write.Erase)
	return erases || op.Feed != nil && len(m.config.Engine.Feeds.Memory.State().Erasing) > 0
}
