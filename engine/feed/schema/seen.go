package schema

import (
	"feedline/engine/dump"
	"feedline/engine/feed/record"
)

const sectionListMarks = 's'

// SeenMarks moves the marks that each account's record holds, and those of its lists. They only go up.
var SeenMarks seenTable

type seenTable struct{}

var _ = define(table{
	sections: []byte{sectionListMarks}, cached: onRead,
	dump: func(x *exporter, a *Account) {
		write := func(m SeenMark, list []byte) bool {
			return m.SeenArrival == 0 || x.write(dump.Record{
				Type: dump.TypeSeen, User: a.Name, List: list, Time: m.Seen.Time,
				Above: firstPostFrom(x.Reader, m.Seen.Seq), Late: firstPostFrom(x.Reader, m.SeenArrival+1),
			})
		}
		write(a.SeenMark, nil)
		x.Under(a.key(sectionListMarks), nil, func(rest, d *record.Decoder) bool {
			rest.Raw()
			return write(decodeListMark(d))
		})
	},
	restore: map[string]restorer{dump.TypeSeen: {userName, restoreSeen}},
})

// SeenMark is how far a user has read a timeline.
type SeenMark struct {
	Seen        Position // entries at or above this gap are unread
	SeenArrival uint64   // and so are those a little below it that arrived after this
}

func decodeListMark(d *record.Decoder) (_ SeenMark, list []byte) {
	return SeenMark{Position{d.Int(), d.Uint()}, d.Uint()}, d.Raw()
}

// Get returns the mark of a user's list or, if that is empty, of their home timeline.
func (seenTable) Get(r *Reader, user *Account, list []byte) (m SeenMark) {
	if len(list) == 0 {
		return user.SeenMark
	}
	r.Read(user.key(sectionListMarks).Digest(list), func(d *record.Decoder) { m, _ = decodeListMark(d) })
	return m
}

func putSeenMark(tx *Tx, user *Draft, list []byte, m SeenMark) {
	if len(list) == 0 {
		tx.edit(user).SeenMark = m
	} else {
		tx.set(user.key(sectionListMarks).Digest(list), tx.value().Int(m.Seen.Time).Uint(m.Seen.Seq).Uint(m.SeenArrival).Raw(list))
	}
}

// RaiseTimeline moves a user's mark to a gap, on a page that knew the arrivals up to a sequence number.
func (t seenTable) RaiseTimeline(tx *Tx, user *Draft, list []byte, gap Position, arrival uint64) {
	if head := tx.state.Head(); head.Below(gap) {
		gap = head // a mark above the head would hide posts that are yet to come
	}
	m := t.Get(&tx.Reader, &user.Account, list)
	if gap.Below(m.Seen) {
		// The mark stays, but the client has seen the late posts that came before its page.
		m.SeenArrival = max(m.SeenArrival, min(arrival, tx.state.Seq))
	} else {
		m = SeenMark{gap, tx.state.Seq}
	}
	putSeenMark(tx, user, list, m)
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
	if m := SeenMarks.Get(&tx.Reader, &user.Account, r.List); m.SeenArrival != 0 && m.Seen.Time >= r.Time {
		return nil
	}
	tx.state.Clock = max(tx.state.Clock, r.Time) // a mark above the head would hide posts that are yet to come
	m := SeenMark{Position{r.Time, numberOf(r.Above)}, numberOf(r.Late) - 1}
	if putSeenMark(tx, user, r.List, m); len(r.Late) > 0 { // it may have been late only by the old server's clock
		tx.state.LastBackdated = max(tx.state.LastBackdated, m.SeenArrival+1)
	}
	return nil
}
