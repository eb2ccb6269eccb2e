package notify

import (
	"slices"
	"sync"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

var buffers = sync.Pool{New: func() any { return new([maxKeptBytes]byte) }}

// compose merges groups that have just been read with the others of an earlier page, up
// to a count. It reports whether there are more, and leaves the cursors to its caller.
func compose(s *timeline.Session, a *schema.Account, groups []group, known *Page, count int) (page Page, more bool) {
	for i := range groups {
		for _, id := range groups[i].named() {
			schema.Accounts.Expect(&s.Reader, id)
		}
	}
	s.Prefetch()
	buffer := buffers.Get().(*[maxKeptBytes]byte)
	defer buffers.Put(buffer)
	out, shown := buffer[:0], make([]hot.ShownGroup, 0, min(len(groups)+len(known.Groups), count))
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
	return Page{Count: count, Groups: shown, Encoded: slices.Clone(out), AsOf: s.State.Seq}, more || known.Older != nil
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
