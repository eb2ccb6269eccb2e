package schema

import (
	"slices"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/record"
)

const (
	spaceState  = 'S'
	spaceUndone = 'U'
)

var _ = Define(Table{Spaces: []byte{spaceState, spaceUndone}})

// State is the stored counters, and what every read must know of unfinished work.
// Once a commit has handed one out, it is never changed.
type State struct {
	Seq      uint64 // the last sequence number used; every operation takes at least one
	Clock    int64  // no post has a later time
	accounts uint32
	// highestID is the highest decimal id in use, so that a higher one needs no look-up.
	highestID uint64

	Jobs          int64
	lastJob       uint64 // the job that was swept last, so that jobs take turns
	LastBackdated uint64
	Pruned        uint64 // change logs may lack changes up to here
	NextExpiry    int64  // no post expires before this; 0 if none does

	marked  [marks]idset.Set
	Erasing map[uint32]Erasure
	undone  []SeqRange // oldest first
	// Archive is nil if the store has never had one.
	Archive *ArchiveHeader
}

// SeqRange is the sequence numbers strictly between two.
type SeqRange struct{ After, Before uint64 }

// Head is the position of the latest arrival. Every later post that is not backdated is above it.
func (s *State) Head() Position { return Position{s.Clock, s.Seq} }

// WasUndone reports whether a crash may have used a number and then undone it.
func (s *State) WasUndone(seq uint64) bool {
	return slices.ContainsFunc(s.undone, func(r SeqRange) bool { return r.After < seq && seq < r.Before })
}

func (s *State) append(r record.Bytes) record.Bytes {
	return r.Uint(s.Seq).Int(s.Clock).ID(s.accounts).Uint(s.highestID).Int(s.Jobs).Uint(s.lastJob).Uint(s.LastBackdated).Uint(s.Pruned).Int(s.NextExpiry)
}

func decodeState(d *record.Decoder) State {
	s := State{
		Seq: d.Uint(), Clock: d.Int(), accounts: d.ID(), highestID: d.Uint(),
		Jobs: d.Int(), lastJob: d.Uint(), LastBackdated: d.Uint(), Pruned: d.Uint(),
	}
	if !d.OK() { // a migration leaves the record as it was
		s.NextExpiry = d.Int()
	}
	return s
}

func (tx *Tx) putState() { tx.Set(record.Key(spaceState), tx.state.append(tx.Value())) }

func loadState(r *Reader) *State {
	var s State
	r.Read(record.Key(spaceState), func(d *record.Decoder) { s = decodeState(d) })
	s.Erasing, s.marked, s.Archive = loadErasures(r), loadMarks(r), LoadArchiveHeader(r)
	r.Under(record.Key(spaceUndone), nil, func(rest, d *record.Decoder) bool {
		s.undone = append(s.undone, SeqRange{Before: rest.U64(), After: d.Uint()})
		return true
	})
	return &s
}

const (
	// bootGap is more sequence numbers than can be used between two syncs.
	bootGap = 1 << 32
	// seqPerMs keeps the sequence near the time in microseconds. Ids made from it
	// then avoid an app's own small ids, fit a JavaScript number, and are not
	// used again when an old backup is restored.
	seqPerMs = 1000
	// maxUndone is how many restarts are told apart. Cursors from before those must reload.
	maxUndone = 64
)

// SkipUndone moves the sequence past every number that a crash may have undone.
func (tx *Tx) SkipUndone() {
	s := tx.State
	skipped := SeqRange{After: s.Seq - 1, Before: max(s.Seq+bootGap, uint64(tx.Now)*seqPerMs)}
	s.Seq, s.undone = skipped.Before, append(slices.Clip(s.undone), skipped)
	if len(s.undone) > maxUndone {
		tx.Delete(record.Key(spaceUndone).U64(s.undone[0].Before))
		s.Pruned, s.undone = max(s.Pruned, s.undone[0].Before), s.undone[1:]
	}
	tx.Set(record.Key(spaceUndone).U64(skipped.Before), tx.Value().Uint(skipped.After))
}

// Backlog is how many jobs are unfinished. Posts that may have expired count as one.
func (s *State) Backlog(now int64) int64 {
	if s.NextExpiry != 0 && s.NextExpiry <= now {
		return s.Jobs + 1
	}
	return s.Jobs
}
