package engagement

import (
	"cmp"
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

const (
	sectionActions     = 'A'
	sectionActionIndex = 'B'

	actionsPerChunk = 24
)

// What a user has done, their reactions and their parts in others' notifications, is a log in order of
// time and an index by target. Only the log is written at each action. Its head is indexed when it fills.
var (
	// A row is the action's sequence number, its target, its tag and the target's owner.
	actionLog = &shape{section: sectionActions, rowBytes: 24, maxRows: actionsPerChunk, spill: actionsPerChunk}
	// A row is the same with the first two swapped. Targets are mostly recent, so a few hops reach most.
	actionIndex = &shape{section: sectionActionIndex, rowBytes: 24, maxRows: 96, spill: 64, hops: 6}
)

var _ = schema.Define(schema.Table{Sections: []byte{sectionActions}, Cached: heads, Drain: drainActions})
var _ = schema.Define(schema.Table{Sections: []byte{sectionActionIndex}, Cached: schema.OnRead})

// action is a reaction to a post, or a part in a notification group.
type action struct {
	seq, target uint64
	tag         tag
	owner       uint32 // the post's author, or the group's user
}

// tag is a reaction's kind, then a bit that says whether it is private. It is 0 for a part in a group.
type tag uint32

func (t tag) kind() uint32  { return uint32(t >> 1) }
func (t tag) private() bool { return t&1 != 0 }

func actionOf(r row) action    { return action{r.key, r.ref, tag(r.aux), r.id} }
func (a action) logRow() row   { return row{a.seq, a.target, uint32(a.tag), a.owner} }
func (a action) indexRow() row { return row{a.target, a.seq, uint32(a.tag), a.owner} }

// Actions is one user's, opened for several look-ups.
type Actions struct {
	log list
	// The index has the actions up to indexed, and no target in it is above highest.
	indexed, highest uint64
	index            list
	near             chunk // the part of the index that was last looked at
}

// OpenActions reads the latest of a user's actions.
func OpenActions(r *schema.Reader, user schema.Incarnation) Actions {
	as := Actions{log: actionLog.open(r, user, 0)}
	if d := record.Decode(as.log.head.header); !d.OK() {
		as.indexed, as.highest = d.Uint(), d.Uint()
	}
	return as
}

func (as *Actions) openIndex(r *schema.Reader) *list {
	if as.index.shape == nil {
		as.index = actionIndex.open(r, as.log.owner, 0)
		as.near = as.index.head
	}
	return &as.index
}

// on visits the actions on a target.
func (as *Actions) on(r *schema.Reader, target uint64, visit func(action)) {
	log := &as.log
	for i := range log.len(&log.head) {
		if log.refAt(&log.head, i) == target && log.keyAt(&log.head, i) > as.indexed {
			visit(actionOf(log.at(&log.head, i)))
		}
	}
	if target > as.highest {
		return
	}
	index := as.openIndex(r)
	if target > as.near.bound {
		as.near = index.head
	}
	as.near = index.find(r, as.near, target)
	for i := index.countUpTo(&as.near, target) - 1; i >= 0 && index.keyAt(&as.near, i) == target; i-- {
		if found := index.at(&as.near, i); found.ref <= as.indexed { // a later one has been indexed since the log was read
			visit(action{found.ref, target, tag(found.aux), found.id})
		}
	}
}

// find returns the action of a kind on a target, or the zero action.
func (as *Actions) find(r *schema.Reader, target uint64, kind uint32) (found action) {
	as.on(r, target, func(a action) {
		if a.tag.kind() == kind {
			found = a
		}
	})
	return found
}

// EachKind visits the kinds of reaction that the user gave a post, in no order.
func (as *Actions) EachKind(r *schema.Reader, post uint64, visit func(kind uint32)) {
	as.on(r, post, func(a action) {
		if a.tag != 0 {
			visit(a.tag.kind())
		}
	})
}

// Reacted is the newest posts that a user has reacted to, from the newest down and then zeros, so that most
// entries of a page need no look-up. It may keep a post whose reaction has been taken back.
type Reacted [8]uint64

// Lacks reports whether the user surely has no reaction to a post.
func (ps *Reacted) Lacks(post uint64) bool {
	return post > ps[len(ps)-1] && !slices.Contains(ps[:], post)
}

// Add notes a reaction.
func (ps *Reacted) Add(post uint64) {
	if last := len(ps) - 1; ps.Lacks(post) {
		for ; last > 0 && ps[last-1] < post; last-- {
			ps[last] = ps[last-1]
		}
		ps[last] = post
	}
}

// Newest finds those posts.
func (as *Actions) Newest(r *schema.Reader) (posts Reacted) {
	offer := func(post uint64, t tag) bool {
		if t != 0 {
			posts.Add(post)
		}
		return post > posts[len(posts)-1]
	}
	for i := range as.log.len(&as.log.head) {
		a := actionOf(as.log.at(&as.log.head, i))
		offer(a.target, a.tag)
	}
	if as.highest > posts[len(posts)-1] {
		as.openIndex(r).each(r, 0, headBound, func(next row) bool { return offer(next.key, tag(next.aux)) })
	}
	return posts
}

func (as *Actions) add(tx *schema.Tx, a action) {
	log, rows := &as.log, make([]row, 0, actionsPerChunk+1)
	if n := log.len(&log.head); n >= log.maxRows {
		for i := log.countUpTo(&log.head, as.indexed); i < n; i++ {
			rows = append(rows, actionOf(log.at(&log.head, i)).indexRow())
		}
		as.indexed = max(as.indexed, log.keyAt(&log.head, n-1))
	}
	if a.seq <= as.indexed {
		rows = append(rows, a.indexRow())
	}
	if len(rows) > 0 {
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.key, b.key) })
		as.openIndex(&tx.Reader).insert(tx, rows...)
		as.index.save(tx, nil)
		as.highest = max(as.highest, rows[len(rows)-1].key)
	}
	log.insert(tx, a.logRow())
	as.save(tx)
}

func (as *Actions) remove(tx *schema.Tx, a action) {
	as.log.remove(tx, a.seq, func(r row) bool { return r == a.logRow() })
	if a.seq <= as.indexed {
		as.openIndex(&tx.Reader).remove(tx, a.target, func(r row) bool { return r == a.indexRow() })
		as.index.save(tx, nil)
	}
	as.save(tx)
}

func (as *Actions) save(tx *schema.Tx) {
	if tx.Header, as.near = tx.Header[:0], as.index.head; len(as.log.head.rows) > 0 {
		tx.Header = tx.Header.Uint(as.indexed).Uint(as.highest)
	} else {
		as.indexed, as.highest = 0, 0
	}
	as.log.save(tx, tx.Header)
}

func drainActions(tx *schema.Tx, j *schema.Job) (done bool) {
	return actionLog.drain(tx, j.User, 0, func(last row) {
		if a := actionOf(last); a.tag == 0 {
			undoPart(tx, j.User, a)
		} else {
			removeReaction(tx, j.User, a)
		}
	})
}
