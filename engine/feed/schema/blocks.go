package schema

import (
	"bytes"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/refusal"
)

const (
	spaceBlockers = 'B' // by the blocked account, since a block outlives its erasure
	sectionBlocks = 'b'
)

// Blocks holds each block under both accounts.
var Blocks blockTable

type blockTable struct{}

var _ = define(table{
	spaces: []byte{spaceBlockers}, sections: []byte{sectionBlocks}, cached: onRead,
	erase: func(tx *Tx, j *job, rest, _ *record.Decoder) {
		dropBlock(tx, j.user, Accounts.Draft(tx, rest.U32()), j.erasedAt)
	},
	dump: func(x *exporter, a *Account) {
		Blocks.Each(x.Reader, a, 0, func(other uint32) bool {
			return x.write(dump.Record{Type: dump.TypeBlock, User: a.Name, Other: x.name(other)})
		})
	},
	restore: map[string]restorer{dump.TypeBlock: {userAndOther, func(tx *Tx, r *dump.Record) error {
		_, err := Blocks.Add(tx, r.User, r.Other)
		return err
	}}},
})

func blockKey(user Incarnation, other uint32) record.Bytes { return user.key(sectionBlocks).U32(other) }
func blockersPrefix(blocked uint32) record.Bytes           { return record.Key(spaceBlockers).U32(blocked) }

// Has reports whether user has blocked other.
func (blockTable) Has(r *Reader, user, other *Account) bool {
	return user.Blocks > 0 && other.Blockers > 0 && r.Has(blockKey(user.Incarnation, other.ID))
}

// Between reports whether either has blocked the other.
func (t blockTable) Between(r *Reader, a, b *Account) bool { return t.Has(r, a, b) || t.Has(r, b, a) }

// Check refuses what a block between two accounts forbids.
func (t blockTable) Check(tx *Tx, user *Draft, otherID uint32) error {
	if user.Blocks == 0 && user.Blockers == 0 {
		return nil
	}
	if other := Accounts.Draft(tx, otherID); t.Between(&tx.Reader, &user.Account, &other.Account) {
		return refusal.Errorf("BLOCKED there is a block between %q and %q", user.Name, other.Name)
	}
	return nil
}

// Each visits those whom a user blocks, from an account on.
func (blockTable) Each(r *Reader, user *Account, from uint32, visit func(other uint32) bool) {
	if user.Blocks > 0 {
		r.Under(user.key(sectionBlocks), record.Bytes{}.U32(from), func(rest, _ *record.Decoder) bool { return visit(rest.U32()) })
	}
}

func (blockTable) eachBlocker(r *Reader, user *Account, visit func(Incarnation)) {
	if user.Blockers > 0 {
		r.Under(blockersPrefix(user.ID), nil, func(rest, _ *record.Decoder) bool {
			visit(decodeIncarnation(rest))
			return true
		})
	}
}

// Add also removes the two accounts' follows of each other and requests, and reports whether the block is new.
func (t blockTable) Add(tx *Tx, name, otherName []byte) (bool, error) {
	if bytes.Equal(name, otherName) {
		return false, refusal.Errorf("ERR %q cannot block themselves", name)
	}
	user, other := Accounts.Ensure(tx, name), Accounts.Ensure(tx, otherName)
	if t.Has(&tx.Reader, &user.Account, &other.Account) {
		return false, nil
	}
	if user.Blocks >= MaxSetSize {
		return false, refusal.Errorf("ERR %q blocks %d accounts, which is the limit", name, MaxSetSize)
	}
	tx.edit(user).Blocks++
	tx.edit(other).Blockers++
	tx.set(blockKey(user.Incarnation, other.ID), nil)
	tx.set(user.Incarnation.append(blockersPrefix(other.ID)), nil)
	for _, pair := range [...][2]*Draft{{user, other}, {other, user}} {
		Follows.Remove(tx, pair[0], []uint32{pair[1].ID})
		Requests.Remove(tx, pair[0], []uint32{pair[1].ID})
		sourcesChanged(tx, pair[0], FiltersEdited, tx.state.Seq, pair[1].ID)
	}
	return true, nil
}

// Remove reports whether there was a block.
func (t blockTable) Remove(tx *Tx, user, other *Draft) bool {
	found := t.Has(&tx.Reader, &user.Account, &other.Account)
	if found {
		tx.edit(user).Blocks--
		dropBlock(tx, user.Incarnation, other, tx.state.Seq)
		sourcesChanged(tx, user, FiltersEdited, tx.state.Seq, other.ID)
	}
	return found
}

func dropBlock(tx *Tx, user Incarnation, other *Draft, seq uint64) {
	tx.edit(other).Blockers--
	tx.delete(blockKey(user, other.ID))
	tx.delete(user.append(blockersPrefix(other.ID)))
	sourcesChanged(tx, other, FiltersEdited, seq, user.ID)
}
