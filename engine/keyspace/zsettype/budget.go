package zsettype

import "feedline/engine/keyspace"

// What writes spend of keyspace.MaxBudgetBytes.
const (
	// movedBytes is for a member that is popped or stored, with its row, besides twice its length.
	movedBytes = 768
	// stepBytes is for a member that a combination reads or looks up.
	stepBytes = 128
	// FreeChanges is how many members a write may change without counting, so that the usual ones are never refused.
	FreeChanges = 16
)

func spendOnMember(tx *keyspace.Tx, member []byte) error { return tx.Spend(movedBytes + 2*len(member)) }

// MoveBytes estimates what popping or storing so many of the members spends.
func (s *Set) MoveBytes(members int64) int {
	return int(min(members, int64(s.Len()))) * (movedBytes + 2*s.Bytes()/max(s.Len(), 1))
}

// RewriteBytes is what changing so many scattered members spends.
func (s *Set) RewriteBytes(members int) int {
	return min(members*keyspace.RewriteBytes, s.Bytes()+keyspace.ElementBytes*s.Len())
}

// editMembers is edit for a write that names so many members.
func editMembers(tx *keyspace.Tx, name keyspace.Name, members int) (*editor, error) {
	z, err := edit(tx, name)
	if err == nil && members > FreeChanges {
		err = tx.Spend(z.RewriteBytes(members))
	}
	return z, err
}
