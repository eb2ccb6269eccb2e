package engagement

import (
	"cmp"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/schema"
)

// Notifications keeps each actor's part in a group both there and in the actor's own actions.
//
// A part that a reaction or a post caused has its sequence number, or one just after. That is all that links the two.
var Notifications notificationTable

type notificationTable struct{}

var _ = schema.Define(schema.Table{
	Dump: dumpNotifications,
	Restore: map[string]schema.Restorer{dump.TypeNotification: {
		Names: func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.Actor, r.Verb, r.Object} }, Apply: restoreNotification,
	}},
})

// Notification is an actor's part that is being added.
type Notification struct {
	Verb, Object []byte
	Post         *schema.Post // what the group is tied to, or nil
	Seq          uint64
	Time         int64
}

// Prefetch brings into the row cache what adding or removing an actor will read.
func (notificationTable) Prefetch(r *schema.Reader, user, actor schema.Incarnation, verb, object []byte) {
	var g Group
	if as := OpenActions(r, actor); g.find(r, user, verb, object) {
		g.partOf(r, &as)
	}
}

// partOf returns an actor's part in the group, or the zero action. Most groups have all their actors in the head.
func (g *Group) partOf(r *schema.Reader, actor *Actions) action {
	l := &g.list
	if l.head.floor != 0 {
		return actor.find(r, l.id, 0)
	}
	for i := range l.len(&l.head) {
		if part := activityOf(l.at(&l.head, i)); part.Actor == actor.log.owner {
			return action{seq: part.Seq, target: l.id, owner: l.owner.ID}
		}
	}
	return action{}
}

// Add reports whether the actor is new to the group.
func (notificationTable) Add(tx *schema.Tx, user, actor *schema.Draft, n Notification) bool {
	r := &tx.Reader
	var g Group
	as := OpenActions(r, actor.Incarnation)
	if !g.find(r, user.Incarnation, n.Verb, n.Object) {
		if tx.Released {
			n.Seq = makeRoomAsReleased(tx, user.Incarnation)
			as = OpenActions(r, actor.Incarnation) // they may have been in the dropped group
		}
		g = Group{Verb: n.Verb, Object: n.Object, list: list{shape: activities, owner: user.Incarnation, id: tx.State.Seq, head: chunk{bound: headBound}}}
	} else if g.partOf(r, &as).seq != 0 {
		return false
	}
	as.add(tx, action{seq: n.Seq, target: g.list.id, owner: user.ID})
	g.list.insert(tx, row{n.Seq, uint64(n.Time), actor.Generation, actor.ID})
	if g.Actors++; n.Post != nil && n.Post.Seq != g.Post {
		if tie(tx, user.ID, n.Post); g.Actors > 1 {
			tx.Affect(user, schema.GroupsChanged) // it may have hidden the group
		}
		g.Post = n.Post.Seq
	}
	order, groups := groupOrder.open(r, user.Incarnation, 0), uint64(0)
	if order.last(r).ref != g.list.id {
		groups = g.file(tx, &order, g.Latest(r))
	}
	g.store(tx)
	tx.Effects().Users = append(tx.Effects().Users, schema.UserEffect{Kind: schema.Notified, ID: user.ID, Name: user.Name, IDs: []uint32{actor.ID}, Post: g.Post, Late: n.Seq < tx.State.Seq})
	if groups > schema.MaxGroups {
		dropOldestGroup(tx, &order)
	}
	return true
}

// Remove takes an actor out of a group, and reports whether they were in it.
func (notificationTable) Remove(tx *schema.Tx, user, actor *schema.Draft, verb, object []byte) bool {
	var g Group
	var part action
	if g.find(&tx.Reader, user.Incarnation, verb, object) {
		part = g.partOf(&tx.Reader, new(OpenActions(&tx.Reader, actor.Incarnation)))
	}
	if part.seq != 0 {
		retract(tx, actor.Incarnation, part, user.Incarnation)
	}
	return part.seq != 0
}

// partsIn returns those of an actor's parts whose sequence numbers are in [first, last].
func partsIn(tx *schema.Tx, actor schema.Incarnation, first, last uint64) (parts []action) {
	new(actionLog.open(&tx.Reader, actor, 0)).each(&tx.Reader, first, last, func(next row) bool {
		if a := actionOf(next); a.tag == 0 {
			parts = append(parts, a)
		}
		return true
	})
	return parts
}

// undoPart retracts a part that is known from the actor's side. If the group's user has
// been erased since, the group is not found, and their own sweep takes it.
func undoPart(tx *schema.Tx, actor schema.Incarnation, part action) {
	retract(tx, actor, part, schema.Accounts.Draft(tx, part.owner).Incarnation)
}

// retract removes a part from whichever sides still have it.
func retract(tx *schema.Tx, actor schema.Incarnation, part action, user schema.Incarnation) {
	new(OpenActions(&tx.Reader, actor)).remove(tx, part)
	var g Group
	if !g.open(&tx.Reader, user, part.target) {
		return
	}
	if _, found := g.list.remove(tx, part.seq, func(r row) bool { return activityOf(r).Actor == actor }); !found {
		return
	}
	if g.Actors--; g.Latest(&tx.Reader) < g.filed {
		g.file(tx, new(groupOrder.open(&tx.Reader, user, 0)), g.Latest(&tx.Reader))
	}
	g.save(tx)
}

// MarkRead marks a group as read until it has a new actor, and reports whether it was unread.
func (notificationTable) MarkRead(tx *schema.Tx, user *schema.Draft, verb, object []byte) bool {
	var g Group
	if !g.find(&tx.Reader, user.Incarnation, verb, object) || g.Read >= g.Latest(&tx.Reader) {
		return false
	}
	g.Read = g.Latest(&tx.Reader)
	g.save(tx)
	return true
}

// Find returns a user's group, or nil.
func (notificationTable) Find(r *schema.Reader, user schema.Incarnation, verb, object []byte) *Group {
	if g := new(Group); g.find(r, user, verb, object) {
		return g
	}
	return nil
}

// Each visits a user's groups, latest first. It leaves out only some whose latest activity is at or above below.
// The caller will probably stop at the first whose latest activity is at or below after.
func (notificationTable) Each(r *schema.Reader, user schema.Incarnation, after, below uint64, visit func(*Group) bool) {
	var g Group
	order := groupOrder.open(r, user, 0)
	for i := max(order.countUpTo(&order.head, after)-1, 0); i < order.countUpTo(&order.head, below); i++ {
		activities.expect(r, user, order.refAt(&order.head, i))
	}
	r.Prefetch()
	order.each(r, 0, max(below, 1)-1, func(next row) bool {
		return !g.open(r, user, next.ref) || g.filed == 0 || visit(&g)
	})
}

// dumpActivityPage is how many actors of each group are held while groups are merged.
const dumpActivityPage = 64

// dumpNotifications writes the actors of all groups in the order in which they came.
func dumpNotifications(x *schema.Exporter, a *schema.Account) {
	type walk struct {
		*Group
		next []Activity // oldest first
	}
	var walks []walk // by next activity
	resume := func(w walk, from uint64) {
		if len(w.next) == 0 {
			w.list.eachAscending(x.Reader, from, func(next row) bool {
				w.next = append(w.next, activityOf(next))
				return len(w.next) < dumpActivityPage
			})
		}
		if len(w.next) > 0 {
			i, _ := slices.BinarySearchFunc(walks, w.next[0].Seq, func(w walk, seq uint64) int { return cmp.Compare(w.next[0].Seq, seq) })
			walks = slices.Insert(walks, i, w)
		}
	}
	Notifications.Each(x.Reader, a.Incarnation, 0, headBound, func(g *Group) bool {
		resume(walk{Group: new(*g)}, 0)
		return true
	})
	for len(walks) > 0 && x.Err == nil {
		w := walks[0]
		act := w.next[0]
		r := dump.Record{
			Type: dump.TypeNotification, User: a.Name, Actor: x.Name(act.Actor.ID), Verb: w.Verb, Object: w.Object,
			Time: act.Time, Seen: act.Seq < a.NotificationsSeen, Read: act.Seq <= w.Read, Sequence: int64(act.Seq),
		}
		p := schema.Posts.Head(x.Reader, w.Post)
		if p != nil {
			r.ID = p.ID
		}
		if !x.State.Ended(act.Actor) && (w.Post == 0 || schema.Posts.Live(x.Reader, p)) {
			x.Write(r)
		}
		walks, w.next = walks[1:], w.next[1:]
		resume(w, act.Seq+1)
	}
}

// restoreNotification relies on a user's records coming oldest first, so that both marks only move up.
func restoreNotification(tx *schema.Tx, r *dump.Record) error {
	n := Notification{Verb: r.Verb, Object: r.Object, Seq: tx.RestoredSeq(r.Sequence), Time: r.Time}
	if len(r.ID) > 0 {
		p, err := schema.Posts.Original(&tx.Reader, r.ID)
		if err != nil {
			return err
		}
		n.Post = p
	}
	user := schema.Accounts.Ensure(tx, r.User)
	added := Notifications.Add(tx, user, schema.Accounts.Ensure(tx, r.Actor), n)
	if added && r.Seen {
		if next := tx.NextSeq(); tx.Released {
			n.Seq = next - 1 // dropping a group may have moved it
		}
		SeenMarks.RaiseNotifications(tx, user, n.Seq+1)
	}
	if added && r.Read {
		Notifications.MarkRead(tx, user, r.Verb, r.Object)
	}
	return nil
}
