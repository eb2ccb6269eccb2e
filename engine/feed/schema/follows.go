package schema

import (
	"cmp"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/idset"
	"feedline/engine/feed/record"
	"feedline/engine/refusal"
)

const (
	sectionFollowers = 'G' // in the order in which they came
	sectionFollowing = 'f'
)

// Follows holds each follow under both its user and its feed. There is none across a block.
// One that is older than its feed's erasure has ended, whether or not the sweep has reached it.
var Follows followTable

type followTable struct{}

var (
	_ = define(table{sections: []byte{sectionFollowers}, erase: eraseFollower})
	_ = define(table{
		sections: []byte{sectionFollowing}, cached: onRead, erase: eraseFollowing,
		dump: func(x *exporter, a *Account) {
			if a.Following > 0 {
				x.writeSet(dump.Record{Type: dump.TypeFollows, User: a.Name}, following(a.Incarnation), x.State.lasts)
			}
		},
		restore: map[string]restorer{dump.TypeFollows: {userName, restoreFollows}},
	})
)

// Follower is one follow, from its feed's side.
type Follower struct {
	Seq  uint64
	User Incarnation
}

type follow struct {
	feed Incarnation
	Follower
}

func (f follow) key() record.Bytes   { return f.User.append(f.feed.key(sectionFollowers).U64(f.Seq)) }
func following(user Incarnation) set { return set(user.key(sectionFollowing)) }

// lasts reports whether a member has been added since its account was last erased.
func (s *State) lasts(m Member) bool { return len(s.Erasing) == 0 || m.Seq >= s.Erasing[m.ID].Seq }

// Has reports whether user follows feed.
func (followTable) Has(r *Reader, user *Account, feed uint32) bool {
	m, found := following(user.Incarnation).get(r, user.Following, feed)
	return found && r.State.lasts(m)
}

// Prefetch brings a user's follows into the row cache, if they are one chunk.
func (followTable) Prefetch(r *Reader, user Incarnation) { r.Has(following(user).key(lastChunk)) }

// Sources returns the feeds that a user follows, and the latest erasure that took one away.
func (followTable) Sources(r *Reader, user Incarnation) (_ idset.Set, changed uint64) {
	if len(r.State.Erasing) == 0 {
		return idset.Of(following(user).ids(r)), 0
	}
	var live []uint32
	following(user).each(r, 0, func(m Member) bool {
		if r.State.lasts(m) {
			live = append(live, m.ID)
		} else {
			changed = max(changed, r.State.Erasing[m.ID].Seq)
		}
		return true
	})
	return idset.Of(live), changed
}

// EachFollowing visits the feeds that a user follows, by ascending account.
func (followTable) EachFollowing(r *Reader, user *Account, visit func(Member)) {
	following(user.Incarnation).each(r, user.Following, func(m Member) bool {
		if r.State.lasts(m) {
			visit(m)
		}
		return true
	})
}

// EachFollower visits a feed's followers from a sequence number and an account down.
func (followTable) EachFollower(r *Reader, feed Incarnation, seq uint64, user uint32, visit func(Follower) bool) {
	eachNewestFirst(r, feed.key(sectionFollowers), seq, user, visit)
}

func eachNewestFirst(r *Reader, prefix record.Bytes, seq uint64, user uint32, visit func(Follower) bool) {
	prefix = slices.Clip(prefix)
	r.Each(prefix, prefix.U64(seq).U32(user).Byte(0xff), record.Descending, func(key []byte, _ *record.Decoder) bool {
		rest := record.Decode(key[len(prefix):])
		return visit(Follower{rest.U64(), decodeIncarnation(rest)})
	})
}

// Add has a user follow feeds, each as of the sequence number that seqOf gives, and returns how many are new.
func (followTable) Add(tx *Tx, user *Draft, feeds []uint32, seqOf func(feed uint32) uint64) (int64, error) {
	for _, id := range feeds {
		if err := Blocks.Check(tx, user, id); err != nil {
			return 0, err
		}
	}
	var added []uint32
	edit := following(user.Incarnation).plan(tx, user.Following, feeds, func(m *Member, isMember bool) bool {
		if !isMember || !tx.state.lasts(*m) {
			added, m.Seq = append(added, m.ID), max(seqOf(m.ID), tx.state.Erasing[m.ID].Seq)
		}
		return true
	})
	if user.Following+edit.growth > MaxSetSize {
		return 0, refusal.Errorf("ERR %q would follow more than %d feeds, which is the limit", user.Name, MaxSetSize)
	}
	edit.write(tx)
	for _, id := range added {
		feed := tx.edit(Accounts.Draft(tx, id))
		feed.Followers++
		tx.followers = append(tx.followers, follow{feed.Incarnation, Follower{max(seqOf(id), tx.state.Erasing[id].Seq), user.Incarnation}})
	}
	if Requests.Remove(tx, user, added); len(added) > 0 {
		tx.edit(user).Following += edit.growth
		sourcesChanged(tx, user, SourcesAdded, tx.state.Seq, added...)
	}
	return int64(len(added)), nil
}

// flush writes the feeds' side of the follows decided so far. Follows come
// grouped by user, and the store takes keys far faster in their own order.
func (followTable) flush(tx *Tx) {
	slices.SortFunc(tx.followers, func(a, b follow) int { return cmp.Or(cmp.Compare(a.feed.ID, b.feed.ID), cmp.Compare(a.Seq, b.Seq)) })
	for _, f := range tx.followers {
		tx.set(f.key(), nil)
	}
	tx.followers = tx.followers[:0]
}

// Remove returns how many of the feeds the user followed.
func (followTable) Remove(tx *Tx, user *Draft, feeds []uint32) int64 {
	removed := dropSources(tx, user, feeds, tx.state.Seq, tx.state.lasts)
	for _, m := range removed {
		dropFollower(tx, m, user.Incarnation)
	}
	return int64(len(removed))
}

// dropSources removes the user's side of those follows that pass a test, and returns them.
func dropSources(tx *Tx, user *Draft, feeds []uint32, seq uint64, passes func(Member) bool) (removed []Member) {
	var ids []uint32
	edit := following(user.Incarnation).plan(tx, user.Following, feeds, func(m *Member, isMember bool) bool {
		if isMember && passes(*m) {
			removed, ids, isMember = append(removed, *m), append(ids, m.ID), false
		}
		return isMember
	})
	if len(removed) > 0 {
		edit.write(tx)
		tx.edit(user).Following += edit.growth
		sourcesChanged(tx, user, SourcesRemoved, seq, ids...)
	}
	return removed
}

// dropFollower removes the feed's side of a follow that has not ended.
func dropFollower(tx *Tx, m Member, user Incarnation) {
	feed := tx.edit(Accounts.Draft(tx, m.ID))
	feed.Followers--
	Follows.flush(tx)
	tx.delete(follow{feed.Incarnation, Follower{m.Seq, user}}.key())
}

// sourcesChanged notes a change to a user's follows or filters, after which their FCHANGES cursors must reload.
func sourcesChanged(tx *Tx, user *Draft, kind UserEffectKind, seq uint64, others ...uint32) {
	tx.edit(user).Changed = max(user.Changed, seq)
	tx.affect(user, kind, others...)
}

func eraseFollower(tx *Tx, j *job, rest, _ *record.Decoder) {
	seq := rest.U64()
	if follower := Accounts.living(tx, decodeIncarnation(rest)); follower != nil {
		dropSources(tx, follower, []uint32{j.user.ID}, j.erasedAt, func(m Member) bool { return m.Seq == seq })
	}
}

func eraseFollowing(tx *Tx, j *job, _, value *record.Decoder) {
	for _, m := range decodeMembers(value, nil) {
		// Once the feed's own erasure is over, only its key tells whether the follow is of its present incarnation.
		if tx.work--; tx.state.lasts(m) && tx.Has(follow{Accounts.Draft(tx, m.ID).Incarnation, Follower{m.Seq, j.user}}.key()) {
			dropFollower(tx, m, j.user)
		}
	}
}

func restoreFollows(tx *Tx, r *dump.Record) error {
	user, seqs := Accounts.Ensure(tx, r.User), make(map[uint32]uint64, len(r.Order))
	feeds := Accounts.EnsureAll(tx, dump.Plain(r.Feeds))
	for i, seq := range r.Order[:min(len(r.Order), len(r.Feeds))] {
		seqs[Accounts.Find(tx, r.Feeds[i]).ID] = min(uint64(seq), tx.state.Seq)
	}
	_, err := Follows.Add(tx, user, feeds, func(feed uint32) uint64 { return seqs[feed] })
	return err
}
