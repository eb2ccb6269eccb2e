package listtype

import (
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
)

type outcome = keyspace.Outcome

// End is one end of a list.
type End uint8

// The ends.
const (
	Left End = iota
	Right
)

func (end End) pick(left, right string) string {
	if end == Right {
		return right
	}
	return left
}

// Push adds elements to one end. Its count is the list's length.
type Push struct {
	outcome    `op:"1100"`
	Name       keyspace.Name  `cbor:"1,keyasint,omitzero"`
	End        End            `cbor:"2,keyasint,omitzero"`
	Elements   [][]byte       `cbor:"3,keyasint,omitzero"`
	OnlyExists bool           `cbor:"4,keyasint,omitzero"`
	Quota      keyspace.Quota `cbor:"5,keyasint,omitzero"`
}

// elementsPerWork is how many pushed elements make a unit, since they share rows.
const elementsPerWork = 8

// Cost implements keyspace.Op.
func (op *Push) Cost() keyspace.Cost {
	return keyspace.Cost{Work: (len(op.Elements) + elementsPerWork - 1) / elementsPerWork}
}

// Decide implements keyspace.Op.
func (op *Push) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(op.Quota, totalBytes(op.Elements), op.Name.Key); err != nil {
		return err
	}
	l, err := edit(tx, op.Name)
	if err != nil || op.OnlyExists && l.Len() == 0 {
		return err
	}
	l.push(op.End, op.Elements)
	l.save(op.End.pick("lpush", "rpush"))
	tx.Result.Count = int64(l.Len())
	return nil
}

// Pop takes up to Count elements from the first of the keys that has any. Its count is how many.
// Its text is that key and then the elements, as ranktree.AppendText writes them, or nil if all keys are missing.
type Pop struct {
	outcome `op:"1101"`
	DB      int      `cbor:"1,keyasint,omitzero"`
	Keys    [][]byte `cbor:"2,keyasint,omitzero"`
	End     End      `cbor:"3,keyasint,omitzero"`
	Count   int64    `cbor:"4,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Pop) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.Keys), Removes: true} }

// Decide implements keyspace.Op.
func (op *Pop) Decide(tx *keyspace.Tx) error {
	for _, key := range op.Keys {
		l, err := edit(tx, keyspace.Name{DB: op.DB, Key: key})
		if err != nil {
			return err
		}
		if l.Len() > 0 {
			return op.take(&l)
		}
	}
	return nil
}

func (op *Pop) take(l *editor) error {
	count := int(min(op.Count, int64(l.Len())))
	from, to := l.span(op.End, count)
	text := ranktree.AppendText(make([]byte, 0, len(l.Entry.Key)+min(l.Bytes()/l.Len(), maxEndBytes)+8), l.Entry.Key)
	for element := range l.Walk(from, to, op.End == Right) {
		if count > 1 { // one element can always be taken, however large
			if err := l.Tx.Spend(keyspace.ElementBytes + len(element)); err != nil {
				return err
			}
		}
		text = ranktree.AppendText(text, element)
	}
	if l.Tx.Result.Count = int64(count); l.Tx.MayReturn(len(text) - len(l.Entry.Key)) {
		l.Tx.Result.Text = text
	}
	if count > 0 {
		l.remove(from, to)
		l.save(op.End.pick("lpop", "rpop"))
	}
	return nil
}

// Move pops an element from one list and pushes it to another, or the same. Its count is 1 if it did, and its text the element.
type Move struct {
	outcome `op:"1102"`
	From    keyspace.Name `cbor:"1,keyasint,omitzero"`
	To      []byte        `cbor:"2,keyasint,omitzero"`
	FromEnd End           `cbor:"3,keyasint,omitzero"`
	ToEnd   End           `cbor:"4,keyasint,omitzero"`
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
	if err != nil {
		return err
	}
	from, to := source.span(op.FromEnd, 1)
	moved := []byte{}
	for element := range source.Walk(from, to, false) {
		moved = append(moved, element...)
	}
	pushed, popped := op.ToEnd.pick("lpush", "rpush"), op.FromEnd.pick("lpop", "rpop")
	if source.remove(from, to); source.Entry == target.Entry {
		source.push(op.ToEnd, [][]byte{moved})
		source.save(pushed)
		tx.Notify(keyspace.ListEvent, popped, source.Entry)
	} else {
		target.push(op.ToEnd, [][]byte{moved})
		target.save(pushed)
		source.save(popped)
	}
	if tx.Result.Count = 1; tx.MayReturn(len(moved)) {
		tx.Result.Text = moved
	}
	return nil
}
