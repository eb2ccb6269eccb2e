package feed

import (
	"bytes"

	"feedline/engine/refusal"
)

// Mute hides another's posts, or only their reposts, from a user. Its result is 1 if anything changed.
type Mute struct {
	outcome
	User, Other []byte
	RepostsOnly bool
	ForMs       int64 // 0 is for good
}

func (op *Mute) decide(tx *Tx) error {
	if bytes.Equal(op.User, op.Other) {
		return refusal.Errorf("ERR %q cannot mute themselves", op.User)
	}
	next := mute{repostsOnly: op.RepostsOnly}
	if op.ForMs > 0 {
		next.until = tx.now + op.ForMs
	}
	user, other := tx.ensure(op.User), tx.ensure(op.Other)
	old, found := tx.storedMute(user.life, other.id)
	if found && old == next {
		return nil
	}
	if !found {
		// At each doubling, so that the scans add up to linear time.
		if n := user.mutes; n >= MaxSetSize || n > 0 && n&(n-1) == 0 {
			tx.dropExpiredMutes(user)
		}
		if user.mutes >= MaxSetSize {
			return refusal.Errorf("ERR %q mutes %d accounts, which is the limit", op.User, MaxSetSize)
		}
		user.edit().mutes++
	}
	tx.set(user.key(ownMutes).u32(other.id), tx.value().mute(next))
	tx.noteMute(user.life, next)
	tx.filtersChanged(user, other.id, tx.state.seq)
	op.result.N = 1
	return nil
}

func (tx *Tx) dropMute(user *draft, other uint32) {
	user.edit().mutes--
	tx.batch.Delete(user.key(ownMutes).u32(other))
}

// Unmute ends a mute. Its result is 1 or 0.
type Unmute struct {
	outcome
	User, Other []byte
}

func (op *Unmute) decide(tx *Tx) error {
	user, other := tx.find(op.User), tx.find(op.Other)
	if user == nil || other == nil {
		return nil
	}
	if m, found := tx.storedMute(user.life, other.id); found && m.holds(tx.now) {
		tx.dropMute(user, other.id)
		tx.filtersChanged(user, other.id, tx.state.seq)
		op.result.N = 1
	}
	return nil
}

// Block hides two accounts from each other and removes their follows. Its result is 1 or 0.
type Block struct {
	outcome
	User, Other []byte
}

func (op *Block) decide(tx *Tx) error {
	if bytes.Equal(op.User, op.Other) {
		return refusal.Errorf("ERR %q cannot block themselves", op.User)
	}
	user, other := tx.ensure(op.User), tx.ensure(op.Other)
	if tx.blocks(&user.standing, &other.standing) {
		return nil
	}
	if user.blocks >= MaxSetSize {
		return refusal.Errorf("ERR %q blocks %d accounts, which is the limit", op.User, MaxSetSize)
	}
	user.edit().blocks++
	other.edit().blockers++
	tx.set(user.key(ownBlocks).u32(other.id), nil)
	tx.set(blockersKey(other.id).life(user.life), nil)
	tx.unfollow(user, []uint32{other.id})
	tx.unfollow(other, []uint32{user.id})
	tx.filtersChanged(user, other.id, tx.state.seq)
	tx.filtersChanged(other, user.id, tx.state.seq)
	op.result.N = 1
	return nil
}

// Unblock ends a block. Its result is 1 or 0.
type Unblock struct {
	outcome
	User, Other []byte
}

func (op *Unblock) decide(tx *Tx) error {
	user, other := tx.find(op.User), tx.find(op.Other)
	if user != nil && other != nil && tx.blocks(&user.standing, &other.standing) {
		user.edit().blocks--
		tx.dropBlock(user.life, other, tx.state.seq)
		tx.filtersChanged(user, other.id, tx.state.seq)
		op.result.N = 1
	}
	return nil
}

func (tx *Tx) dropBlock(user life, other *draft, seq uint64) {
	other.edit().blockers--
	tx.batch.Delete(user.key(ownBlocks).u32(other.id))
	tx.batch.Delete(blockersKey(other.id).life(user))
	tx.filtersChanged(other, user.id, seq)
}

func (tx *Tx) filtersChanged(user *draft, other uint32, seq uint64) {
	user.edit().changed = max(user.changed, seq)
	tx.affect(user, filtersEdited, other)
}

func (tx *Tx) checkUnblocked(user *draft, otherID uint32) error {
	if user.blocks == 0 && user.blockers == 0 {
		return nil
	}
	other := tx.account(otherID)
	if tx.blocks(&user.standing, &other.standing) || tx.blocks(&other.standing, &user.standing) {
		return refusal.Errorf("BLOCKED there is a block between %q and %q", user.name, other.name)
	}
	return nil
}
