// Package engagement is the tables of what users do with posts: reactions and counts, notifications, views and seen marks.
//
// Whatever a user has caused is also in their own log of actions, so that it can be undone from either
// side. Likes are the commonest write, so these tables are lists whose heads the row cache holds (list.go).
package engagement

import (
	"feedline/engine/dump"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

// Reactions keeps each reaction in its user's actions and in its post's reactors, and the counts in step.
var Reactions reactionTable

type reactionTable struct{}

var _ = schema.Define(schema.Table{
	Dump: func(x *schema.Exporter, a *schema.Account) {
		log := list{shape: actionLog, owner: a.Incarnation}
		log.eachAscending(x.Reader, 0, func(next row) bool {
			given := actionOf(next)
			if given.tag == 0 {
				return true
			}
			p := schema.Posts.Head(x.Reader, given.target)
			return !schema.Posts.Live(x.Reader, p) || x.Write(dump.Record{
				Type: dump.TypeReaction, User: a.Name, ID: p.ID, Kind: Kinds.Name(x.Reader, given.tag.kind()),
				Private: given.tag.private(), Sequence: int64(given.seq),
			})
		})
	},
	Restore: map[string]schema.Restorer{dump.TypeReaction: {
		Names: func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.ID, r.Kind} }, Apply: restoreReaction,
	}},
})

// Reaction is one that is being given.
type Reaction struct {
	Post    *schema.Post
	Kind    []byte
	Private bool // it is in no count, and only its giver sees it
	Seq     uint64
}

// Parties looks up a reaction's post, its giver and the post's author. The rows of each step are fetched together.
func (reactionTable) Parties(r *schema.Reader, name, id []byte, p *schema.Post) (user, author schema.Incarnation, found bool) {
	schema.Accounts.ExpectNamed(r, name)
	schema.IDs.Expect(r, id)
	r.Prefetch()
	if schema.Posts.Subject(r, id, p) != nil {
		return user, author, false
	}
	user.ID, author.ID = schema.Accounts.ID(r, name), p.Author
	schema.Accounts.Expect(r, user.ID)
	schema.Accounts.Expect(r, author.ID)
	reactors.expect(r, schema.Incarnation{}, p.Seq)
	actionLog.expect(r, user, 0) // nearly all accounts are of the first generation
	groupOrder.expect(r, author, 0)
	r.Prefetch()
	return schema.Accounts.Incarnation(r, user.ID), schema.Accounts.Incarnation(r, author.ID), true
}

// Prefetch brings into the row cache what giving or taking back a reaction will read.
func (reactionTable) Prefetch(r *schema.Reader, user schema.Incarnation, post uint64) {
	as := OpenActions(r, user)
	eachKindGiven(r, new(reactors.open(r, schema.Incarnation{}, post)), &as, func(uint32) {})
	if as.log.len(&as.log.head)+1 >= actionLog.maxRows {
		as.openIndex(r)
	}
}

// eachKindGiven visits the kinds that a user gave a post. Most posts have all their reactors in the head, which spares the user's index.
func eachKindGiven(r *schema.Reader, post *list, as *Actions, visit func(kind uint32)) {
	if post.head.floor != 0 {
		as.EachKind(r, post.id, visit)
		return
	}
	for i, user := 0, as.log.owner.Packed(); i < post.len(&post.head); i++ {
		if post.refAt(&post.head, i) == user {
			visit(tag(post.at(&post.head, i).aux).kind())
		}
	}
}

// Add reports whether the reaction is new.
func (reactionTable) Add(tx *schema.Tx, user *schema.Draft, given Reaction) (bool, error) {
	p, as, kind := given.Post, OpenActions(&tx.Reader, user.Incarnation), Kinds.Number(&tx.Reader, given.Kind)
	l, own, known := reactors.open(&tx.Reader, schema.Incarnation{}, p.Seq), 0, false
	eachKindGiven(&tx.Reader, &l, &as, func(other uint32) { own, known = own+1, known || other == kind })
	if known {
		return false, nil
	}
	tx.Counts = countsOf(&tx.Reader, &l, tx.Counts.Kinds[:0])
	c := &tx.Counts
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
		c.Add(given.Kind, +1)
	}
	l.insert(tx, reactorRow(user.Incarnation, a))
	saveCounts(tx, &l, c)
	as.add(tx, a)
	tx.Effects().Users = append(tx.Effects().Users, schema.UserEffect{Kind: schema.EngagementChanged, ID: user.ID, Post: p.Seq})
	return true, nil
}

// checkKinds refuses one kind too many, for the post or for a user who has given it own kinds.
func checkKinds(p *schema.Post, c *schema.PostCounts, kind []byte, own int) error {
	if kinds := len(c.Kinds) - int(min(c.Of(KindReplies), 1)+min(c.Of(KindReposts), 1)); own >= schema.MaxKinds || kinds >= schema.MaxKinds && c.Of(kind) == 0 {
		return refusal.Errorf("ERR post %q has %d kinds of reaction, which is the limit", p.ID, schema.MaxKinds)
	}
	return nil
}

// Giver returns the account of a user who is about to react. A reaction that will be refused makes none.
func (reactionTable) Giver(tx *schema.Tx, name []byte, p *schema.Post, kind []byte) (*schema.Draft, error) {
	if user := schema.Accounts.Find(tx, name); user != nil {
		return user, nil
	}
	if err := checkKinds(p, new(Counts.Get(&tx.Reader, p.Seq)), kind, 0); err != nil {
		return nil, err
	}
	return schema.Accounts.Ensure(tx, name), nil
}

func reactorRow(user schema.Incarnation, a action) row {
	return row{key: a.seq, ref: user.Packed(), aux: uint32(a.tag)}
}

// Remove reports whether there was such a reaction.
func (reactionTable) Remove(tx *schema.Tx, user schema.Incarnation, post uint64, kind []byte) bool {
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
func removeReaction(tx *schema.Tx, user schema.Incarnation, a action) {
	new(OpenActions(&tx.Reader, user)).remove(tx, a)
	l := reactors.open(&tx.Reader, schema.Incarnation{}, a.target)
	l.remove(tx, a.seq, func(r row) bool { return r == reactorRow(user, a) })
	if tx.Counts = countsOf(&tx.Reader, &l, tx.Counts.Kinds[:0]); !a.tag.private() {
		tx.Counts.Add(Kinds.Name(&tx.Reader, a.tag.kind()), -1)
	}
	saveCounts(tx, &l, &tx.Counts)
	for _, part := range partsIn(tx, user, a.seq, a.seq) {
		undoPart(tx, user, part)
	}
	if d := schema.Accounts.Living(tx, user); d != nil {
		tx.Affect(d, schema.EngagementChanged)
	}
}

// DrainReactors removes a deleted post's reactions.
func DrainReactors(tx *schema.Tx, j *schema.Job) (done bool) {
	return reactors.drain(tx, schema.Incarnation{}, j.Post, func(last row) {
		user, a := schema.Unpack(last.ref), action{seq: last.key, target: j.Post, tag: tag(last.aux)}
		a.owner = new(OpenActions(&tx.Reader, user)).find(&tx.Reader, j.Post, a.tag.kind()).owner
		removeReaction(tx, user, a)
	})
}

// EachReactor visits a post's reactions below a sequence number, latest first. kind is 0 for a private one.
func (reactionTable) EachReactor(r *schema.Reader, post, below uint64, visit func(seq uint64, user schema.Incarnation, kind uint32) bool) {
	new(reactors.open(r, schema.Incarnation{}, post)).each(r, 0, max(below, 1)-1, func(next row) bool {
		if t := tag(next.aux); !t.private() {
			return visit(next.key, schema.Unpack(next.ref), t.kind())
		}
		return visit(next.key, schema.Unpack(next.ref), 0)
	})
}

// Given is a reaction as its giver has it.
type Given struct {
	Seq, Post    uint64
	Author, Kind uint32
	Private      bool
}

// EachGiven visits a user's reactions below a sequence number, latest first.
func (reactionTable) EachGiven(r *schema.Reader, user schema.Incarnation, below uint64, visit func(Given) bool) {
	new(actionLog.open(r, user, 0)).each(r, 0, max(below, 1)-1, func(next row) bool {
		a := actionOf(next)
		return a.tag == 0 || visit(Given{a.seq, a.target, a.owner, a.tag.kind(), a.tag.private()})
	})
}

func restoreReaction(tx *schema.Tx, r *dump.Record) error {
	if _, _, err := schema.Posts.Using(&tx.Reader, r.ID); err != nil {
		return err
	}
	p, err := schema.Posts.Original(&tx.Reader, r.ID)
	if err == nil {
		err = Kinds.Check(r.Kind)
	}
	var user *schema.Draft
	if err == nil {
		user, err = Reactions.Giver(tx, r.User, p, r.Kind)
	}
	if err == nil {
		_, err = Reactions.Add(tx, user, Reaction{p, r.Kind, r.Private, tx.RestoredSeq(r.Sequence)})
	}
	return err
}
