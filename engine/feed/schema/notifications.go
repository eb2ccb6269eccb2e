package schema

import (
	"cmp"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
)

const (
	sectionActing     = 'e' // the groups of others in which an account is an actor
	sectionGroups     = 'g'
	sectionActors     = 'h'
	sectionGroupNames = 'n'
	sectionGroupOrder = 'q'

	jobGroup jobKind = 3 // remove a dropped group's actors
)

// Notifications holds each user's groups, by name and by latest activity, and each group's actors.
var Notifications notificationTable

type notificationTable struct{}

var _ = define(table{
	sections: []byte{sectionActing, sectionGroups, sectionActors, sectionGroupNames, sectionGroupOrder},
	erase:    eraseActivity,
	jobs: map[jobKind]sweeper{jobGroup: {
		prefixes: func(j *job) []record.Bytes { return []record.Bytes{(&Group{user: j.user, id: j.post}).actorsKey()} },
		sweep:    sweepErased,
	}},
	dump: dumpNotifications,
	restore: map[string]restorer{dump.TypeNotification: {
		func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.Actor, r.Verb, r.Object} }, restoreNotification,
	}},
})

// Group is a user's notifications with one verb and object.
type Group struct {
	user         Incarnation
	id           uint64
	Verb, Object []byte
	Actors       int64
	Latest       uint64 // the latest actor's sequence number, by which groups are ordered
	Read         uint64 // activity up to here has been read
}

// Activity is one actor's part in a group.
type Activity struct {
	Seq   uint64
	Actor Incarnation
	Time  int64
}

func (g *Group) key() record.Bytes       { return g.user.key(sectionGroups).U64(g.id) }
func (g *Group) orderKey() record.Bytes  { return g.user.key(sectionGroupOrder).U64(g.Latest) }
func (g *Group) actorsKey() record.Bytes { return g.user.key(sectionActors).U64(g.id) }

func (g *Group) actingKey(actor Incarnation) record.Bytes {
	return g.user.append(actor.key(sectionActing)).U64(g.id)
}

func groupNameKey(user Incarnation, verb, object []byte) record.Bytes {
	return user.key(sectionGroupNames).Digest(record.Bytes{}.Text(verb).Raw(object))
}

func (g *Group) append(r record.Bytes) record.Bytes {
	return r.Text(g.Verb).Text(g.Object).Int(g.Actors).Uint(g.Latest).Uint(g.Read)
}

func decodeGroup(user Incarnation, id uint64, d *record.Decoder) *Group {
	return &Group{user: user, id: id, Verb: d.Text(), Object: d.Text(), Actors: d.Int(), Latest: d.Uint(), Read: d.Uint()}
}

// getGroup returns nil if there is none.
func getGroup(r *Reader, user Incarnation, id uint64) (g *Group) {
	if !r.Read(user.key(sectionGroups).U64(id), func(d *record.Decoder) { g = decodeGroup(user, id, d) }) {
		return nil
	}
	return g
}

// findGroup returns nil if the user or the group is unknown.
func findGroup(tx *Tx, user *Draft, verb, object []byte) *Group {
	if user != nil && user.groups > 0 {
		if id := tx.Number(groupNameKey(user.Incarnation, verb, object)); id != 0 {
			return getGroup(&tx.Reader, user.Incarnation, id)
		}
	}
	return nil
}

// Each visits a user's groups whose latest activity is in [from, below), latest first.
func (notificationTable) Each(r *Reader, a *Account, from, below uint64, visit func(*Group) bool) {
	if order := slices.Clip(a.key(sectionGroupOrder)); a.groups > 0 {
		r.Each(order.U64(max(from, a.oldestGroup)), order.U64(below), record.Descending, func(_ []byte, d *record.Decoder) bool {
			g := getGroup(r, a.Incarnation, d.Uint())
			return g != nil && visit(g)
		})
	}
}

// EachActivity visits a group's actors, latest first.
func (g *Group) EachActivity(s *record.Scan, visit func(Activity) bool) {
	g.eachActivity(s, 0, g.Latest, record.Descending, visit)
}

// eachActivity visits those in [first, last].
func (g *Group) eachActivity(s *record.Scan, first, last uint64, way record.Direction, visit func(Activity) bool) {
	prefix := slices.Clip(g.actorsKey())
	s.Each(prefix.U64(first), prefix.U64(last+1), way, func(key []byte, d *record.Decoder) bool {
		return visit(Activity{record.Decode(key[len(prefix):]).U64(), decodeIncarnation(d), d.Int()})
	})
}

// Add reports whether the actor is new to the group.
func (notificationTable) Add(tx *Tx, user, actor *Draft, verb, object []byte, at int64) bool {
	g := findGroup(tx, user, verb, object)
	if g == nil {
		if user.groups >= MaxGroups {
			dropOldestGroup(tx, user)
		}
		g = &Group{user: user.Incarnation, id: tx.state.Seq, Verb: verb, Object: object}
		tx.edit(user).groups++
		tx.set(groupNameKey(user.Incarnation, verb, object), tx.value().Uint(g.id))
	} else if tx.Has(g.actingKey(actor.Incarnation)) {
		return false
	}
	seq := tx.state.Seq
	g.Actors++
	tx.preceding[seq%uint64(len(tx.preceding))] = SeqRange{g.Latest, seq}
	tx.set(g.actorsKey().U64(seq), actor.Incarnation.append(tx.value()).Int(at))
	tx.set(g.actingKey(actor.Incarnation), tx.value().Uint(seq))
	g.save(tx, user, seq)
	tx.affect(user, Notified, actor.ID)
	return true
}

// save stores a group whose latest activity is now at latest.
func (g *Group) save(tx *Tx, user *Draft, latest uint64) {
	if latest != g.Latest {
		if g.Latest != 0 {
			tx.delete(g.orderKey())
		}
		g.Latest = latest
		if tx.set(g.orderKey(), tx.value().Uint(g.id)); latest < user.oldestGroup {
			tx.edit(user).oldestGroup = latest
		}
	}
	tx.set(g.key(), g.append(tx.value()))
	tx.affect(user, GroupsChanged)
}

func dropOldestGroup(tx *Tx, user *Draft) {
	var id uint64
	tx.Under(user.key(sectionGroupOrder), record.Bytes{}.U64(user.oldestGroup), func(rest, d *record.Decoder) bool {
		tx.edit(user).oldestGroup, id = rest.U64(), d.Uint()
		return false
	})
	if g := getGroup(&tx.Reader, user.Incarnation, id); g != nil {
		g.drop(tx, user)
		tx.startJob(job{kind: jobGroup, user: user.Incarnation, post: g.id})
	}
}

func (g *Group) drop(tx *Tx, user *Draft) {
	tx.edit(user).groups--
	tx.affect(user, GroupsChanged)
	tx.delete(g.key())
	tx.delete(g.orderKey())
	tx.delete(groupNameKey(g.user, g.Verb, g.Object))
}

// Remove takes an actor out of a group, and reports whether they were in it. Either account may be nil.
func (notificationTable) Remove(tx *Tx, user, actor *Draft, verb, object []byte) bool {
	g := findGroup(tx, user, verb, object)
	return g != nil && actor != nil && retract(tx, g.user, g.id, actor.Incarnation)
}

// retract removes an actor from a group, which may have been dropped, and reports whether they were in it.
func retract(tx *Tx, owner Incarnation, id uint64, actor Incarnation) bool {
	g := &Group{user: owner, id: id}
	seq := tx.Number(g.actingKey(actor))
	if seq == 0 {
		return false
	}
	tx.delete(g.actingKey(actor))
	tx.delete(g.actorsKey().U64(seq))
	user := Accounts.living(tx, owner)
	if g = getGroup(&tx.Reader, owner, id); user == nil || g == nil {
		return true
	}
	if g.Actors--; g.Actors == 0 {
		g.drop(tx, user)
		return true
	}
	latest := g.Latest
	if seq == latest {
		s := tx.Scan()
		defer s.Close()
		g.eachActivity(&s, 0, g.activityBelow(tx, seq), record.Descending, func(a Activity) bool {
			latest = a.Seq
			return false
		})
	}
	g.save(tx, user, latest)
	return true
}

// preceding remembers, for recent activities, the one that was their group's latest before
// them. Nothing can come between the two, so a scan need not cross the tombstones there.
type preceding [4096]SeqRange

// activityBelow returns a sequence number above which, up to a removed activity, the group has none.
func (g *Group) activityBelow(tx *Tx, removed uint64) uint64 {
	for {
		gap := tx.preceding[removed%uint64(len(tx.preceding))]
		if gap.Before != removed {
			return removed
		}
		if removed = gap.After; removed == 0 || tx.Has(g.actorsKey().U64(removed)) {
			return removed
		}
	}
}

// MarkRead marks a group as read until it has a new actor, and reports whether it was unread. user may be nil.
func (notificationTable) MarkRead(tx *Tx, user *Draft, verb, object []byte) bool {
	g := findGroup(tx, user, verb, object)
	if g == nil || g.Read >= g.Latest {
		return false
	}
	g.Read = g.Latest
	g.save(tx, user, g.Latest)
	return true
}

func eraseActivity(tx *Tx, j *job, section byte, rest, value *record.Decoder) {
	switch section {
	case sectionActing:
		retract(tx, decodeIncarnation(rest), rest.U64(), j.user)
	case sectionActors:
		retract(tx, j.user, rest.U64(), decodeIncarnation(value))
	}
}

// dumpActivityPage is how many actors of each group are held while groups are merged.
const dumpActivityPage = 64

// dumpNotifications writes the actors of all groups in the order in which they
// came, since retracting or hiding one moves its group back to the one before.
func dumpNotifications(x *exporter, a *Account) {
	type walk struct {
		*Group
		next []Activity // oldest first
	}
	var walks []walk // by next activity
	s := x.Scan()
	defer s.Close()
	resume := func(w walk, from uint64) {
		if len(w.next) == 0 {
			w.eachActivity(&s, from, w.Latest, record.Ascending, func(act Activity) bool {
				w.next = append(w.next, act)
				return len(w.next) < dumpActivityPage
			})
		}
		if len(w.next) > 0 {
			i, _ := slices.BinarySearchFunc(walks, w.next[0].Seq, func(w walk, seq uint64) int { return cmp.Compare(w.next[0].Seq, seq) })
			walks = slices.Insert(walks, i, w)
		}
	}
	Notifications.Each(x.Reader, a, 0, x.State.Seq+1, func(g *Group) bool {
		resume(walk{Group: g}, 0)
		return true
	})
	for len(walks) > 0 && x.Err == nil {
		w := walks[0]
		act := w.next[0]
		if !x.State.Ended(act.Actor) {
			x.write(dump.Record{
				Type: dump.TypeNotification, User: a.Name, Actor: x.name(act.Actor.ID), Verb: w.Verb, Object: w.Object,
				Time: act.Time, Seen: act.Seq < a.NotificationsSeen, Read: act.Seq <= w.Read,
			})
		}
		walks, w.next = walks[1:], w.next[1:]
		resume(w, act.Seq+1)
	}
}

// restoreNotification relies on a user's records coming oldest first, so that both marks only move up.
func restoreNotification(tx *Tx, r *dump.Record) error {
	user := Accounts.Ensure(tx, r.User)
	added := Notifications.Add(tx, user, Accounts.Ensure(tx, r.Actor), r.Verb, r.Object, r.Time)
	if added && r.Seen {
		SeenMarks.RaiseNotifications(tx, user, tx.NextSeq())
	}
	if added && r.Read {
		Notifications.MarkRead(tx, user, r.Verb, r.Object)
	}
	return nil
}
