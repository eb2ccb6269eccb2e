package feed

import "slices"

// state is the stored counters, and what every read must know of unfinished work.
// Memory holds one that is never changed; a commit replaces it.
type state struct {
	seq      uint64 // the last sequence number used; every operation takes at least one
	clock    int64  // no post has a later time
	accounts uint32
	// highestID is the highest decimal id in use, so that a higher one needs no look-up.
	highestID uint64

	jobs          int64
	lastJob       uint64 // the job that was swept last, so that jobs take turns
	lastBackdated uint64
	pruned        uint64 // change logs may lack changes up to here

	erasing map[uint32]erasure
	undone  []seqRange // oldest first
}

// erasure is an account whose earlier lives are still being swept.
type erasure struct {
	generation uint32 // the present one
	seq        uint64 // the account's posts below this are dead
	jobs       int64
}

// seqRange is the numbers strictly between two, which a crash may have used and undone.
type seqRange struct{ after, before uint64 }

// head is the position of the latest arrival. Every later post that is not backdated is above it.
func (s *state) head() position { return position{s.clock, s.seq} }

// erased reports whether an erasure has killed the post with this author and sequence number.
func (s *state) erased(author uint32, seq uint64) bool {
	return len(s.erasing) > 0 && seq < s.erasing[author].seq
}

// killed reports whether an erasure has killed the item or, for a repost, its original.
func (s *state) killed(it *item) bool {
	return len(s.erasing) > 0 && (s.erased(it.author, it.seq) || it.is(isRepost) && s.erased(it.other, it.target))
}

// ended reports whether a life that a key names is over.
func (s *state) ended(l life) bool { return l.generation < s.erasing[l.id].generation }

func (s *state) wasUndone(seq uint64) bool {
	return slices.ContainsFunc(s.undone, func(r seqRange) bool { return r.after < seq && seq < r.before })
}

func (r record) state(s *state) record {
	return r.uint(s.seq).int(s.clock).id(s.accounts).uint(s.highestID).
		int(s.jobs).uint(s.lastJob).uint(s.lastBackdated).uint(s.pruned)
}

func (d *decoder) state() state {
	return state{
		seq: d.uint(), clock: d.int(), accounts: d.id(), highestID: d.uint(),
		jobs: d.int(), lastJob: d.uint(), lastBackdated: d.uint(), pruned: d.uint(),
	}
}

func (r record) erasure(e erasure) record { return r.id(e.generation).uint(e.seq).int(e.jobs) }

func (f *facts) storedState() *state {
	var s state
	f.read(key(spaceState), func(d *decoder) { s = d.state() })
	s.erasing = map[uint32]erasure{}
	f.under(key(spaceErasures), func(rest, d *decoder) bool {
		s.erasing[rest.u32()] = erasure{d.id(), d.uint(), d.int()}
		return true
	})
	f.under(key(spaceUndone), func(rest, d *decoder) bool {
		s.undone = append(s.undone, seqRange{before: rest.u64(), after: d.uint()})
		return true
	})
	return &s
}
