package engagement

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// A cluster member may replay entries that the first release logged, while another member
// applied them before it migrated. With Tx.Released they have the same results on both.

// makeRoomAsReleased drops a full user's oldest group, whatever its verb, before a new one is made.
// It returns the new one's sequence number.
func makeRoomAsReleased(tx *schema.Tx, user schema.Incarnation) uint64 {
	order := groupOrder.open(&tx.Reader, user, 0)
	if record.Decode(order.head.header).Uint() >= schema.MaxGroups {
		var oldest row
		order.each(&tx.Reader, 0, headBound, func(next row) bool { oldest = next; return true })
		dropGroup(tx, &order, oldest.ref)
	}
	return tx.State.Seq
}
