package feed

import (
	"cmp"
	"slices"

	"feedline/engine/refusal"
)

// Follow adds feeds to a user's sources. Its result is how many are new.
type Follow struct {
	outcome
	User  []byte
	Feeds [][]byte
}

func (op *Follow) decide(tx *Tx) error {
	user := tx.ensure(op.User)
	ids := tx.ensureAll(op.Feeds)
	for _, id := range ids {
		if err := tx.checkUnblocked(user, id); err != nil {
			return err
		}
	}
	edit := tx.planFollows(user, ids, true)
	if user.following+int64(len(edit.changed)) > MaxSetSize {
		return refusal.Errorf("ERR %q would follow more than %d feeds, which is the limit", op.User, MaxSetSize)
	}
	tx.writeEdit(edit)
	added := edit.changed
	if len(tx.state.erasing) > 0 {
		// The set still holds erased feeds that the sweep has not reached.
		added = slices.DeleteFunc(ids, func(id uint32) bool {
			_, isNew := slices.BinarySearch(edit.changed, id)
			return !isNew && !tx.followEnded(&tx.state, user.life, id)
		})
	}
	for _, id := range added {
		feed := tx.account(id).edit()
		feed.followers++
		tx.followers = append(tx.followers, follow{feed.life, user.life})
	}
	if len(tx.state.erasing) > 0 { // then follower keys are read, and cannot wait
		tx.writeFollowers()
	}
	if len(added) > 0 {
		user.edit().following += int64(len(edit.changed))
		tx.followsChanged(user, added, true, tx.state.seq)
	}
	op.result.N = int64(len(added))
	return nil
}

// planFollows spares an active reader the look-up of their follows, which is half of the cost of changing them.
// Memory knows nothing of this commit, so it serves only while that has left the user as they were.
func (tx *Tx) planFollows(user *draft, ids []uint32, add bool) setEdit {
	var buffer [maxChunkIDs]uint32
	var stored []uint32
	tx.memory.shared(func() {
		if r := tx.memory.readerOf(user.id); r != nil && r.mirrorsChunk && !user.edited {
			stored = slices.AppendSeq(buffer[:0], r.follows.All())
		}
	})
	return tx.planEdit(user.key(ownFollowing), user.following, stored, ids, add)
}

type follow struct{ feed, user life }

// writeFollowers writes the feeds' side of the follows decided so far. Follows
// come grouped by user, and the store takes keys far faster in their own order.
func (tx *Tx) writeFollowers() {
	slices.SortFunc(tx.followers, func(a, b follow) int {
		return cmp.Compare(uint64(a.feed.id)<<32|uint64(a.user.id), uint64(b.feed.id)<<32|uint64(b.user.id))
	})
	for _, f := range tx.followers {
		tx.set(followerKey(f.feed, f.user), nil)
	}
	tx.followers = tx.followers[:0]
}

// Unfollow removes feeds from a user's sources. Its result is how many were there.
type Unfollow struct {
	outcome
	User  []byte
	Feeds [][]byte
}

func (op *Unfollow) decide(tx *Tx) error {
	if user := tx.find(op.User); user != nil {
		ids, _ := tx.findAll(op.Feeds)
		op.result.N = tx.unfollow(user, ids)
	}
	return nil
}

func (tx *Tx) unfollow(user *draft, ids []uint32) int64 {
	ids = slices.DeleteFunc(ids, func(id uint32) bool { return tx.followEnded(&tx.state, user.life, id) })
	removed := tx.dropSources(user, ids, tx.state.seq)
	for _, id := range removed {
		tx.dropFollower(tx.account(id), user.life)
	}
	return int64(len(removed))
}

// dropSources removes the user's side of follows, and returns those that were there.
func (tx *Tx) dropSources(user *draft, ids []uint32, seq uint64) []uint32 {
	edit := tx.planFollows(user, ids, false)
	if len(edit.changed) > 0 {
		tx.writeEdit(edit)
		user.edit().following -= int64(len(edit.changed))
		tx.followsChanged(user, edit.changed, false, seq)
	}
	return edit.changed
}

// dropFollower removes the feed's side of a follow that exists.
func (tx *Tx) dropFollower(feed *draft, user life) {
	feed.edit().followers--
	tx.writeFollowers()
	tx.batch.Delete(followerKey(feed.life, user))
}

func (tx *Tx) followsChanged(user *draft, feeds []uint32, added bool, seq uint64) {
	user.edit().changed = max(user.changed, seq)
	kind := sourcesRemoved
	if added {
		kind = sourcesAdded
	}
	tx.affect(user, kind, feeds...)
}

// followEnded reports whether a feed is being erased and the user has not followed it since.
func (f *facts) followEnded(s *state, user life, feed uint32) bool {
	e, erasing := s.erasing[feed]
	return erasing && !f.follows(user, life{feed, e.generation})
}

// EditList adds feeds to a user's list, or removes them. Its result is how many changed.
type EditList struct {
	outcome
	User, List []byte
	Feeds      [][]byte
	Add        bool
}

func (op *EditList) decide(tx *Tx) error {
	var user *draft
	var ids []uint32
	if op.Add {
		user, ids = tx.ensure(op.User), tx.ensureAll(op.Feeds)
	} else if user = tx.find(op.User); user != nil {
		ids, _ = tx.findAll(op.Feeds)
	} else {
		return nil
	}
	var before int64
	directory := user.key(ownListNames).digest(op.List)
	tx.read(directory, func(d *decoder) { before, _ = d.int(), d.raw() })
	edit := tx.planEdit(listKey(user.life, op.List), before, nil, ids, op.Add)
	changed := int64(len(edit.changed))
	after := before - changed
	if op.Add {
		after = before + changed
	}
	switch {
	case changed == 0:
		return nil
	case after > MaxSetSize:
		return refusal.Errorf("ERR list %q would have more than %d members, which is the limit", op.List, MaxSetSize)
	case before == 0 && user.lists >= MaxLists:
		return refusal.Errorf("ERR %q has %d lists, which is the limit", op.User, MaxLists)
	case before == 0:
		user.edit().lists++
	}
	tx.writeEdit(edit)
	if after == 0 {
		user.edit().lists--
		tx.batch.Delete(directory)
	} else {
		tx.set(directory, tx.value().int(after).raw(op.List))
	}
	op.result.N = changed
	return nil
}

func listKey(user life, list []byte) record { return user.key(ownLists).digest(list) }

// listNames returns the names of a user's lists, sorted.
func (f *facts) listNames(user life) (names []string) {
	f.under(user.key(ownListNames), func(rest, d *decoder) bool {
		rest.raw()
		d.int()
		names = append(names, string(d.raw()))
		return true
	})
	slices.Sort(names)
	return names
}

// ensureAll returns the ids of names, ascending and distinct.
func (tx *Tx) ensureAll(names [][]byte) []uint32 {
	ids := make([]uint32, len(names))
	for i, name := range names {
		ids[i] = tx.ensure(name).id
	}
	return sortedSet(ids)
}

// findAll is ensureAll that leaves out unknown names, and reports whether there were any.
func (tx *Tx) findAll(names [][]byte) (ids []uint32, unknown bool) {
	for _, name := range names {
		if d := tx.find(name); d != nil {
			ids = append(ids, d.id)
		} else {
			unknown = true
		}
	}
	return sortedSet(ids), unknown
}

func sortedSet(ids []uint32) []uint32 {
	slices.Sort(ids)
	return slices.Compact(ids)
}
