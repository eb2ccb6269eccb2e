package notify

import (
	"slices"
	"sync"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

// Page is some groups, latest activity first. Its memory is lent for one call.
type Page struct {
	Older, Newer []byte
	Len          int
	Encoded      []byte // the groups in RESP, one after another
}

// pageOf adds the cursors. newer is for a page without groups.
func pageOf(s *timeline.Session, p *hot.GroupPage, newer uint64) Page {
	page, cursors := Page{Len: len(p.Groups), Encoded: p.Encoded}, s.Cursors()
	if p.More {
		page.Older = cursor.Append(cursors[0][:0], cursor.Groups, p.Groups[page.Len-1].Latest)
	}
	if page.Len > 0 {
		newer = p.Groups[0].Latest + 1
	}
	page.Newer = cursor.Append(cursors[1][:0], cursor.Groups, newer)
	return page
}

var drafts = sync.Pool{New: func() any { return new(hot.GroupPage) }}

// compose makes a page of groups that have just been read and the others of an earlier page, up to a count.
func compose(page *hot.GroupPage, s *timeline.Session, a *schema.Account, groups []group, known *hot.GroupPage, count int) {
	for i := range groups {
		for _, id := range groups[i].named() {
			schema.Accounts.Expect(&s.Reader, id)
		}
	}
	s.Prefetch()
	out, shown, more := page.Encoded[:0], page.Groups[:0], false
	for fresh, old := groups, 0; !more && (len(fresh) > 0 || old < len(known.Groups)); {
		switch {
		case old < len(known.Groups) && slices.ContainsFunc(groups, func(g group) bool { return g.id == known.Groups[old].ID }):
			old++
		case len(shown) == count:
			more = true
		case len(fresh) > 0 && (old == len(known.Groups) || fresh[0].latest > known.Groups[old].Latest):
			out = fresh[0].append(out, s, a)
			shown, fresh = append(shown, hot.ShownGroup{ID: fresh[0].id, Latest: fresh[0].latest, End: len(out)}), fresh[1:]
		default:
			out = append(out, known.Group(old)...)
			shown = append(shown, hot.ShownGroup{ID: known.Groups[old].ID, Latest: known.Groups[old].Latest, End: len(out)})
			old++
		}
	}
	*page = hot.GroupPage{Count: int32(count), More: more || known.More, Groups: shown, Encoded: out, AsOf: s.State.Seq}
}

// append writes the RESP array [verb, object, actor count, latest actors, time, state].
func (g *group) append(out []byte, s *timeline.Session, a *schema.Account) []byte {
	out = redcon.AppendInt(redcon.AppendBulk(redcon.AppendBulk(redcon.AppendArray(out, 6), g.verb), g.object), g.count)
	out = redcon.AppendArray(out, len(g.named()))
	for _, id := range g.named() {
		out = redcon.AppendBulk(out, schema.Accounts.Name(&s.Reader, id))
	}
	state := "unseen"
	if g.latest <= g.read {
		state = "read"
	} else if g.latest < a.NotificationsSeen {
		state = "seen"
	}
	return redcon.AppendBulkString(redcon.AppendInt(out, g.time), state)
}
