package feed

import (
	"cmp"
	"slices"

	"feedline/engine/dump"
)

const (
	// maxDumpFeeds keeps a record of follows or list members short.
	maxDumpFeeds = 1000
	// dumpActivityPage is how many actors of each group are held while groups are merged.
	dumpActivityPage = 64
)

// owned writes all that an account owns but its posts.
func (x *exporter) owned(a *account) {
	user := dump.Text(a.name)
	if a.following > 0 {
		x.feeds(dump.Record{Type: dump.TypeFollows, User: user}, a.key(ownFollowing), func(feed uint32) bool {
			return !x.followEnded(x.state, a.life, feed)
		})
	}
	if a.lists > 0 {
		for _, name := range x.listNames(a.life) {
			list := []byte(name)
			x.feeds(dump.Record{Type: dump.TypeList, User: user, List: list}, listKey(a.life, list), func(uint32) bool { return true })
		}
	}
	x.filters(a)
	x.reactions(a)
	if a.groups > 0 {
		x.notifications(a)
	}
	if a.seenArrival != 0 {
		x.write(dump.Record{
			Type: dump.TypeSeen, User: user, Time: a.seen.time,
			Above: x.firstPostFrom(a.seen.seq), Late: x.firstPostFrom(a.seenArrival + 1),
		})
	}
}

// feeds writes the members of a stored set in copies of r.
func (x *exporter) feeds(r dump.Record, set record, holds func(feed uint32) bool) {
	x.eachMember(set, 0, func(feed uint32) bool {
		if holds(feed) {
			r.Feeds = append(r.Feeds, x.name(feed))
		}
		if len(r.Feeds) == maxDumpFeeds {
			x.write(r)
			r.Feeds = r.Feeds[:0]
		}
		return true
	})
	if len(r.Feeds) > 0 {
		x.write(r)
	}
}

func (x *exporter) filters(a *account) {
	user := dump.Text(a.name)
	if a.mutes > 0 {
		x.under(a.key(ownMutes), func(rest, d *decoder) bool {
			other, m := rest.u32(), d.mute()
			return !m.holds(x.now) ||
				x.write(dump.Record{Type: dump.TypeMute, User: user, Other: x.name(other), RepostsOnly: m.repostsOnly, Expires: m.until})
		})
	}
	if a.blocks > 0 {
		x.under(a.key(ownBlocks), func(rest, _ *decoder) bool {
			return x.write(dump.Record{Type: dump.TypeBlock, User: user, Other: x.name(rest.u32())})
		})
	}
}

// reactions writes each kind's, oldest first.
func (x *exporter) reactions(a *account) {
	x.under(a.key(ownReacted), func(rest, d *decoder) bool {
		kind, _ := rest.text(), rest.u64()
		p := x.storedPost(d.uint())
		return !x.live(p) || x.write(dump.Record{Type: dump.TypeReaction, User: dump.Text(a.name), ID: p.id, Kind: kind})
	})
}

// groupWalk is a group and its next actors, oldest first.
type groupWalk struct {
	*group
	next []activity
}

// notifications writes the actors of all groups in the order in which they
// came, since retracting or hiding one moves its group back to the one before.
func (x *exporter) notifications(a *account) {
	var walks []groupWalk // by next activity
	insert := func(w groupWalk) {
		if len(w.next) > 0 {
			i, _ := slices.BinarySearchFunc(walks, w.next[0].seq, func(w groupWalk, seq uint64) int { return cmp.Compare(w.next[0].seq, seq) })
			walks = slices.Insert(walks, i, w)
		}
	}
	x.under(a.key(ownGroups), func(rest, d *decoder) bool {
		g := d.group(a.life, rest.u64())
		g.verb, g.object = slices.Clone(g.verb), slices.Clone(g.object)
		insert(groupWalk{g, x.activities(g, 0)})
		return true
	})
	for len(walks) > 0 && x.err == nil {
		w := walks[0]
		act := w.next[0]
		if !x.state.ended(act.actor) {
			x.write(dump.Record{
				Type: dump.TypeNotification, User: dump.Text(a.name), Actor: x.name(act.actor.id), Verb: w.verb, Object: w.object,
				Time: act.time, Seen: act.seq < a.notificationsSeen, Read: act.seq <= w.read,
			})
		}
		if walks, w.next = walks[1:], w.next[1:]; len(w.next) == 0 && act.seq < w.latest {
			w.next = x.activities(w.group, act.seq+1)
		}
		insert(w)
	}
}

func (x *exporter) activities(g *group, from uint64) (page []activity) {
	x.underFrom(g.actorsKey(), record{}.u64(from), func(rest, d *decoder) bool {
		page = append(page, activity{rest.u64(), d.life(), d.int()})
		return len(page) < dumpActivityPage
	})
	return page
}
