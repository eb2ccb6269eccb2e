package zsettype

import (
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
)

// StoreRange replaces a key with a range of another. Its count is the size of that.
type StoreRange struct {
	outcome `op:"1204"`
	Name    keyspace.Name  `cbor:"1,keyasint,omitzero"`
	From    []byte         `cbor:"2,keyasint,omitzero"`
	Range   Range          `cbor:"3,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"4,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *StoreRange) Cost() keyspace.Cost { return keyspace.Cost{Work: rangeWork} }

// Decide implements keyspace.Op.
func (op *StoreRange) Decide(tx *keyspace.Tx) error {
	source, err := edit(tx, keyspace.Name{DB: op.Name.DB, Key: op.From})
	if err != nil {
		return err
	}
	from, to := source.Ranks(op.Range)
	var members []Member
	for member, score := range source.Walk(from, to, false) {
		if err := spendOnMember(tx, member); err != nil {
			return err
		}
		members = append(members, Member{member, score})
	}
	return store(tx, op.Name, op.Quota, members, "zrangestore")
}

// StoreCombined replaces a key with a combination of others. Its count is the size of that.
type StoreCombined struct {
	outcome     `op:"1205"`
	Name        keyspace.Name  `cbor:"1,keyasint,omitzero"`
	Combination Combination    `cbor:"2,keyasint,omitzero"`
	Quota       keyspace.Quota `cbor:"3,keyasint,omitzero"`
}

var storeEvents = map[Operator]string{Union: "zunionstore", Intersection: "zinterstore", Difference: "zdiffstore"}

// Cost implements keyspace.Op.
func (op *StoreCombined) Cost() keyspace.Cost {
	return keyspace.Cost{Work: rangeWork + len(op.Combination.Keys)}
}

// Decide implements keyspace.Op.
func (op *StoreCombined) Decide(tx *keyspace.Tx) error {
	sources := op.Combination.Sources()
	for _, key := range op.Combination.Keys {
		if err := sources.Add(op.Name.DB, tx.Live(tx.Entry(keyspace.Name{DB: op.Name.DB, Key: key})), tx.Batch()); err != nil {
			return err
		}
	}
	if err := tx.Spend(sources.Bytes() + stepBytes*sources.steps()); err != nil {
		return err
	}
	members, err := sources.Members()
	tx.Fail(err)
	for _, m := range members {
		if err := spendOnMember(tx, m.Name); err != nil {
			return err
		}
	}
	return store(tx, op.Name, op.Quota, members, storeEvents[op.Combination.Operator])
}

// store takes distinct members.
func store(tx *keyspace.Tx, name keyspace.Name, quota keyspace.Quota, members []Member, event string) error {
	if err := allow(tx, quota, name.Key, members); err != nil {
		return err
	}
	e := tx.Entry(name)
	if len(members) == 0 {
		tx.DeleteIfLive(e)
		return nil
	}
	fresh := ranktree.Overwrite(tx, Type, e)
	z := editor{decode(&fresh.Forest), fresh}
	z.fill(members)
	z.save(event)
	tx.Result.Count = int64(len(members))
	return nil
}
