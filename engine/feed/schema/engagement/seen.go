package engagement

import (
	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

const sectionListMarks = 's'

// SeenMarks moves the marks that each account's record holds, and those of its lists. They only go up.
var SeenMarks seenTable

type seenTable struct{}

var _ = schema.Define(schema.Table{
	Sections: []byte{sectionListMarks}, Cached: schema.OnRead,
	Dump: func(x *schema.Exporter, a *schema.Account) {
		write := func(m schema.SeenMark, list []byte) bool {
			return m.SeenArrival == 0 || x.Write(dump.Record{
				Type: dump.TypeSeen, User: a.Name, List: list, Time: m.Seen.Time,
				Above: firstPostFrom(x.Reader, m.Seen.Seq), Late: firstPostFrom(x.Reader, m.SeenArrival+1),
			})
		}
		write(a.SeenMark, nil)
		x.Under(a.Key(sectionListMarks), nil, func(rest, d *record.Decoder) bool {
			rest.Raw()
			return write(decodeListMark(d))
		})
	},
	Restore: map[string]schema.Restorer{dump.TypeSeen: {Names: schema.UserName, Apply: restoreSeen}},
})

func decodeListMark(d *record.Decoder) (_ schema.SeenMark, list []byte) {
	return schema.SeenMark{Seen: schema.Position{Time: d.Int(), Seq: d.Uint()}, SeenArrival: d.Uint()}, d.Raw()
}

// Get returns the mark of a user's list or, if that is empty, of their home timeline.
func (seenTable) Get(r *schema.Reader, user *schema.Account, list []byte) (m schema.SeenMark) {
	if len(list) == 0 {
		return user.SeenMark
	}
	r.Read(user.Key(sectionListMarks).Digest(list), func(d *record.Decoder) { m, _ = decodeListMark(d) })
	return m
}

func putSeenMark(tx *schema.Tx, user *schema.Draft, list []byte, m schema.SeenMark) {
	if len(list) == 0 {
		tx.Edit(user).SeenMark = m
	} else {
		tx.Set(user.Key(sectionListMarks).Digest(list), tx.Value().Int(m.Seen.Time).Uint(m.Seen.Seq).Uint(m.SeenArrival).Raw(list))
	}
}

// RaiseTimeline moves a user's mark to a gap, on a page that knew the arrivals up to a sequence number.
func (t seenTable) RaiseTimeline(tx *schema.Tx, user *schema.Draft, list []byte, gap schema.Position, arrival uint64) {
	if head := tx.State.Head(); head.Below(gap) {
		gap = head // a mark above the head would hide posts that are yet to come
	}
	m := t.Get(&tx.Reader, &user.Account, list)
	if gap.Below(m.Seen) {
		// The mark stays, but the client has seen the late posts that came before its page.
		m.SeenArrival = max(m.SeenArrival, min(arrival, tx.State.Seq))
	} else {
		m = schema.SeenMark{Seen: gap, SeenArrival: tx.State.Seq}
	}
	putSeenMark(tx, user, list, m)
}

// RaiseNotifications marks the activity below a sequence number as seen.
func (seenTable) RaiseNotifications(tx *schema.Tx, user *schema.Draft, below uint64) {
	tx.Edit(user).NotificationsSeen = max(user.NotificationsSeen, min(below, tx.State.Seq))
	tx.Affect(user, schema.GroupsChanged)
}

// firstPostFrom returns the id of the first live post accepted at or after seq, or nil.
func firstPostFrom(r *schema.Reader, seq uint64) (id dump.Text) {
	schema.Posts.Each(r, seq, false, func(p *schema.Post) bool {
		if schema.Posts.Live(r, p) {
			id = append(id, p.ID...)
		}
		return id == nil
	})
	return id
}

// restoreSeen finds the mark among the restored posts, whose numbers are new but in the old order.
func restoreSeen(tx *schema.Tx, r *dump.Record) error {
	numberOf := func(id []byte) uint64 {
		if seq := schema.IDs.Get(&tx.Reader, id).Seq; seq != 0 {
			return seq
		}
		return tx.State.Seq
	}
	user := schema.Accounts.Ensure(tx, r.User)
	if m := SeenMarks.Get(&tx.Reader, &user.Account, r.List); m.SeenArrival != 0 && m.Seen.Time >= r.Time {
		return nil
	}
	tx.State.Clock = max(tx.State.Clock, r.Time) // a mark above the head would hide posts that are yet to come
	m := schema.SeenMark{Seen: schema.Position{Time: r.Time, Seq: numberOf(r.Above)}, SeenArrival: numberOf(r.Late) - 1}
	if putSeenMark(tx, user, r.List, m); len(r.Late) > 0 { // it may have been late only by the old server's clock
		tx.State.LastBackdated = max(tx.State.LastBackdated, m.SeenArrival+1)
	}
	return nil
}
