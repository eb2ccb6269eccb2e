package feed

// group is the stored record of a user's notifications with one verb and object.
type group struct {
	user         life
	id           uint64
	verb, object []byte
	actors       int64
	latest       uint64 // the latest actor's sequence number, by which groups are ordered
	read         uint64 // activity up to here has been read
}

func (g *group) key() record       { return g.user.key(ownGroups).u64(g.id) }
func (g *group) orderKey() record  { return g.user.key(ownGroupOrder).u64(g.latest) }
func (g *group) actorsKey() record { return g.user.key(ownActors).u64(g.id) }

func (g *group) actingKey(actor life) record { return actor.key(ownActing).life(g.user).u64(g.id) }

func groupNameKey(user life, verb, object []byte) record {
	return user.key(ownGroupNames).digest(record{}.text(verb).raw(object))
}

func (r record) group(g *group) record {
	return r.text(g.verb).text(g.object).int(g.actors).uint(g.latest).uint(g.read)
}

func (d *decoder) group(user life, id uint64) *group {
	return &group{user: user, id: id, verb: d.text(), object: d.text(), actors: d.int(), latest: d.uint(), read: d.uint()}
}

// storedGroup returns nil if there is none.
func (f *facts) storedGroup(user life, id uint64) (g *group) {
	if !f.read(user.key(ownGroups).u64(id), func(d *decoder) { g = d.group(user, id) }) {
		return nil
	}
	return g
}

// activity is one actor's part in a group.
type activity struct {
	seq   uint64
	actor life
	time  int64
}

// eachActivity visits a group's actors, latest first.
func (s *scan) eachActivity(g *group, visit func(activity) bool) {
	prefix := g.actorsKey()
	s.each(prefix, g.actorsKey().u64(g.latest+1), descending, func(key []byte, d *decoder) bool {
		return visit(activity{decode(key[len(prefix):]).u64(), d.life(), d.int()})
	})
}

// findGroup returns nil if the user or the group is unknown.
func (tx *Tx) findGroup(user *draft, verb, object []byte) *group {
	if user == nil || user.groups == 0 {
		return nil
	}
	if id := tx.number(groupNameKey(user.life, verb, object)); id != 0 {
		return tx.storedGroup(user.life, id)
	}
	return nil
}

// Notify adds an actor to a user's group. Its result is 1 or 0.
type Notify struct {
	outcome
	User, Actor, Verb, Object []byte
}

func (op *Notify) decide(tx *Tx) error {
	if tx.notify(tx.ensure(op.User), tx.ensure(op.Actor).life, op.Verb, op.Object, tx.now) {
		op.result.N = 1
	}
	return nil
}

// notify reports whether the actor is new to the group.
func (tx *Tx) notify(user *draft, actor life, verb, object []byte, at int64) bool {
	g := tx.findGroup(user, verb, object)
	if g == nil {
		if user.groups >= MaxGroups {
			tx.dropOldestGroup(user)
		}
		g = &group{user: user.life, id: tx.state.seq, verb: verb, object: object}
		user.edit().groups++
		tx.set(groupNameKey(user.life, verb, object), tx.value().uint(g.id))
	} else if tx.has(g.actingKey(actor)) {
		return false
	}
	seq := tx.state.seq
	g.actors++
	tx.memory.preceding.note(seq, g.latest)
	tx.set(g.actorsKey().u64(seq), tx.value().life(actor).int(at))
	tx.set(g.actingKey(actor), tx.value().uint(seq))
	tx.saveGroup(user, g, seq)
	tx.affect(user, notified, actor.id)
	return true
}

// saveGroup stores a group whose latest activity is now at latest.
func (tx *Tx) saveGroup(user *draft, g *group, latest uint64) {
	if latest != g.latest {
		if g.latest != 0 {
			tx.batch.Delete(g.orderKey())
		}
		g.latest = latest
		tx.set(g.orderKey(), tx.value().uint(g.id))
		if latest < user.oldestGroup {
			user.edit().oldestGroup = latest
		}
	}
	tx.set(g.key(), tx.value().group(g))
	tx.affect(user, groupsChanged)
}

func (tx *Tx) dropOldestGroup(user *draft) {
	var id uint64
	tx.underFrom(user.key(ownGroupOrder), record{}.u64(user.oldestGroup), func(rest, d *decoder) bool {
		user.edit().oldestGroup, id = rest.u64(), d.uint()
		return false
	})
	if g := tx.storedGroup(user.life, id); g != nil {
		tx.dropGroup(user, g)
		tx.startJob(job{kind: jobGroup, user: user.life, post: g.id})
	}
}

func (tx *Tx) dropGroup(user *draft, g *group) {
	user.edit().groups--
	tx.affect(user, groupsChanged)
	tx.batch.Delete(g.key())
	tx.batch.Delete(g.orderKey())
	tx.batch.Delete(groupNameKey(g.user, g.verb, g.object))
}

// Unnotify takes an actor out of a user's group. Its result is 1 or 0.
type Unnotify struct {
	outcome
	User, Actor, Verb, Object []byte
}

func (op *Unnotify) decide(tx *Tx) error {
	g, actor := tx.findGroup(tx.find(op.User), op.Verb, op.Object), tx.find(op.Actor)
	if g != nil && actor != nil && tx.retract(g.user, g.id, actor.life) {
		op.result.N = 1
	}
	return nil
}

// retract removes an actor from a group, which may have been dropped, and reports whether they were in it.
func (tx *Tx) retract(owner life, id uint64, actor life) bool {
	g := &group{user: owner, id: id}
	seq := tx.number(g.actingKey(actor))
	if seq == 0 {
		return false
	}
	tx.batch.Delete(g.actingKey(actor))
	tx.batch.Delete(g.actorsKey().u64(seq))
	user := tx.living(owner)
	if g = tx.storedGroup(owner, id); user == nil || g == nil {
		return true
	}
	if g.actors--; g.actors == 0 {
		tx.dropGroup(user, g)
		return true
	}
	latest := g.latest
	if seq == latest {
		prefix := g.actorsKey()
		tx.each(prefix, g.actorsKey().u64(tx.activityBelow(g, seq)+1), descending, func(key []byte, d *decoder) bool {
			latest = decode(key[len(prefix):]).u64()
			d.raw()
			return false
		})
	}
	tx.saveGroup(user, g, latest)
	return true
}

// preceding remembers, for recent activities, the one that was their group's latest before
// them. Nothing can come between the two, so a scan need not cross the tombstones there.
type preceding [4096]struct{ seq, before uint64 }

func (p *preceding) note(seq, before uint64) {
	slot := &p[seq%uint64(len(p))]
	slot.seq, slot.before = seq, before
}

// activityBelow returns a sequence number above which, up to a removed activity, its group has none.
func (tx *Tx) activityBelow(g *group, removed uint64) uint64 {
	for p := tx.memory.preceding; ; {
		slot := p[removed%uint64(len(p))]
		if slot.seq != removed {
			return removed
		}
		if removed = slot.before; removed == 0 || tx.has(g.actorsKey().u64(removed)) {
			return removed
		}
	}
}

// MarkRead marks a group as read until it has a new actor. Its result is 1 or 0.
type MarkRead struct {
	outcome
	User, Verb, Object []byte
}

func (op *MarkRead) decide(tx *Tx) error {
	user := tx.find(op.User)
	if g := tx.findGroup(user, op.Verb, op.Object); g != nil && g.read < g.latest {
		g.read = g.latest
		tx.saveGroup(user, g, g.latest)
		op.result.N = 1
	}
	return nil
}
