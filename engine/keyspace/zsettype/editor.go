package zsettype

import (
	"bytes"

	"feedline/engine/keyspace"
)

// memberOverheadBytes is charged for each member of a large set, besides twice its size.
const memberOverheadBytes = 24

// editor changes one sorted set. Nothing may refuse the operation once it has.
type editor struct {
	*Set
	tx        *keyspace.Tx
	entry     *keyspace.Entry
	expiresAt int64
	changes   int
}

func edit(tx *keyspace.Tx, name keyspace.Name) (editor, error) {
	e := tx.Entry(name)
	return editValue(tx, e, tx.Live(e))
}

func editValue(tx *keyspace.Tx, e *keyspace.Entry, value keyspace.Value) (editor, error) {
	s, err := Open(e.DB, value, tx.Batch())
	if err == nil {
		s.forest.Edit(tx)
	}
	return editor{Set: s, tx: tx, entry: e, expiresAt: value.ExpiresAt()}, err
}

// insert adds a member that is not in the tree.
func (z *editor) insert(member []byte, score float64, hasRow bool) {
	key := treeKey(score, member)
	z.tree.Put(key, nil)
	z.changes++
	if z.indexed {
		z.forest.SetNamed(member, key[:scoreBytes], !hasRow)
	} else if z.indexed = !z.tree.IsSmall(); z.indexed {
		for key := range z.tree.Walk(0, z.Len(), false) {
			z.forest.SetNamed(key[scoreBytes:], key[:scoreBytes], true)
		}
	}
}

// unlink takes a member out of the tree, and leaves its row to the caller.
func (z *editor) unlink(member []byte, score float64) { z.tree.Delete(treeKey(score, member)) }

func (z *editor) remove(member []byte) bool {
	score, found := z.Score(member)
	if !found {
		return false
	}
	if z.unlink(member, score); z.indexed {
		z.forest.DeleteNamed(member)
	}
	z.changes++
	return true
}

// removeRanks is the operation's only change.
func (z *editor) removeRanks(from, to int) {
	if z.indexed && !z.forest.HasGarbage() {
		z.forest.Released = func(key []byte) { // every row is current, so none needs reading
			member, _ := z.splitKey(key)
			z.forest.DeleteNamed(member)
		}
	}
	z.watchGarbage()
	z.tree.DeleteRanks(from, to)
}

func (z *editor) watchGarbage() {
	if z.indexed && z.forest.Released == nil {
		z.forest.Released = z.deleteStaleRow
	}
}

// deleteStaleRow spares the row of a member that has been added again.
func (z *editor) deleteStaleRow(key []byte) {
	member, _ := z.splitKey(key)
	if row, found := z.forest.Named(member); found && bytes.HasPrefix(key, row) && !z.holds(key) {
		z.forest.DeleteNamed(member)
	}
}

// save gives the key its new value.
func (z *editor) save(event string) {
	z.watchGarbage()
	z.forest.Collect(z.changes)
	if z.Len() == 0 && !z.forest.HasRows() {
		z.tx.DeleteEmpty(z.entry)
	} else {
		payload := z.tree.Append(nil)
		z.tx.Replace(z.entry, z.forest.Value(Type, z.expiresAt, payload, 2*z.Bytes()+memberOverheadBytes*z.Len()))
		if z.Len() == 0 {
			z.tx.Replace(z.entry, nil) // which drops the garbage
		}
	}
	z.tx.Notify(keyspace.SortedSetEvent, event, z.entry)
}
