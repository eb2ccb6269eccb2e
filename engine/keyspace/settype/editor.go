package settype

import "feedline/engine/keyspace"

const (
	// storedMemberBytes is what a member in a row counts against the limit beside its key.
	storedMemberBytes = 4
	// freeChanges is how many members an operation changes without spending the budget,
	// so that a transaction of small writes is refused whole, by its arguments, or not at all.
	freeChanges = 128
)

// editor changes one set. Nothing may refuse the operation once it has.
type editor struct {
	*Set
	tx      *keyspace.Tx
	entry   *keyspace.Entry
	expires int64
	changes int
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
	return editor{Set: s, tx: tx, entry: e, expires: value.ExpiresAt()}, err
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
	return s.tx.Spend(s.RewriteBytes(members))
}

func (s *editor) add(member []byte) {
	key := keyOf(member)
	if _, _, found := s.tree.Find(key); !found {
		s.tree.Put(key, nil)
		s.changes++
	}
}

func (s *editor) remove(member []byte) {
	if s.tree.Delete(keyOf(member)) {
		s.changes++
	}
}

// save gives the key its new value and notes the event, if anything has changed. It returns how many members have.
func (s *editor) save(event string) int64 {
	if s.changes == 0 {
		return 0
	}
	switch s.forest.Collect(s.changes); {
	case s.Len() > 0:
		s.tx.Replace(s.entry, s.forest.Value(Type, s.expires, s.tree.Append(nil), s.Bytes()+storedMemberBytes*s.Len()))
	case s.forest.HasRows():
		s.tx.Replace(s.entry, nil)
	default:
		s.tx.DeleteEmpty(s.entry)
	}
	s.tx.Notify(keyspace.SetEvent, event, s.entry)
	return int64(s.changes)
}
