package settype

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
)

type outcome = keyspace.Outcome

// Add adds members. Its count is how many are new.
type Add struct {
	outcome `op:"1120"`
	Name    keyspace.Name  `cbor:"1,keyasint,omitzero"`
	Members [][]byte       `cbor:"2,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"3,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Add) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.Members)} }

// Decide implements keyspace.Op.
func (op *Add) Decide(tx *keyspace.Tx) error {
	size := 0
	for _, member := range op.Members {
		size += len(member)
	}
	if err := tx.Allow(op.Quota, size, op.Name.Key); err != nil {
		return err
	}
	return changeEach(tx, op.Name, op.Members, (*editor).add, "sadd")
}

func changeEach(tx *keyspace.Tx, name keyspace.Name, members [][]byte, change func(*editor, []byte), event string) error {
	s, err := edit(tx, name)
	if err == nil {
		err = s.afford(len(members))
	}
	if err != nil {
		return err
	}
	for _, member := range members {
		change(&s, member)
	}
	tx.Result.Count = s.save(event)
	return nil
}

// Remove takes members out. Its count is how many were there.
type Remove struct {
	outcome `op:"1121"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Members [][]byte      `cbor:"2,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Remove) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.Members), Removes: true} }

// Decide implements keyspace.Op.
func (op *Remove) Decide(tx *keyspace.Tx) error {
	return changeEach(tx, op.Name, op.Members, (*editor).remove, "srem")
}

// Move moves a member to another set. Its count is 1 if the first had it.
type Move struct {
	outcome `op:"1122"`
	From    keyspace.Name `cbor:"1,keyasint,omitzero"`
	To      []byte        `cbor:"2,keyasint,omitzero"`
	Member  []byte        `cbor:"3,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Move) Cost() keyspace.Cost { return keyspace.Cost{Work: 2} }

// Decide implements keyspace.Op.
func (op *Move) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(keyspace.Quota{}, 0, op.To); err != nil {
		return err
	}
	source, err := edit(tx, op.From)
	if err != nil || source.Len() == 0 {
		return err
	}
	target, err := edit(tx, keyspace.Name{DB: op.From.DB, Key: op.To})
	if err != nil || !source.Has(op.Member) {
		return err
	}
	if tx.Result.Count = 1; source.Entry != target.Entry {
		source.remove(op.Member)
		source.save("srem")
		target.add(op.Member)
		target.save("sadd")
	}
	return nil
}

// Pop takes up to Count random members. Its count is how many, and its text those, as ranktree.AppendText writes them.
type Pop struct {
	outcome `op:"1123"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Count   int64         `cbor:"2,keyasint,omitzero"`
	Seed    uint64        `cbor:"3,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Pop) Cost() keyspace.Cost { return keyspace.Cost{Work: 1, Removes: true} }

// popBytes is spent for each member that a large Pop removes by itself.
const popBytes = 512

// Decide implements keyspace.Op.
func (op *Pop) Decide(tx *keyspace.Tx) error {
	s, err := edit(tx, op.Name)
	if err != nil {
		return err
	}
	count := int(min(op.Count, int64(s.Len())))
	all := count == s.Len()
	if err := s.afford(count); err != nil || count == 0 {
		return err
	}
	var ranks []int
	var text []byte
	for rank, member := range s.Sample(count, rand.New(rand.NewPCG(op.Seed, 0))) {
		cost := len(member)
		if !all {
			ranks, cost = append(ranks, rank), cost+popBytes
		}
		if count > 1 { // one member can always be taken, however large
			if err := tx.Spend(cost); err != nil {
				return err
			}
		}
		text = ranktree.AppendText(text, member)
	}
	if all {
		s.tree.DeleteRanks(0, count)
	}
	for _, rank := range slices.Backward(ranks) {
		s.tree.DeleteRanks(rank, rank+1)
	}
	s.Changes = count
	if tx.Result.Count = s.save("spop"); tx.MayReturn(len(text)) {
		tx.Result.Text = text
	}
	return nil
}

// Store replaces a key by a combination of sets. Its count is the result's size.
type Store struct {
	outcome  `op:"1124"`
	Name     keyspace.Name  `cbor:"1,keyasint,omitzero"`
	Operator Operator       `cbor:"2,keyasint,omitzero"`
	Keys     [][]byte       `cbor:"3,keyasint,omitzero"`
	Quota    keyspace.Quota `cbor:"4,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Store) Cost() keyspace.Cost { return keyspace.Cost{Work: 1 + len(op.Keys)} }

// Decide implements keyspace.Op.
func (op *Store) Decide(tx *keyspace.Tx) error {
	sources := &Combination{spend: tx.Spend}
	for _, key := range op.Keys {
		s, err := Open(op.Name.DB, tx.Live(tx.Entry(keyspace.Name{DB: op.Name.DB, Key: key})), tx.Batch())
		if err != nil {
			return err
		}
		sources.sets = append(sources.sets, s)
	}
	members := ranktree.NewRun(tx, sources.mostBytes(op.Operator))
	err := sources.walkKeys(op.Operator, func(key []byte) bool {
		members.Add(key, nil)
		sources.charge(len(key) + keyspace.ElementBytes)
		return true
	})
	if err := cmp.Or(tx.Refusal(err), tx.Allow(op.Quota, members.Bytes(), op.Name.Key)); err != nil {
		return err
	}
	e := tx.Entry(op.Name)
	if members.Len() == 0 {
		tx.DeleteIfLive(e)
		return nil
	}
	fresh := ranktree.Overwrite(tx, Type, e)
	result := editor{decode(&fresh.Forest), fresh}
	result.tree.Insert(0, members)
	result.Changes = members.Len()
	tx.Result.Count = result.save(storeEvents[op.Operator])
	return nil
}

var storeEvents = map[Operator]string{Union: "sunionstore", Intersection: "sinterstore", Difference: "sdiffstore"}
