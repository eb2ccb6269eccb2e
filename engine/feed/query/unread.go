package query

import (
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/timeline"
)

// lateWindowMs is how far below the seen mark a late post is still unread.
const lateWindowMs = 5 * schema.MinuteMs

// Unread counts, up to MaxUnread, the timeline's entries that the user has not seen, other than their own.
func Unread(s *timeline.Session, user []byte, sel *timeline.Selection) (n int64, err error) {
	defer s.End(&err)
	if !s.Select(user, sel) {
		return 0, nil
	}
	a := engagement.SeenMarks.Get(&s.Reader, new(schema.Accounts.Get(&s.Reader, s.Viewer.ID)), sel.List)
	lowest := a.Seen
	if s.State.LastBackdated > a.SeenArrival { // only a backdated post can have arrived below the mark
		lowest = schema.Position{Time: max(0, a.Seen.Time-lateWindowMs)}
	}
	s.Inbox.Walk(schema.Top, lowest, record.Descending, func(p *hot.Post) bool {
		if p.Author == s.Viewer.ID || p.Below(a.Seen) && p.Seq <= a.SeenArrival {
			return s.Skip(p.Position)
		}
		n++
		return n < MaxUnread
	})
	return n, nil
}
