package graph

import (
	"bytes"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

const (
	spaceBlockers = 'B' // by the blocked account, since a block outlives its erasure
	sectionBlocks = 'b'
)

// Blocks holds each block under both accounts.
var Blocks blockTable

type blockTable struct{}

var _ = schema.Define(schema.Table{
	Spaces: []byte{spaceBlockers}, Sections: []byte{sectionBlocks}, Cached: schema.OnRead,
	Erase: func(tx *schema.Tx, j *schema.Job, rest, _ *record.Decoder) {
		dropBlock(tx, j.User, schema.Accounts.Draft(tx, rest.U32()), j.ErasedAt)
	},
	Dump: func(x *schema.Exporter, a *schema.Account) {
		Blocks.Each(x.Reader, a, 0, func(other uint32) bool {
			return x.Write(dump.Record{Type: dump.TypeBlock, User: a.Name, Other: x.Name(other)})
		})
	},
	Restore: map[string]schema.Restorer{dump.TypeBlock: {Names: schema.UserAndOther, Apply: func(tx *schema.Tx, r *dump.Record) error {
		_, err := Blocks.Add(tx, r.User, r.Other)
		return err
	}}},
})

func blockKey(user schema.Incarnation, other uint32) record.Bytes {
	return user.Key(sectionBlocks).U32(other)
}
func blockersPrefix(blocked uint32) record.Bytes { return record.Key(spaceBlockers).U32(blocked) }

// Has reports whether user has blocked other.
func (blockTable) Has(r *schema.Reader, user, other *schema.Account) bool {
	return user.Blocks > 0 && other.Blockers > 0 && r.Has(blockKey(user.Incarnation, other.ID))
}

// Between reports whether either has blocked the other.
func (t blockTable) Between(r *schema.Reader, a, b *schema.Account) bool {
	return t.Has(r, a, b) || t.Has(r, b, a)
}

// Check refuses what a block between two accounts forbids.
func (t blockTable) Check(tx *schema.Tx, user *schema.Draft, otherID uint32) error {
	if user.Blocks == 0 && user.Blockers == 0 {
		return nil
	}
	if other := schema.Accounts.Draft(tx, otherID); t.Between(&tx.Reader, &user.Account, &other.Account) {
		return refusal.Errorf("BLOCKED there is a block between %q and %q", user.Name, other.Name)
	}
	return nil
}

// Each visits those whom a user blocks, from an account on.
func (blockTable) Each(r *schema.Reader, user *schema.Account, from uint32, visit func(other uint32) bool) {
	if user.Blocks > 0 {
		r.Under(user.Key(sectionBlocks), record.Bytes{}.U32(from), func(rest, _ *record.Decoder) bool { return visit(rest.U32()) })
	}
}

func (blockTable) eachBlocker(r *schema.Reader, user *schema.Account, visit func(schema.Incarnation)) {
	if user.Blockers > 0 {
		r.Under(blockersPrefix(user.ID), nil, func(rest, _ *record.Decoder) bool {
			visit(schema.DecodeIncarnation(rest))
			return true
		})
	}
}

// Add also removes the two accounts' follows of each other and requests, and reports whether the block is new.
func (t blockTable) Add(tx *schema.Tx, name, otherName []byte) (bool, error) {
	if bytes.Equal(name, otherName) {
		return false, refusal.Errorf("ERR %q cannot block themselves", name)
	}
	user, other := schema.Accounts.Ensure(tx, name), schema.Accounts.Ensure(tx, otherName)
	if t.Has(&tx.Reader, &user.Account, &other.Account) {
		return false, nil
	}
	if user.Blocks >= schema.MaxSetSize {
		return false, refusal.Errorf("ERR %q blocks %d accounts, which is the limit", name, schema.MaxSetSize)
	}
	tx.Edit(user).Blocks++
	tx.Edit(other).Blockers++
	tx.Set(blockKey(user.Incarnation, other.ID), nil)
	tx.Set(user.Append(blockersPrefix(other.ID)), nil)
	for _, pair := range [...][2]*schema.Draft{{user, other}, {other, user}} {
		Follows.Remove(tx, pair[0], []uint32{pair[1].ID})
		Requests.Remove(tx, pair[0], []uint32{pair[1].ID})
		sourcesChanged(tx, pair[0], schema.FiltersEdited, tx.State.Seq, pair[1].ID)
	}
	return true, nil
}

// Remove reports whether there was a block.
func (t blockTable) Remove(tx *schema.Tx, user, other *schema.Draft) bool {
	found := t.Has(&tx.Reader, &user.Account, &other.Account)
	if found {
		tx.Edit(user).Blocks--
		dropBlock(tx, user.Incarnation, other, tx.State.Seq)
		sourcesChanged(tx, user, schema.FiltersEdited, tx.State.Seq, other.ID)
	}
	return found
}

func dropBlock(tx *schema.Tx, user schema.Incarnation, other *schema.Draft, seq uint64) {
	tx.Edit(other).Blockers--
	tx.Delete(blockKey(user, other.ID))
	tx.Delete(user.Append(blockersPrefix(other.ID)))
	sourcesChanged(tx, other, schema.FiltersEdited, seq, user.ID)
}
