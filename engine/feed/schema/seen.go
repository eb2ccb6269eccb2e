package schema

import (
	"feedline/engine/dump"
)

// SeenMarks moves the marks that each account's record holds. They only go up.
var SeenMarks seenTable

type seenTable struct{}

var _ = define(table{
	dump: func(x *exporter, a *Account) {
		if a.SeenArrival != 0 {
			x.write(dump.Record{
				Type: dump.TypeSeen, User: a.Name, Time: a.Seen.Time,
				Above: firstPostFrom(x.Reader, a.Seen.Seq), Late: firstPostFrom(x.Reader, a.SeenArrival+1),
			})
		}
	},
	restore: map[string]restorer{dump.TypeSeen: {userName, restoreSeen}},
})

// RaiseTimeline moves a user's mark to a gap, on a page that knew the arrivals up to a sequence number.
func (seenTable) RaiseTimeline(tx *Tx, user *Draft, gap Position, arrival uint64) {
	if head := tx.state.Head(); head.Below(gap) {
		gap = head // a mark above the head would hide posts that are yet to come
	}
	if a := tx.edit(user); gap.Below(a.Seen) {
		// The mark stays, but the client has seen the late posts that came before its page.
		a.SeenArrival = max(a.SeenArrival, min(arrival, tx.state.Seq))
	} else {
		a.Seen, a.SeenArrival = gap, tx.state.Seq
	}
}

// RaiseNotifications marks the activity below a sequence number as seen.
func (seenTable) RaiseNotifications(tx *Tx, user *Draft, below uint64) {
	tx.edit(user).NotificationsSeen = max(user.NotificationsSeen, min(below, tx.state.Seq))
	tx.affect(user, GroupsChanged)
}

// firstPostFrom returns the id of the first live post accepted at or after seq, or nil.
func firstPostFrom(r *Reader, seq uint64) (id dump.Text) {
	Posts.each(r, seq, false, func(p *Post) bool {
		if Posts.live(r, p) {
			id = append(id, p.ID...)
		}
		return id == nil
	})
	return id
}

// restoreSeen finds the mark among the restored posts, whose numbers are new but in the old order.
func restoreSeen(tx *Tx, r *dump.Record) error {
	numberOf := func(id []byte) uint64 {
		if seq := IDs.Get(&tx.Reader, id).Seq; seq != 0 {
			return seq
		}
		return tx.state.Seq
	}
	user := Accounts.Ensure(tx, r.User)
	if user.SeenArrival != 0 && user.Seen.Time >= r.Time {
		return nil
	}
	tx.state.Clock = max(tx.state.Clock, r.Time) // a mark above the head would hide posts that are yet to come
	a := tx.edit(user)
	a.Seen, a.SeenArrival = Position{r.Time, numberOf(r.Above)}, numberOf(r.Late)-1
	if len(r.Late) > 0 { // it may have been late only by the old server's clock
		tx.state.LastBackdated = max(tx.state.LastBackdated, a.SeenArrival+1)
	}
	return nil
}
