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
	spaceOwned    = 'L'
	// spaceEngagement has the owned lists that each like rewrites. Among the follows, compacting them would rewrite those too.
	spaceEngagement = 'e'

	jobErase jobKind = 2

	// ownedPrefixBytes is the length of an incarnation's prefix: the space, the id and the generation.
	ownedPrefixBytes = 1 + 4 + 4
)

// Erasures holds the accounts that are being erased. What an account owns lies under its
// incarnation, so an erasure is a new incarnation now and a sweep of a few key ranges later.
var Erasures erasureTable

type erasureTable struct{}

var _ = define(table{
	spaces: []byte{spaceErasures, spacePurges, spaceOwned, spaceEngagement},
	jobs: map[jobKind]sweeper{jobErase: {
		prefixes: func(j *job) []record.Bytes {
			return []record.Bytes{
				MentionsOf(j.user).prefix(), j.user.prefix(), FeedTimeline(j.user.ID).prefix(), DirectsTo(j.user).prefix(), j.user.engagement(),
			}
		},
		drain: drainErased, sweep: sweepErased, finish: finishErasure,
	}},
})

// Incarnation is an account between two erasures. A key that holds an earlier
// one is dead, whether or not the sweep has reached it.
type Incarnation struct{ ID, Generation uint32 }

func (i Incarnation) append(r record.Bytes) record.Bytes { return r.U32(i.ID).U32(i.Generation) }
func (i Incarnation) prefix() record.Bytes               { return i.append(record.Key(spaceOwned)) }
func (i Incarnation) engagement() record.Bytes           { return i.append(record.Key(spaceEngagement)) }
func (i Incarnation) key(section byte) record.Bytes      { return i.prefix().Byte(section) }

func (i Incarnation) packed() uint64   { return uint64(i.ID)<<32 | uint64(i.Generation) }
func unpack(packed uint64) Incarnation { return Incarnation{uint32(packed >> 32), uint32(packed)} }

func decodeIncarnation(d *record.Decoder) Incarnation { return Incarnation{d.U32(), d.U32()} }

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
		tx.delete(record.Key(spaceErasures).U32(id))
		return
	}
	tx.state.Erasing[id] = e
	tx.set(record.Key(spaceErasures).U32(id), tx.value().ID(e.generation).Uint(e.Seq).Int(e.jobs))
}

// Start erases all that a user owns.
func (erasureTable) Start(tx *Tx, user *Draft) {
	Follows.flush(tx)
	old, seq := user.Account, tx.state.Seq
	*tx.edit(user) = Account{Incarnation: Incarnation{old.ID, old.Generation + 1}, Name: old.Name, Blockers: old.Blockers, Received: old.Received, Changed: seq}
	if !tx.Released {
		putMark(tx, MarkPrivate, old.ID, false)
		putMark(tx, markErased, old.ID, true)
		tx.alter(ChangeReload, old.ID)
	}
	putErasure(tx, old.ID, Erasure{generation: user.Generation, Seq: seq, jobs: tx.state.Erasing[old.ID].jobs + 1})
	tx.affect(user, Erased)
	tx.startJob(job{kind: jobErase, user: old.Incarnation, post: old.firstPost, erasedAt: seq})
}

// SweptInline is about how many keys, and how many follows, erasing the account would sweep before its reply.
func (a *Account) SweptInline() (keys, feeds int) {
	return int(min(a.Posts+a.Followers+a.Blocks, InlineWork)), int(min(a.Following, InlineWork+maxChunkIDs))
}

func drainErased(tx *Tx, j *job) (done bool) {
	return !slices.ContainsFunc(tables, func(t *table) bool { return t.drain != nil && !t.drain(tx, j) })
}

func sweepErased(tx *Tx, j *job, key []byte, value *record.Decoder) {
	switch key[0] {
	case spaceMentions, spaceDirects:
		tx.delete(key)
		return
	case spaceTimelines:
		if it := decodeItemAt(key, value); it.Author == j.user.ID && it.Seq < j.erasedAt {
			removeStored(tx, it.Seq)
		}
		return
	}
	rest := record.Decode(key[ownedPrefixBytes:])
	if t := bySection[rest.Byte()]; t != nil && t.erase != nil {
		t.erase(tx, j, rest, value)
	}
	tx.delete(key)
}

// finishErasure leaves a note for each node to purge its own files of the erased text.
func finishErasure(tx *Tx, j *job) (done bool) {
	e := tx.state.Erasing[j.user.ID]
	e.jobs--
	putErasure(tx, j.user.ID, e)
	tx.set(record.Key(spacePurges).U64(j.erasedAt), j.user.append(tx.value()).Uint(j.post))
	tx.effects.Purges++
	return true
}

// Unpurged returns the keys of this node's notes of finished erasures, and the spans that held their text.
func (erasureTable) Unpurged(r *Reader) (notes [][]byte, spans []kv.Span) {
	var first, last uint64
	r.Under(record.Key(spacePurges), nil, func(rest, d *record.Decoder) bool {
		erasedAt, user, firstPost := rest.U64(), decodeIncarnation(d), d.Uint()
		notes = append(notes, record.Key(spacePurges).U64(erasedAt))
		for _, owned := range [...]record.Bytes{user.prefix(), user.engagement()} {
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
		spans = append(spans, kv.Span{Lower: postKey(first), Upper: postKey(last)})
	}
	return notes, spans
}
