package settype

import (
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
)

const (
	// storedMemberBytes is what a member in a row counts against the limit beside its key.
	storedMemberBytes = 4
	// freeChanges is how many members an operation changes without spending the budget,
	// so that a transaction of small writes is refused whole, by its arguments, or not at all.
	freeChanges = 128
)

// editor changes one set. Nothing may refuse the operation once it has.
type editor struct {
	Set
	*ranktree.Editor
}

func edit(tx *keyspace.Tx, name keyspace.Name) (editor, error) {
	e, err := ranktree.Edit(tx, Type, name)
	return editor{decode(&e.Forest), e}, err
}

// RewriteBytes is about how much of the set a change of so many members rewrites.
func (s *Set) RewriteBytes(members int) int {
	return min(members*keyspace.RewriteBytes, s.Bytes()+keyspace.ElementBytes*s.Len())
}

// afford comes before a change of so many members.
func (s *editor) afford(members int) error {
	if members <= freeChanges {
		return nil
	}
	return s.Tx.Spend(s.RewriteBytes(members))
}

func (s *editor) seek(member []byte) ranktree.Cursor {
	return s.tree.Seek(appendKey(s.Tx.Buffer(ranktree.PositionBytes+len(member)), member))
}

func (s *editor) add(member []byte) {
	if place := s.seek(member); !place.Found {
		place.Put(nil)
		s.Changes++
	}
}

func (s *editor) remove(member []byte) {
	if place := s.seek(member); place.Delete() {
		s.Changes++
	}
}

// save gives the key its new value and notes the event, if anything has changed. It returns how many members have.
func (s *editor) save(event string) int64 {
	if s.Changes == 0 {
		return 0
	}
	s.Collect()
	s.Save(s.tree.Append(s.NewValue(s.tree.RootBytes(), s.Bytes()+storedMemberBytes*s.Len())), s.Len() == 0)
	s.Tx.Notify(keyspace.SetEvent, event, s.Entry)
	return int64(s.Changes)
}
