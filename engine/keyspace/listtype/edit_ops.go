package listtype

import (
	"bytes"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

// Set replaces the element at an index.
type Set struct {
	outcome `op:"1103"`
	Name    keyspace.Name  `cbor:"1,keyasint,omitzero"`
	Index   int64          `cbor:"2,keyasint,omitzero"`
	Element []byte         `cbor:"3,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"4,keyasint,omitzero"`
}

// treeWork is for a change that rewrites a path of the tree.
const treeWork = 4

// Cost implements keyspace.Op.
func (op *Set) Cost() keyspace.Cost { return keyspace.Cost{Work: treeWork} }

// Decide implements keyspace.Op.
func (op *Set) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(op.Quota, len(op.Element)); err != nil {
		return err
	}
	l, err := edit(tx, op.Name)
	at, found := l.Index(op.Index)
	switch {
	case err != nil:
		return err
	case l.Len() == 0:
		return refusal.Error("ERR no such key")
	case !found:
		return refusal.Error("ERR index out of range")
	}
	l.remove(at, at+1)
	l.insert(at, [][]byte{op.Element})
	l.save("lset")
	return nil
}

// Insert adds an element beside the first that equals Pivot. Its count is the list's length, or -1 without a pivot.
type Insert struct {
	outcome `op:"1104"`
	Name    keyspace.Name  `cbor:"1,keyasint,omitzero"`
	After   bool           `cbor:"2,keyasint,omitzero"`
	Pivot   []byte         `cbor:"3,keyasint,omitzero"`
	Element []byte         `cbor:"4,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"5,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Insert) Cost() keyspace.Cost { return keyspace.Cost{Work: treeWork} }

// Decide implements keyspace.Op.
func (op *Insert) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(op.Quota, len(op.Element)); err != nil {
		return err
	}
	l, err := edit(tx, op.Name)
	if err != nil || l.Len() == 0 {
		return err
	}
	runs, err := l.find(op.Pivot, 1, false)
	if tx.Result.Count = -1; len(runs) == 0 {
		return err
	}
	at := runs[0].from
	if op.After {
		at++
	}
	l.insert(at, [][]byte{op.Element})
	l.save("linsert")
	tx.Result.Count = int64(l.Len())
	return nil
}

// run is the elements in [from, to).
type run struct{ from, to int }

// find returns up to limit elements that equal wanted, or all if that is 0, from one end. The last comes first.
func (l *editor) find(wanted []byte, limit uint64, reverse bool) (runs []run, _ error) {
	for at, element := range l.Search(l.Len(), reverse) {
		cost, equal := keyspace.ElementBytes+len(element), bytes.Equal(element, wanted)
		switch last := len(runs) - 1; {
		case !equal:
		case last >= 0 && (runs[last].to == at || runs[last].from == at+1):
			runs[last] = run{min(runs[last].from, at), max(runs[last].to, at+1)}
		default:
			runs, cost = append(runs, run{at, at + 1}), cost+keyspace.RewriteBytes
		}
		if err := l.Tx.Spend(cost); err != nil {
			return nil, err
		}
		if equal {
			if limit--; limit == 0 {
				break
			}
		}
	}
	if !reverse {
		slices.Reverse(runs)
	}
	return runs, nil
}

// Remove takes out Count elements that equal Element: from the right if that is negative, and all if it is 0. Its count is how many.
type Remove struct {
	outcome `op:"1105"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Count   int64         `cbor:"2,keyasint,omitzero"`
	Element []byte        `cbor:"3,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Remove) Cost() keyspace.Cost { return keyspace.Cost{Work: 1, Removes: true} }

// Decide implements keyspace.Op.
func (op *Remove) Decide(tx *keyspace.Tx) error {
	l, err := edit(tx, op.Name)
	if err != nil {
		return err
	}
	runs, err := l.find(op.Element, uint64(max(op.Count, -op.Count)), op.Count < 0)
	if len(runs) == 0 {
		return err
	}
	for _, r := range runs {
		l.remove(r.from, r.to)
		tx.Result.Count += int64(r.to - r.from)
	}
	l.save("lrem")
	return nil
}

// Trim keeps only a range, given as for List.Range.
type Trim struct {
	outcome `op:"1106"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Start   int64         `cbor:"2,keyasint,omitzero"`
	Stop    int64         `cbor:"3,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Trim) Cost() keyspace.Cost { return keyspace.Cost{Work: 2, Removes: true} }

// Decide implements keyspace.Op.
func (op *Trim) Decide(tx *keyspace.Tx) error {
	l, err := edit(tx, op.Name)
	if err != nil || l.Len() == 0 {
		return err
	}
	from, to := l.Range(op.Start, op.Stop)
	l.remove(to, l.Len())
	l.remove(0, from)
	l.save("ltrim")
	return nil
}
