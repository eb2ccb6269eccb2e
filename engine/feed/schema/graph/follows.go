// Package graph is the tables of how accounts stand to each other: follows, requests, lists, mutes, blocks
// and filters. It also has the may-see rule, which depends on them (sight.go).
//
// A relation that is stored under both accounts changes on both sides in one operation, and so do their counts.
package graph

import (
	"cmp"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/idset"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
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
	_ = schema.Define(schema.Table{Sections: []byte{sectionFollowers}, Erase: eraseFollower, Flush: Follows.flush})
	_ = schema.Define(schema.Table{
		Sections: []byte{sectionFollowing}, Cached: schema.OnRead, Erase: eraseFollowing,
		Dump: func(x *schema.Exporter, a *schema.Account) {
			if a.Following > 0 {
				writeSet(x, dump.Record{Type: dump.TypeFollows, User: a.Name}, following(a.Incarnation), func(m schema.Member) bool { return lasts(x.State, m) })
			}
		},
		Restore: map[string]schema.Restorer{dump.TypeFollows: {Names: schema.UserName, Apply: restoreFollows}},
	})
)

func followerKey(feed schema.Incarnation, f schema.Follower) record.Bytes {
	return f.User.Append(feed.Key(sectionFollowers).U64(f.Seq))
}

func following(user schema.Incarnation) set { return set(user.Key(sectionFollowing)) }

// lasts reports whether a member has been added since its account was last erased.
func lasts(s *schema.State, m schema.Member) bool {
	return len(s.Erasing) == 0 || m.Seq >= s.Erasing[m.ID].Seq
}

// Has reports whether user follows feed.
func (followTable) Has(r *schema.Reader, user *schema.Account, feed uint32) bool {
	m, found := following(user.Incarnation).get(r, user.Following, feed)
	return found && lasts(r.State, m)
}

// Prefetch brings a user's follows into the row cache, if they are one chunk.
func (followTable) Prefetch(r *schema.Reader, user schema.Incarnation) {
	r.Has(following(user).key(lastChunk))
}

// Sources returns the feeds that a user follows, and the latest erasure that took one away.
func (followTable) Sources(r *schema.Reader, user schema.Incarnation) (_ idset.Set, changed uint64) {
	if len(r.State.Erasing) == 0 {
		return idset.Of(following(user).ids(r)), 0
	}
	var live []uint32
	following(user).each(r, 0, func(m schema.Member) bool {
		if lasts(r.State, m) {
			live = append(live, m.ID)
		} else {
			changed = max(changed, r.State.Erasing[m.ID].Seq)
		}
		return true
	})
	return idset.Of(live), changed
}

// EachFollowing visits the feeds that a user follows, by ascending account.
func (followTable) EachFollowing(r *schema.Reader, user *schema.Account, visit func(schema.Member)) {
	following(user.Incarnation).each(r, user.Following, func(m schema.Member) bool {
		if lasts(r.State, m) {
			visit(m)
		}
		return true
	})
}

// EachFollower visits a feed's followers from a sequence number and an account down.
func (followTable) EachFollower(r *schema.Reader, feed schema.Incarnation, seq uint64, user uint32, visit func(schema.Follower) bool) {
	eachNewestFirst(r, feed.Key(sectionFollowers), seq, user, visit)
}

func eachNewestFirst(r *schema.Reader, prefix record.Bytes, seq uint64, user uint32, visit func(schema.Follower) bool) {
	prefix = slices.Clip(prefix)
	r.Each(prefix, prefix.U64(seq).U32(user).Byte(0xff), record.Descending, func(key []byte, _ *record.Decoder) bool {
		rest := record.Decode(key[len(prefix):])
		return visit(schema.Follower{Seq: rest.U64(), User: schema.DecodeIncarnation(rest)})
	})
}

// Add has a user follow feeds, each as of the sequence number that seqOf gives, and returns how many are new.
func (followTable) Add(tx *schema.Tx, user *schema.Draft, feeds []uint32, seqOf func(feed uint32) uint64) (int64, error) {
	for _, id := range feeds {
		if err := Blocks.Check(tx, user, id); err != nil {
			return 0, err
		}
	}
	var added []uint32
	edit := following(user.Incarnation).plan(tx, user.Following, feeds, func(m *schema.Member, isMember bool) bool {
		if !isMember || !lasts(tx.State, *m) {
			added, m.Seq = append(added, m.ID), max(seqOf(m.ID), tx.State.Erasing[m.ID].Seq)
		}
		return true
	})
	if user.Following+edit.growth > schema.MaxSetSize {
		return 0, refusal.Errorf("ERR %q would follow more than %d feeds, which is the limit", user.Name, schema.MaxSetSize)
	}
	edit.write(tx)
	for _, id := range added {
		feed := tx.Edit(schema.Accounts.Draft(tx, id))
		feed.Followers++
		tx.NewFollows = append(tx.NewFollows, schema.Follow{Feed: feed.Incarnation, Follower: schema.Follower{Seq: max(seqOf(id), tx.State.Erasing[id].Seq), User: user.Incarnation}})
	}
	if Requests.Remove(tx, user, added); len(added) > 0 {
		tx.Edit(user).Following += edit.growth
		sourcesChanged(tx, user, schema.SourcesAdded, tx.State.Seq, added...)
	}
	return int64(len(added)), nil
}

// flush writes the feeds' side of the follows decided so far. Follows come
// grouped by user, and the store takes keys far faster in their own order.
func (followTable) flush(tx *schema.Tx) {
	slices.SortFunc(tx.NewFollows, func(a, b schema.Follow) int {
		return cmp.Or(cmp.Compare(a.Feed.ID, b.Feed.ID), cmp.Compare(a.Seq, b.Seq))
	})
	for _, f := range tx.NewFollows {
		tx.Set(followerKey(f.Feed, f.Follower), nil)
	}
	tx.NewFollows = tx.NewFollows[:0]
}

// Remove returns how many of the feeds the user followed.
func (followTable) Remove(tx *schema.Tx, user *schema.Draft, feeds []uint32) int64 {
	removed := dropSources(tx, user, feeds, tx.State.Seq, func(m schema.Member) bool { return lasts(tx.State, m) })
	for _, m := range removed {
		dropFollower(tx, m, user.Incarnation)
	}
	return int64(len(removed))
}

// dropSources removes the user's side of those follows that pass a test, and returns them.
func dropSources(tx *schema.Tx, user *schema.Draft, feeds []uint32, seq uint64, passes func(schema.Member) bool) (removed []schema.Member) {
	var ids []uint32
	edit := following(user.Incarnation).plan(tx, user.Following, feeds, func(m *schema.Member, isMember bool) bool {
		if isMember && passes(*m) {
			removed, ids, isMember = append(removed, *m), append(ids, m.ID), false
		}
		return isMember
	})
	if len(removed) > 0 {
		edit.write(tx)
		tx.Edit(user).Following += edit.growth
		sourcesChanged(tx, user, schema.SourcesRemoved, seq, ids...)
	}
	return removed
}

// dropFollower removes the feed's side of a follow that has not ended.
func dropFollower(tx *schema.Tx, m schema.Member, user schema.Incarnation) {
	feed := tx.Edit(schema.Accounts.Draft(tx, m.ID))
	feed.Followers--
	Follows.flush(tx)
	tx.Delete(followerKey(feed.Incarnation, schema.Follower{Seq: m.Seq, User: user}))
}

// sourcesChanged notes a change to a user's follows or filters, after which their FCHANGES cursors must reload.
func sourcesChanged(tx *schema.Tx, user *schema.Draft, kind schema.UserEffectKind, seq uint64, others ...uint32) {
	tx.Edit(user).Changed = max(user.Changed, seq)
	tx.Affect(user, kind, others...)
}

func eraseFollower(tx *schema.Tx, j *schema.Job, rest, _ *record.Decoder) {
	seq := rest.U64()
	if follower := schema.Accounts.Living(tx, schema.DecodeIncarnation(rest)); follower != nil {
		dropSources(tx, follower, []uint32{j.User.ID}, j.ErasedAt, func(m schema.Member) bool { return m.Seq == seq })
	}
}

func eraseFollowing(tx *schema.Tx, j *schema.Job, _, value *record.Decoder) {
	for _, m := range decodeMembers(value, nil) {
		// Once the feed's own erasure is over, only its key tells whether the follow is of its present incarnation.
		if tx.Work--; lasts(tx.State, m) && tx.Has(followerKey(schema.Accounts.Draft(tx, m.ID).Incarnation, schema.Follower{Seq: m.Seq, User: j.User})) {
			dropFollower(tx, m, j.User)
		}
	}
}

func restoreFollows(tx *schema.Tx, r *dump.Record) error {
	user, seqs := schema.Accounts.Ensure(tx, r.User), make(map[uint32]uint64, len(r.Order))
	feeds := schema.Accounts.EnsureAll(tx, dump.Plain(r.Feeds))
	for i, seq := range r.Order[:min(len(r.Order), len(r.Feeds))] {
		seqs[schema.Accounts.Find(tx, r.Feeds[i]).ID] = min(uint64(seq), tx.State.Seq)
	}
	_, err := Follows.Add(tx, user, feeds, func(feed uint32) uint64 { return seqs[feed] })
	return err
}

// AppendFollowing appends the feeds that a user follows, ascending. It is for reading many users' follows.
func (followTable) AppendFollowing(r *schema.Reader, dst []uint32, user *schema.Account) []uint32 {
	if user.Following > 0 {
		following(user.Incarnation).each(r, user.Following, func(m schema.Member) bool {
			if lasts(r.State, m) {
				dst = append(dst, m.ID)
			}
			return true
		})
	}
	return dst
}

// FollowSeq is the sequence number of a follow that is made now. Format 1 kept none, and a member that replays its log must match one that migrated.
func FollowSeq(tx *schema.Tx) uint64 {
	if tx.Released {
		return 0
	}
	return tx.State.Seq
}

// SweptInline is about how many keys, and how many follows, erasing an account would sweep before its reply.
func SweptInline(a *schema.Account) (keys, feeds int) {
	return int(min(a.Posts+a.Followers+a.Blocks, schema.InlineWork)), int(min(a.Following, schema.InlineWork+maxChunkIDs))
}
