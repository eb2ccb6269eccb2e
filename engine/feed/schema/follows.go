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
	sectionFollowers = 'F'
	sectionFollowing = 'f'
)

// Follows holds each follow under both its user and its feed. There is none across a block.
var Follows followTable

type followTable struct{}

var _ = define(table{
	sections: []byte{sectionFollowers, sectionFollowing}, erase: eraseFollows,
	dump: func(x *exporter, a *Account) {
		if a.Following > 0 {
			x.writeSet(dump.Record{Type: dump.TypeFollows, User: a.Name}, following(a.Incarnation), func(feed uint32) bool {
				return !followEnded(x.Reader, a.Incarnation, feed)
			})
		}
	},
	restore: map[string]restorer{dump.TypeFollows: {userName, func(tx *Tx, r *dump.Record) error {
		_, err := Follows.Add(tx, Accounts.Ensure(tx, r.User), Accounts.EnsureAll(tx, dump.Plain(r.Feeds)))
		return err
	}}},
})

type follow struct{ feed, user Incarnation }

func (f follow) key() record.Bytes   { return f.user.append(f.feed.key(sectionFollowers)) }
func following(user Incarnation) set { return set(user.key(sectionFollowing)) }

// Has reports whether user follows feed.
func (followTable) Has(r *Reader, user, feed Incarnation) bool {
	return r.Has(follow{feed, user}.key())
}

// followEnded reports whether a feed is being erased and the user has not followed it since.
func followEnded(r *Reader, user Incarnation, feed uint32) bool {
	e, erasing := r.State.Erasing[feed]
	return erasing && !Follows.Has(r, user, Incarnation{feed, e.generation})
}

// Sources returns the feeds that a user follows, and the latest erasure that took one away.
func (followTable) Sources(r *Reader, user Incarnation) (_ idset.Set, changed uint64) {
	live := slices.DeleteFunc(following(user).all(r), func(id uint32) bool {
		ended := followEnded(r, user, id)
		if ended {
			changed = max(changed, r.State.Erasing[id].Seq)
		}
		return ended
	})
	return idset.Of(live), changed
}

// EachFollowing visits the feeds in a user's stored follows from one on, and says whether each still counts.
func (followTable) EachFollowing(r *Reader, user Incarnation, from uint32, visit func(feed uint32, live bool) bool) {
	following(user).each(r, from, func(feed uint32) bool { return visit(feed, !followEnded(r, user, feed)) })
}

// EachFollower visits a feed's followers from an account on.
func (followTable) EachFollower(r *Reader, feed Incarnation, from uint32, visit func(Incarnation) bool) {
	r.Under(feed.key(sectionFollowers), record.Bytes{}.U32(from), func(rest, _ *record.Decoder) bool {
		return visit(decodeIncarnation(rest))
	})
}

// Add returns how many of the feeds are new.
func (t followTable) Add(tx *Tx, user *Draft, feeds []uint32) (int64, error) {
	for _, id := range feeds {
		if err := Blocks.Check(tx, user, id); err != nil {
			return 0, err
		}
	}
	edit := following(user.Incarnation).plan(tx, user.Following, feeds, true)
	if user.Following+int64(len(edit.changed)) > MaxSetSize {
		return 0, refusal.Errorf("ERR %q would follow more than %d feeds, which is the limit", user.Name, MaxSetSize)
	}
	edit.write(tx)
	added := edit.changed
	if len(tx.state.Erasing) > 0 {
		// The set still holds erased feeds that the sweep has not reached.
		added = slices.DeleteFunc(feeds, func(id uint32) bool {
			_, isNew := slices.BinarySearch(edit.changed, id)
			return !isNew && !followEnded(&tx.Reader, user.Incarnation, id)
		})
	}
	for _, id := range added {
		feed := tx.edit(Accounts.Draft(tx, id))
		feed.Followers++
		tx.followers = append(tx.followers, follow{feed.Incarnation, user.Incarnation})
	}
	if len(tx.state.Erasing) > 0 { // then follower keys are read, and cannot wait
		t.flush(tx)
	}
	if len(added) > 0 {
		tx.edit(user).Following += int64(len(edit.changed))
		sourcesChanged(tx, user, SourcesAdded, tx.state.Seq, added...)
	}
	return int64(len(added)), nil
}

// flush writes the feeds' side of the follows decided so far. Follows come
// grouped by user, and the store takes keys far faster in their own order.
func (followTable) flush(tx *Tx) {
	slices.SortFunc(tx.followers, func(a, b follow) int {
		return cmp.Compare(uint64(a.feed.ID)<<32|uint64(a.user.ID), uint64(b.feed.ID)<<32|uint64(b.user.ID))
	})
	for _, f := range tx.followers {
		tx.set(f.key(), nil)
	}
	tx.followers = tx.followers[:0]
}

// Remove returns how many of the feeds the user followed.
func (followTable) Remove(tx *Tx, user *Draft, feeds []uint32) int64 {
	feeds = slices.DeleteFunc(feeds, func(id uint32) bool { return followEnded(&tx.Reader, user.Incarnation, id) })
	removed := dropSources(tx, user, feeds, tx.state.Seq)
	for _, id := range removed {
		dropFollower(tx, Accounts.Draft(tx, id), user.Incarnation)
	}
	return int64(len(removed))
}

// dropSources removes the user's side of follows, and returns those that were there.
func dropSources(tx *Tx, user *Draft, feeds []uint32, seq uint64) []uint32 {
	edit := following(user.Incarnation).plan(tx, user.Following, feeds, false)
	if len(edit.changed) > 0 {
		edit.write(tx)
		tx.edit(user).Following -= int64(len(edit.changed))
		sourcesChanged(tx, user, SourcesRemoved, seq, edit.changed...)
	}
	return edit.changed
}

// dropFollower removes the feed's side of a follow that exists.
func dropFollower(tx *Tx, feed *Draft, user Incarnation) {
	tx.edit(feed).Followers--
	Follows.flush(tx)
	tx.delete(follow{feed.Incarnation, user}.key())
}

// sourcesChanged notes a change to a user's follows or filters, after which their FCHANGES cursors must reload.
func sourcesChanged(tx *Tx, user *Draft, kind UserEffectKind, seq uint64, others ...uint32) {
	tx.edit(user).Changed = max(user.Changed, seq)
	tx.affect(user, kind, others...)
}

func eraseFollows(tx *Tx, j *job, section byte, rest, value *record.Decoder) {
	if section == sectionFollowers {
		follower := Accounts.living(tx, decodeIncarnation(rest))
		if follower != nil && !Follows.Has(&tx.Reader, follower.Incarnation, Accounts.Draft(tx, j.user.ID).Incarnation) {
			dropSources(tx, follower, []uint32{j.user.ID}, j.erasedAt)
		}
		return
	}
	for _, id := range value.IDs(nil) {
		if feed := Accounts.Draft(tx, id); Follows.Has(&tx.Reader, j.user, feed.Incarnation) {
			dropFollower(tx, feed, j.user)
		}
		tx.work--
	}
}
