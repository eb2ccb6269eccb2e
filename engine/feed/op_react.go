package feed

import "feedline/engine/refusal"

// reaction is stored under the post's reactors and under the user's reactions.
type reaction struct {
	user   life
	post   uint64
	kind   []byte
	seq    uint64 // when it was given
	author uint32 // of the post
}

func (r *reaction) reactorKey() record { return reactorsKey(r.post, r.kind).life(r.user) }
func (r *reaction) userKey() record    { return r.user.key(ownReactions).u64(r.post).raw(r.kind) }
func (r *reaction) orderKey() record   { return r.user.key(ownReacted).text(r.kind).u64(r.seq) }

// React gives a post a user's reaction of a kind. Its result is 1 or 0.
type React struct {
	outcome
	User, Post, Kind []byte
}

func (op *React) decide(tx *Tx) error {
	if err := checkKind(op.Kind); err != nil {
		return err
	}
	p, err := tx.engageable(op.User, op.Post)
	if err != nil {
		return err
	}
	return op.give(tx, p)
}

func (op *React) give(tx *Tx, p *post) error {
	c := tx.counts(p.seq)
	if _, found := c.find(op.Kind); !found && c.reactionKinds() >= MaxKinds {
		return refusal.Errorf("ERR post %q has %d kinds of reaction, which is the limit", p.id, MaxKinds)
	}
	if tx.addReaction(reaction{user: tx.ensure(op.User).life, post: p.seq, kind: op.Kind, author: p.author}) {
		op.result.N = 1
	}
	return nil
}

// addReaction reports whether the reaction is new.
func (tx *Tx) addReaction(r reaction) bool {
	if tx.has(r.reactorKey()) {
		return false
	}
	r.seq = tx.state.seq
	tx.set(r.reactorKey(), tx.value().uint(r.seq).id(r.author))
	tx.set(r.userKey(), nil)
	tx.set(r.orderKey(), tx.value().uint(r.post))
	tx.countEngagement(r.user, r.post, r.author, r.kind, +1)
	return true
}

// Unreact takes a reaction back. Its result is 1 or 0.
type Unreact struct {
	outcome
	User, Post, Kind []byte
}

func (op *Unreact) decide(tx *Tx) error {
	if err := checkKind(op.Kind); err != nil {
		return err
	}
	p, missing := tx.original(op.Post)
	if user := tx.find(op.User); missing == nil && user != nil && tx.removeReaction(user.life, p.seq, op.Kind) {
		op.result.N = 1
	}
	return nil
}

// removeReaction reports whether there was one.
func (tx *Tx) removeReaction(user life, post uint64, kind []byte) bool {
	r := reaction{user: user, post: post, kind: kind}
	if !tx.read(r.reactorKey(), func(d *decoder) { r.seq, r.author = d.uint(), d.id() }) {
		return false
	}
	tx.batch.Delete(r.reactorKey())
	tx.batch.Delete(r.userKey())
	tx.batch.Delete(r.orderKey())
	tx.countEngagement(user, post, r.author, kind, -1)
	return true
}

func checkKind(kind []byte) error {
	if reservedKind(kind) {
		return refusal.Errorf("ERR the kind %q is reserved; the server counts replies and reposts itself", kind)
	}
	return nil
}

// countEngagement counts a reaction, reply or repost on a post, and in the user's affinity for its author.
func (tx *Tx) countEngagement(user life, post uint64, author uint32, kind []byte, delta int64) {
	tx.counts(post).add(kind, delta)
	d := tx.living(user)
	if d == nil {
		return
	}
	k := user.key(ownAffinity).u32(author)
	if n := int64(tx.number(k)) + delta; n > 0 {
		tx.set(k, tx.value().int(n))
	} else {
		tx.batch.Delete(k)
	}
	tx.affect(d, tasteChanged)
}

// Score sets the app's engagement prediction for a post, which is above 0.
type Score struct {
	outcome
	Post       []byte
	Prediction float64
}

func (op *Score) decide(tx *Tx) error {
	p, err := tx.original(op.Post)
	if err == nil {
		tx.counts(p.seq).prediction = op.Prediction
	}
	return err
}
