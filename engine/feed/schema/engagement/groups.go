package engagement

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/rowcache"
)

const (
	sectionGroups     = 'H'
	sectionGroupOrder = 'Q'

	jobGroup schema.JobKind = 3 // remove a dropped group's actors
)

var (
	// activities has a row for each actor of a group: their sequence number, the time, and their generation and account.
	// Its header is the group. The head keeps the latest few, which are all that a page shows.
	activities = &shape{section: sectionGroups, hasID: true, rowBytes: 24, maxRows: 12, spill: 10}
	// groupOrder has a row for each group: where it is filed, its id, and hashes of its verb and of its name. Its header counts them.
	groupOrder = &shape{section: sectionGroupOrder, rowBytes: 24, maxRows: 32, spill: 24, hops: 4}
)

var (
	_ = schema.Define(schema.Table{Sections: []byte{sectionGroups}, Cached: heads, Jobs: map[schema.JobKind]schema.Sweeper{jobGroup: {
		Drain: func(tx *schema.Tx, j *schema.Job) bool { return drainGroup(tx, j.User, j.Post) },
	}}})
	_ = schema.Define(schema.Table{Sections: []byte{sectionGroupOrder}, Cached: headsAnd(rowcache.OnWrite), Drain: func(tx *schema.Tx, j *schema.Job) bool {
		return groupOrder.drain(tx, j.User, 0, func(last row) {
			tx.Work++ // its actors are charged for
			drainGroup(tx, j.User, last.ref)
		}) && drainDroppedGroups(tx, j.User)
	}})
)

// Group is a user's notifications with one verb and object.
type Group struct {
	Verb, Object []byte
	Actors       int64
	Read         uint64 // activity up to here has been read
	Post         uint64 // the post that it is tied to, or 0
	// filed is its key in the user's order, or 0 once it is dropped. It is the sequence number of one
	// of its actors, and no other group's actor has come since, so the latest group is not filed again.
	filed uint64
	list  list
}

// Activity is one actor's part in a group.
type Activity struct {
	Seq   uint64
	Actor schema.Incarnation
	Time  int64
}

func activityOf(r row) Activity {
	return Activity{r.key, schema.Incarnation{ID: r.id, Generation: r.aux}, int64(r.ref)}
}

func (g *Group) append(r record.Bytes) record.Bytes {
	return r.Text(g.Verb).Text(g.Object).Int(g.Actors).Uint(g.Read).Uint(g.Post).Uint(g.filed)
}

func (g *Group) decode(d *record.Decoder) {
	g.Verb, g.Object, g.Actors, g.Read, g.Post, g.filed = d.Text(), d.Text(), d.Int(), d.Uint(), d.Uint(), d.Uint()
}

// open reports whether there is such a group.
func (g *Group) open(r *schema.Reader, user schema.Incarnation, id uint64) bool {
	if g.list = activities.open(r, user, id); len(g.list.head.header) == 0 {
		return false
	}
	d := record.Decode(g.list.head.header)
	g.decode(d)
	return r.Check(g.list.prefix(make(record.Bytes, 0, 32)), d)
}

// orderRow has the hashes by which a group is found and chosen for dropping.
func orderRow(verb, object []byte) row {
	verbHash := xxhash.Sum64(verb)
	return row{aux: uint32(verbHash), id: uint32(verbHash>>32 ^ xxhash.Sum64(object))}
}

// find opens a group by name, and reports whether there is one. Those that are asked for are mostly near the top of the order.
func (g *Group) find(r *schema.Reader, user schema.Incarnation, verb, object []byte) (found bool) {
	name := orderRow(verb, object)
	new(groupOrder.open(r, user, 0)).each(r, 0, headBound, func(next row) bool {
		found = next.id == name.id && g.open(r, user, next.ref) && bytes.Equal(g.Verb, verb) && bytes.Equal(g.Object, object)
		return !found
	})
	return found
}

// ID tells a user's groups apart.
func (g *Group) ID() uint64 { return g.list.id }

// Latest is the sequence number of the latest actor, by which groups are ordered.
func (g *Group) Latest(r *schema.Reader) uint64 { return g.list.last(r).key }

// EachActivity visits a group's actors up to a sequence number, latest first.
func (g *Group) EachActivity(r *schema.Reader, upTo uint64, visit func(Activity) bool) {
	g.list.each(r, 0, upTo, func(next row) bool { return visit(activityOf(next)) })
}

// store deletes a group that has no actors.
func (g *Group) store(tx *schema.Tx) {
	if tx.Header = tx.Header[:0]; g.Actors > 0 {
		tx.Header = g.append(tx.Header)
	}
	g.list.save(tx, tx.Header)
}

// save is store, and tells the group's user.
func (g *Group) save(tx *schema.Tx) {
	g.store(tx)
	if user := schema.Accounts.Living(tx, g.list.owner); user != nil {
		tx.Affect(user, schema.GroupsChanged)
	}
}

// file moves a group to a place in its user's order, or with 0 drops it.
// It returns how many groups the user has.
func (g *Group) file(tx *schema.Tx, order *list, at uint64) (groups uint64) {
	if len(order.head.header) > 0 {
		groups = record.Decode(order.head.header).Uint()
	}
	if g.filed == 0 {
		groups++
	} else {
		order.remove(tx, g.filed, func(r row) bool { return r.ref == g.list.id })
	}
	if g.filed = at; at == 0 {
		groups--
	} else {
		filed := orderRow(g.Verb, g.Object)
		filed.key, filed.ref = at, g.list.id
		order.insert(tx, filed)
	}
	if tx.Header = tx.Header[:0]; groups > 0 {
		tx.Header = tx.Header.Uint(groups)
	}
	order.save(tx, tx.Header)
	return groups
}

// dropOldestGroup drops the oldest group of the verb that has the most, so that a flood of one verb pushes out no other.
func dropOldestGroup(tx *schema.Tx, order *list) {
	counts, most := make(map[uint32]int, 8), 0
	var oldest row
	order.each(&tx.Reader, 0, headBound, func(next row) bool {
		if counts[next.aux]++; counts[next.aux] >= most {
			most, oldest = counts[next.aux], next
		}
		return true
	})
	dropGroup(tx, order, oldest.ref)
}

func dropGroup(tx *schema.Tx, order *list, id uint64) {
	var g Group
	if g.open(&tx.Reader, order.owner, id) {
		g.file(tx, order, 0)
		g.save(tx)
		tx.StartJob(schema.Job{Kind: jobGroup, User: order.owner, Post: id})
	}
}

// drainDroppedGroups empties the groups that are in no order. Sweeping them by key would count
// chunks as work, and members that migrated at different points cut those differently.
func drainDroppedGroups(tx *schema.Tx, user schema.Incarnation) (done bool) {
	done = true
	tx.Under(user.Engagement().Byte(sectionGroups), nil, func(rest, d *record.Decoder) bool {
		id, _, _ := rest.U64(), rest.U64(), d.Raw()
		done = drainGroup(tx, user, id)
		return done
	})
	return done
}

func drainGroup(tx *schema.Tx, user schema.Incarnation, id uint64) (done bool) {
	return activities.drain(tx, user, id, func(last row) {
		part := activityOf(last)
		retract(tx, part.Actor, action{seq: part.Seq, target: id, owner: user.ID}, user)
	})
}
