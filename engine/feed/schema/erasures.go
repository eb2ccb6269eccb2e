package schema

import (
	"maps"
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

const (
	spaceErasures = 'E'
	spacePurges   = 'G' // removed by each node for itself, and never read by a write
	SpaceOwned    = 'L'
	// SpaceEngagement has the owned lists that each like rewrites. Among the follows, compacting them would rewrite those too.
	SpaceEngagement = 'e'

	jobErase JobKind = 2

	// OwnedPrefixBytes is the length of an incarnation's prefix: the space, the id and the generation.
	OwnedPrefixBytes = 1 + 4 + 4
)

// Erasures holds the accounts that are being erased. What an account owns lies under its
// incarnation, so an erasure is a new incarnation now and a sweep of a few key ranges later.
var Erasures erasureTable

type erasureTable struct{}

var _ = Define(Table{
	Spaces: []byte{spaceErasures, spacePurges, SpaceOwned, SpaceEngagement},
	Jobs: map[JobKind]Sweeper{jobErase: {
		Prefixes: func(j *Job) []record.Bytes {
			return []record.Bytes{
				MentionsOf(j.User).Prefix(), j.User.prefix(), FeedTimeline(j.User.ID).Prefix(), DirectsTo(j.User).Prefix(), j.User.Engagement(),
			}
		},
		Drain: drainErased, Sweep: sweepErased, Finish: finishErasure,
	}},
})

// Incarnation is an account between two erasures. A key that holds an earlier
// one is dead, whether or not the sweep has reached it.
type Incarnation struct{ ID, Generation uint32 }

func (i Incarnation) Append(r record.Bytes) record.Bytes { return r.U32(i.ID).U32(i.Generation) }
func (i Incarnation) prefix() record.Bytes               { return i.Append(record.Key(SpaceOwned)) }
func (i Incarnation) Engagement() record.Bytes           { return i.Append(record.Key(SpaceEngagement)) }
func (i Incarnation) Key(section byte) record.Bytes      { return i.prefix().Byte(section) }

func (i Incarnation) Packed() uint64   { return uint64(i.ID)<<32 | uint64(i.Generation) }
func Unpack(packed uint64) Incarnation { return Incarnation{uint32(packed >> 32), uint32(packed)} }

func DecodeIncarnation(d *record.Decoder) Incarnation { return Incarnation{d.U32(), d.U32()} }

// Erasure is an account whose earlier incarnations are still being swept.
type Erasure struct {
	generation uint32 // the present one
	Seq        uint64 // the account's posts below this are dead
	jobs       int64
}

// Ended reports whether an incarnation that a key names is over.
func (s *State) Ended(i Incarnation) bool { return i.Generation < s.Erasing[i.ID].generation }

// Killed reports whether an erasure has killed the item or, for a repost, its original.
func (s *State) Killed(it *Item) bool {
	return len(s.Erasing) > 0 && (it.Seq < s.Erasing[it.Author].Seq || it.Is(IsRepost) && it.Target < s.Erasing[it.Other].Seq)
}

func loadErasures(r *Reader) map[uint32]Erasure {
	erasing := map[uint32]Erasure{}
	r.Under(record.Key(spaceErasures), nil, func(rest, d *record.Decoder) bool {
		erasing[rest.U32()] = Erasure{d.ID(), d.Uint(), d.Int()}
		return true
	})
	return erasing
}

// putErasure records an account's unfinished erasure, or its end.
func putErasure(tx *Tx, id uint32, e Erasure) {
	if !tx.ownsErasing {
		tx.state.Erasing, tx.ownsErasing = maps.Clone(tx.state.Erasing), true
	}
	if e.jobs == 0 {
		delete(tx.state.Erasing, id)
		tx.Delete(record.Key(spaceErasures).U32(id))
		return
	}
	tx.state.Erasing[id] = e
	tx.Set(record.Key(spaceErasures).U32(id), tx.Value().ID(e.generation).Uint(e.Seq).Int(e.jobs))
}

// Start erases all that a user owns.
func (erasureTable) Start(tx *Tx, user *Draft) {
	tx.flushTables()
	old, seq := user.Account, tx.state.Seq
	*tx.Edit(user) = Account{Incarnation: Incarnation{old.ID, old.Generation + 1}, Name: old.Name, Blockers: old.Blockers, Received: old.Received, Changed: seq}
	if !tx.Released {
		PutMark(tx, MarkPrivate, old.ID, false)
		PutMark(tx, MarkErased, old.ID, true)
		tx.Alter(ChangeReload, old.ID)
	}
	putErasure(tx, old.ID, Erasure{generation: user.Generation, Seq: seq, jobs: tx.state.Erasing[old.ID].jobs + 1})
	tx.Affect(user, Erased)
	tx.StartJob(Job{Kind: jobErase, User: old.Incarnation, Post: old.FirstPost, ErasedAt: seq})
}

func drainErased(tx *Tx, j *Job) (done bool) {
	return !slices.ContainsFunc(tables, func(t *Table) bool { return t.Drain != nil && !t.Drain(tx, j) })
}

func sweepErased(tx *Tx, j *Job, key []byte, value *record.Decoder) {
	if key[0] != SpaceOwned && key[0] != SpaceEngagement {
		bySpace[key[0]].EraseItem(tx, j, key, value)
		return
	}
	rest := record.Decode(key[OwnedPrefixBytes:])
	if t := bySection[rest.Byte()]; t != nil && t.Erase != nil {
		t.Erase(tx, j, rest, value)
	}
	tx.Delete(key)
}

// finishErasure leaves a note for each node to purge its own files of the erased text.
func finishErasure(tx *Tx, j *Job) (done bool) {
	e := tx.state.Erasing[j.User.ID]
	e.jobs--
	putErasure(tx, j.User.ID, e)
	tx.Set(record.Key(spacePurges).U64(j.ErasedAt), j.User.Append(tx.Value()).Uint(j.Post))
	tx.effects.Purges++
	return true
}

// Unpurged returns the keys of this node's notes of finished erasures, and the spans that held their text.
func (erasureTable) Unpurged(r *Reader) (notes [][]byte, spans []kv.Span) {
	var first, last uint64
	r.Under(record.Key(spacePurges), nil, func(rest, d *record.Decoder) bool {
		erasedAt, user, firstPost := rest.U64(), DecodeIncarnation(d), d.Uint()
		notes = append(notes, record.Key(spacePurges).U64(erasedAt))
		for _, owned := range [...]record.Bytes{user.prefix(), user.Engagement()} {
			spans = append(spans, kv.Span{Lower: owned, Upper: kv.End(owned)})
		}
		if firstPost != 0 {
			if last = max(last, erasedAt); first == 0 || firstPost < first {
				first = firstPost
			}
		}
		return true
	})
	if first != 0 {
		spans = append(spans, kv.Span{Lower: PostKey(first), Upper: PostKey(last)})
	}
	return notes, spans
}
