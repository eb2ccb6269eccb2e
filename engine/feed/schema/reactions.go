package schema

import (
	"feedline/engine/dump"
	"feedline/engine/refusal"
)

// Reactions keeps each reaction in its user's actions and in its post's reactors, and the counts in step.
var Reactions reactionTable

type reactionTable struct{}

var _ = define(table{
	dump: func(x *exporter, a *Account) {
		log := list{shape: actionLog, owner: a.Incarnation}
		log.eachAscending(x.Reader, 0, func(next row) bool {
			given := actionOf(next)
			if given.tag == 0 {
				return true
			}
			p := Posts.Head(x.Reader, given.target)
			return !Posts.live(x.Reader, p) || x.write(dump.Record{
				Type: dump.TypeReaction, User: a.Name, ID: p.ID, Kind: Kinds.Name(x.Reader, given.tag.kind()),
				Private: given.tag.private(), Sequence: int64(given.seq),
			})
		})
	},
	restore: map[string]restorer{dump.TypeReaction: {
		func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.ID, r.Kind} }, restoreReaction,
	}},
})

// Reaction is one that is being given.
type Reaction struct {
	Post    *Post
	Kind    []byte
	Private bool // it is in no count, and only its giver sees it
	Seq     uint64
}

// Parties looks up a reaction's post, its giver and the post's author. The rows of each step are fetched together.
func (reactionTable) Parties(r *Reader, name, id []byte, p *Post) (user, author Incarnation, found bool) {
	r.Expect(nameKey(name))
	r.Expect(idKey(id))
	r.Prefetch()
	if Posts.Subject(r, id, p) != nil {
		return user, author, false
	}
	user.ID, author.ID = uint32(r.Number(nameKey(name))), p.Author
	Accounts.Expect(r, user.ID)
	Accounts.Expect(r, author.ID)
	reactors.expect(r, Incarnation{}, p.Seq)
	actionLog.expect(r, user, 0) // nearly all accounts are of the first generation
	groupOrder.expect(r, author, 0)
	r.Prefetch()
	return Accounts.Incarnation(r, user.ID), Accounts.Incarnation(r, author.ID), true
}

// Prefetch brings into the row cache what giving or taking back a reaction will read.
func (reactionTable) Prefetch(r *Reader, user Incarnation, post uint64) {
	as := OpenActions(r, user)
	eachKindGiven(r, new(reactors.open(r, Incarnation{}, post)), &as, func(uint32) {})
	if as.log.len(&as.log.head)+1 >= actionLog.maxRows {
		as.openIndex(r)
	}
}

// eachKindGiven visits the kinds that a user gave a post. Most posts have all their reactors in the head, which spares the user's index.
func eachKindGiven(r *Reader, post *list, as *Actions, visit func(kind uint32)) {
	if post.head.floor != 0 {
		as.EachKind(r, post.id, visit)
		return
	}
	for i, user := 0, as.log.owner.packed(); i < post.len(&post.head); i++ {
		if post.refAt(&post.head, i) == user {
			visit(tag(post.at(&post.head, i).aux).kind())
		}
	}
}

// Add reports whether the reaction is new.
func (reactionTable) Add(tx *Tx, user *Draft, given Reaction) (bool, error) {
	p, as, kind := given.Post, OpenActions(&tx.Reader, user.Incarnation), Kinds.Number(&tx.Reader, given.Kind)
	l, own, known := reactors.open(&tx.Reader, Incarnation{}, p.Seq), 0, false
	eachKindGiven(&tx.Reader, &l, &as, func(other uint32) { own, known = own+1, known || other == kind })
	if known {
		return false, nil
	}
	tx.counts = countsOf(&tx.Reader, &l, tx.counts.Kinds[:0])
	c := &tx.counts
	if err := checkKinds(p, c, given.Kind, own); err != nil {
		return false, err
	}
	if kind == 0 {
		kind = Kinds.ensure(tx, given.Kind)
	}
	a := action{given.Seq, p.Seq, tag(kind << 1), p.Author}
	if given.Private {
		a.tag |= 1
	} else {
		c.add(given.Kind, +1)
	}
	l.insert(tx, reactorRow(user.Incarnation, a))
	saveCounts(tx, &l, c)
	as.add(tx, a)
	tx.effects.Users = append(tx.effects.Users, UserEffect{Kind: EngagementChanged, ID: user.ID, Post: p.Seq})
	return true, nil
}

// checkKinds refuses one kind too many, for the post or for a user who has given it own kinds.
func checkKinds(p *Post, c *PostCounts, kind []byte, own int) error {
	if kinds := len(c.Kinds) - int(min(c.Of(KindReplies), 1)+min(c.Of(KindReposts), 1)); own >= MaxKinds || kinds >= MaxKinds && c.Of(kind) == 0 {
		return refusal.Errorf("ERR post %q has %d kinds of reaction, which is the limit", p.ID, MaxKinds)
	}
	return nil
}

// Giver returns the account of a user who is about to react. A reaction that will be refused makes none.
func (reactionTable) Giver(tx *Tx, name []byte, p *Post, kind []byte) (*Draft, error) {
	if user := Accounts.Find(tx, name); user != nil {
		return user, nil
	}
	if err := checkKinds(p, new(Counts.Get(&tx.Reader, p.Seq)), kind, 0); err != nil {
		return nil, err
	}
	return Accounts.Ensure(tx, name), nil
}

func reactorRow(user Incarnation, a action) row {
	return row{key: a.seq, ref: user.packed(), aux: uint32(a.tag)}
}

// Remove reports whether there was such a reaction.
func (reactionTable) Remove(tx *Tx, user Incarnation, post uint64, kind []byte) bool {
	var a action
	if number := Kinds.Number(&tx.Reader, kind); number != 0 {
		a = new(OpenActions(&tx.Reader, user)).find(&tx.Reader, post, number)
	}
	if a.seq != 0 {
		removeReaction(tx, user, a)
	}
	return a.seq != 0
}

// removeReaction also undoes the notification that it caused.
func removeReaction(tx *Tx, user Incarnation, a action) {
	new(OpenActions(&tx.Reader, user)).remove(tx, a)
	l := reactors.open(&tx.Reader, Incarnation{}, a.target)
	l.remove(tx, a.seq, func(r row) bool { return r == reactorRow(user, a) })
	if tx.counts = countsOf(&tx.Reader, &l, tx.counts.Kinds[:0]); !a.tag.private() {
		tx.counts.add(Kinds.Name(&tx.Reader, a.tag.kind()), -1)
	}
	saveCounts(tx, &l, &tx.counts)
	for _, part := range partsIn(tx, user, a.seq, a.seq) {
		undoPart(tx, user, part)
	}
	if d := Accounts.living(tx, user); d != nil {
		tx.affect(d, EngagementChanged)
	}
}

// drainReactors removes a deleted post's reactions.
func drainReactors(tx *Tx, j *job) (done bool) {
	return reactors.drain(tx, Incarnation{}, j.post, func(last row) {
		user, a := unpack(last.ref), action{seq: last.key, target: j.post, tag: tag(last.aux)}
		a.owner = new(OpenActions(&tx.Reader, user)).find(&tx.Reader, j.post, a.tag.kind()).owner
		removeReaction(tx, user, a)
	})
}

// EachReactor visits a post's reactions below a sequence number, latest first. kind is 0 for a private one.
func (reactionTable) EachReactor(r *Reader, post, below uint64, visit func(seq uint64, user Incarnation, kind uint32) bool) {
	new(reactors.open(r, Incarnation{}, post)).each(r, 0, max(below, 1)-1, func(next row) bool {
		if t := tag(next.aux); !t.private() {
			return visit(next.key, unpack(next.ref), t.kind())
		}
		return visit(next.key, unpack(next.ref), 0)
	})
}

// Given is a reaction as its giver has it.
type Given struct {
	Seq, Post    uint64
	Author, Kind uint32
	Private      bool
}

// EachGiven visits a user's reactions below a sequence number, latest first.
func (reactionTable) EachGiven(r *Reader, user Incarnation, below uint64, visit func(Given) bool) {
	new(actionLog.open(r, user, 0)).each(r, 0, max(below, 1)-1, func(next row) bool {
		a := actionOf(next)
		return a.tag == 0 || visit(Given{a.seq, a.target, a.owner, a.tag.kind(), a.tag.private()})
	})
}

func restoreReaction(tx *Tx, r *dump.Record) error {
	if _, _, err := Posts.Using(&tx.Reader, r.ID); err != nil {
		return err
	}
	p, err := Posts.Original(&tx.Reader, r.ID)
	if err == nil {
		err = Kinds.Check(r.Kind)
	}
	var user *Draft
	if err == nil {
		user, err = Reactions.Giver(tx, r.User, p, r.Kind)
	}
	if err == nil {
		_, err = Reactions.Add(tx, user, Reaction{p, r.Kind, r.Private, tx.restoredSeq(r.Sequence)})
	}
	return err
}
