package schema

import "feedline/engine/feed/record"

// A cluster member may replay entries that the first release logged, while another member
// applied them before it migrated. With Tx.Released they have the same results on both.

// FollowSeq is the sequence number of a follow that is made now. Format 1 kept none.
func (tx *Tx) FollowSeq() uint64 {
	if tx.Released {
		return 0
	}
	return tx.state.Seq
}

// makeRoomAsReleased drops a full user's oldest group, whatever its verb, before a new one is made.
// It returns the new one's sequence number.
func makeRoomAsReleased(tx *Tx, user Incarnation) uint64 {
	order := groupOrder.open(&tx.Reader, user, 0)
	if record.Decode(order.head.header).Uint() >= MaxGroups {
		var oldest row
		order.each(&tx.Reader, 0, headBound, func(next row) bool { oldest = next; return true })
		dropGroup(tx, &order, oldest.ref)
	}
	return tx.state.Seq
}
