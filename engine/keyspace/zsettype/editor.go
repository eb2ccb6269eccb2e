package zsettype

import (
	"bytes"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
)

// memberOverheadBytes is charged for each member of a large set, besides twice its size.
const memberOverheadBytes = 24

// editor changes one sorted set. Nothing may refuse the operation once it has.
type editor struct {
	Set
	*ranktree.Editor
}

func edit(tx *keyspace.Tx, name keyspace.Name) (*editor, error) {
	e, err := ranktree.Edit(tx, Type, name)
	return &editor{decode(&e.Forest), e}, err
}

func (z *editor) treeKey(score float64, member []byte) []byte {
	return appendTreeKey(z.Tx.Buffer(scoreBytes+len(member)), score, member)
}

func (z *editor) indexKey(member []byte) []byte {
	return ranktree.AppendName(z.Tx.Buffer(ranktree.PositionBytes+len(member)), member)
}

// place is a member that may be about to change.
type place struct {
	member  []byte
	score   float64
	found   bool
	inIndex ranktree.Cursor
}

func (z *editor) seek(member []byte) (p place) {
	if p.member = member; z.indexed() {
		p.inIndex = z.index.Seek(z.indexKey(member))
		p.score, p.found = z.readIndex(member, p.inIndex.Value, p.inIndex.Found)
	} else {
		p.score, p.found = z.Score(member)
	}
	return p
}

// put gives a score to the member that was last sought.
func (z *editor) put(p *place, score float64) {
	key := z.treeKey(score, p.member)
	if z.indexed() {
		p.inIndex.Put(key[:scoreBytes])
	}
	if p.found {
		z.tree.Delete(z.treeKey(p.score, p.member))
	}
	z.tree.Put(key, nil)
	z.Changes++
	z.startIndex()
}

// fill gives an empty set distinct members.
func (z *editor) fill(members []Member) {
	keys := make([][]byte, len(members))
	for i, m := range members {
		keys[i] = z.treeKey(m.Score, m.Name)
	}
	z.tree.Insert(0, sortedRun(keys, 0))
	z.startIndex()
}

// sortedRun takes keys that are each followed by a value of valueBytes.
func sortedRun(entries [][]byte, valueBytes int) (run ranktree.Run) {
	slices.SortFunc(entries, func(a, b []byte) int { return bytes.Compare(a[:len(a)-valueBytes], b[:len(b)-valueBytes]) })
	for _, entry := range entries {
		run.Add(entry[:len(entry)-valueBytes], entry[len(entry)-valueBytes:])
	}
	return run
}

// startIndex makes the index once the tree has outgrown its root.
func (z *editor) startIndex() {
	if z.indexed() || z.tree.IsSmall() {
		return
	}
	entries := make([][]byte, 0, z.Len())
	for key := range z.tree.Walk(0, z.Len(), false) {
		entries = append(entries, append(ranktree.AppendName(z.Tx.Buffer(ranktree.PositionBytes+len(key)), key[scoreBytes:]), key[:scoreBytes]...))
	}
	z.index.Insert(0, sortedRun(entries, scoreBytes))
}

func (z *editor) remove(member []byte) {
	if p := z.seek(member); p.found {
		p.inIndex.Delete()
		z.tree.Delete(z.treeKey(p.score, member))
		z.Changes++
	}
}

// removeRanks is the operation's only change.
func (z *editor) removeRanks(from, to int) {
	if z.indexed() && !z.forest.HasGarbage() {
		z.Released = func(key []byte) { // all of the index is current
			member, _ := z.splitKey(key)
			z.index.Delete(z.indexKey(member))
		}
	}
	z.watchGarbage()
	z.tree.DeleteRanks(from, to)
}

func (z *editor) watchGarbage() {
	if z.Released == nil && z.forest.HasGarbage() {
		z.Released = z.unindexIfStale
	}
}

// unindexIfStale spares a member that has been added again.
func (z *editor) unindexIfStale(key []byte) {
	member, _ := z.splitKey(key)
	if c := z.index.Seek(z.indexKey(member)); c.Found && bytes.HasPrefix(key, c.Value) && !z.holds(key) {
		c.Delete()
	}
}

// save gives the key its new value.
func (z *editor) save(event string) {
	z.watchGarbage()
	z.Collect()
	value := z.NewValue(z.tree.RootBytes()+z.index.RootBytes(), 2*z.Bytes()+memberOverheadBytes*z.Len())
	z.Save(z.index.Append(z.tree.Append(value)), z.Len() == 0)
	z.Tx.Notify(keyspace.SortedSetEvent, event, z.Entry)
}
