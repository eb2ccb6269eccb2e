package feed

import (
	"bytes"
	"slices"
	"strconv"

	"feedline/engine/refusal"
)

// Publish adds a post. Its result is the id.
type Publish struct {
	outcome
	Author, Body, ID, ReplyTo []byte
	At                        int64
	To                        [][]byte
	Only                      bool
}

func (op *Publish) decide(tx *Tx) error {
	if err := tx.checkTime(op.At); err != nil {
		return err
	}
	earlier, absent, err := tx.postUsing(op.ID)
	if err != nil {
		return err
	} else if earlier != nil {
		op.result.ID = op.ID
		return op.checkRepeats(tx, earlier)
	}
	p := tx.newPost(post{id: op.ID, body: op.Body})
	if len(op.ReplyTo) > 0 {
		parent, err := tx.engageable(op.Author, op.ReplyTo)
		if err != nil {
			return err
		}
		p.flags, p.target, p.other = isReply, parent.seq, parent.author
		p.targetID, p.detail = parent.id, op.ReplyTo
	}
	if len(op.To) > 0 {
		p.flags, p.to = p.flags|hasTo, tx.ensureAll(op.To)
	}
	if op.Only {
		p.flags |= isOnly
	}
	tx.addPost(p, op.Author, op.At)
	tx.adopt(absent)
	op.result.ID = p.id
	return nil
}

// checkRepeats accepts a retry of the publish that made p.
func (op *Publish) checkRepeats(tx *Tx, p *post) error {
	to, unknown := tx.findAll(op.To)
	if p.is(isRepost) || !bytes.Equal(p.authorName, op.Author) || !bytes.Equal(p.detail, op.ReplyTo) ||
		p.is(isOnly) != op.Only || unknown || !slices.Equal(p.to, to) ||
		p.edited == 0 && !bytes.Equal(p.body, op.Body) {
		return errExists(op.ID)
	}
	return nil
}

// Repost adds a user's repost of a post. Its result is the repost's id.
type Repost struct {
	outcome
	User, Post, ID []byte
	At             int64
}

func (op *Repost) decide(tx *Tx) error {
	if err := tx.checkTime(op.At); err != nil {
		return err
	}
	original, err := tx.original(op.Post)
	if err != nil {
		return err
	}
	if original.is(isOnly) {
		return refusal.Errorf("ERR post %q was published with ONLY and cannot be reposted", original.id)
	}
	if earlier := tx.repostBy(op.User, original); earlier != nil {
		if len(op.ID) > 0 && !bytes.Equal(op.ID, earlier.id) {
			return refusal.Errorf("EXISTS %q has already reposted this post, with ID %q", op.User, earlier.id)
		}
		op.result.ID = earlier.id // a retry is safe even if a block has come since
		return nil
	}
	if err := tx.checkEngagement(op.User, original); err != nil {
		return err
	}
	earlier, absent, err := tx.postUsing(op.ID)
	if err != nil {
		return err
	} else if earlier != nil {
		return errExists(op.ID)
	}
	p := &post{
		item: item{flags: isRepost, target: original.seq, other: original.author},
		id:   op.ID, targetID: original.id, detail: original.authorName,
	}
	tx.addPost(p, op.User, op.At)
	tx.adopt(absent)
	op.result.ID = p.id
	return nil
}

func errExists(id []byte) error {
	return refusal.Errorf("EXISTS ID %q belongs to a different post; a retry must repeat the same arguments", id)
}

func (tx *Tx) checkTime(at int64) error {
	if at > tx.now+MaxAheadMs {
		return refusal.Errorf("ERR AT %d is more than 5 minutes ahead of the server's time, %d; give Unix milliseconds", at, tx.now)
	}
	return nil
}

// postUsing returns the live post that has an id, or nil if the id is empty or free.
// A post that takes a free id must adopt absent.
func (tx *Tx) postUsing(id []byte) (_ *post, absent uint64, _ error) {
	if len(id) == 0 {
		return nil, 0, nil
	}
	p, used := tx.lookUp(id)
	if p == nil && used {
		if absent = tx.absentSeq(id); absent == 0 {
			return nil, 0, refusal.Errorf("DELETED ID %q was deleted, and an id is used once", id)
		}
	}
	return p, absent, nil
}

// lookUp returns the live post that has an id, or nil, and whether the id has been used.
func (tx *Tx) lookUp(id []byte) (p *post, used bool) {
	use, used := tx.idUse(id)
	if !used || use.deleted {
		return nil, used
	}
	p = tx.storedPost(use.seq)
	if p == nil || tx.state.killed(&p.item) || p.is(isRepost) && !tx.has(postKey(p.target)) {
		return nil, true
	}
	return p, true
}

// original returns the live post that has an id or, for a repost, its original.
func (tx *Tx) original(id []byte) (*post, error) {
	p, _ := tx.lookUp(id)
	if p != nil && p.is(isRepost) {
		p = tx.storedPost(p.target)
	}
	if p == nil {
		return nil, refusal.Errorf("NOPOST post %q does not exist or was deleted", id)
	}
	return p, nil
}

// engageable is original, for a user who is about to reply, repost or react.
func (tx *Tx) engageable(user, id []byte) (*post, error) {
	p, err := tx.original(id)
	if err != nil {
		return nil, err
	}
	return p, tx.checkEngagement(user, p)
}

func (tx *Tx) checkEngagement(user []byte, p *post) error {
	if d := tx.find(user); d != nil {
		return tx.checkUnblocked(d, p.author)
	}
	return nil
}

// repostBy returns a user's live repost of a post, or nil.
func (tx *Tx) repostBy(user []byte, original *post) *post {
	var at position
	d := tx.find(user)
	if d == nil || !tx.read(reactorsKey(original.seq, kindReposts).life(d.life), func(d *decoder) { at = d.place() }) {
		return nil
	}
	return tx.storedPost(at.seq)
}

// maxTrackedID leaves out of state.highestID the large ids that other systems
// make, which the sequence will not reach for centuries.
const maxTrackedID = 1 << 53

func (tx *Tx) useID(id []byte, use idUse) {
	tx.set(idKey(id), tx.value().idUse(use))
	tx.state.highestID = max(tx.state.highestID, trackedNumber(id))
}

// trackedNumber is the value of a decimal id below maxTrackedID, or else 0.
func trackedNumber(id []byte) (n uint64) {
	for _, digit := range id {
		if n = 10*n + uint64(digit-'0'); digit-'0' > 9 || n >= maxTrackedID {
			return 0
		}
	}
	return n
}

// idUse spares ids that count up, as the server's and most apps' do, a look-up in the store.
func (tx *Tx) idUse(id []byte) (use idUse, used bool) {
	if trackedNumber(id) > tx.state.highestID {
		return use, false
	}
	return tx.facts.idUse(id)
}

// place gives a post its position and, if it has none, its id.
func (tx *Tx) place(p *post, at int64) {
	for len(p.id) == 0 {
		p.id = strconv.AppendUint(nil, tx.state.seq, 10)
		if _, used := tx.idUse(p.id); used {
			p.id = nil
			tx.next()
		}
	}
	switch {
	case at == 0 || at > tx.now:
		at = tx.tick()
	case at >= tx.state.clock:
		tx.state.clock = at
	default:
		p.flags |= isBackdated
		tx.state.lastBackdated = tx.state.seq
	}
	p.position = position{at, tx.state.seq}
}

// addPost stores a post, under the operation's sequence number.
func (tx *Tx) addPost(p *post, authorName []byte, at int64) {
	tx.place(p, at)
	author := tx.ensure(authorName).edit()
	p.author, p.generation, p.authorName = author.id, author.generation, authorName
	author.posts++
	if author.firstPost == 0 {
		author.firstPost = p.seq
	}
	tx.set(postKey(p.seq), tx.value().post(p))
	tx.useID(p.id, idUse{seq: p.seq})
	eachTimeline(p, func(t timeline) { tx.set(t.key(p.position), tx.value().item(&p.item)) })
	if p.is(isOnly) {
		tx.set(author.key(ownOnlyPosts).u64(p.seq), nil)
	}
	if p.is(isRepost) {
		tx.set(reactorsKey(p.target, kindReposts).life(p.life()), tx.value().place(p.position))
	}
	tx.countOnTarget(p, +1)
	tx.record(changePost, p)
}

// eachTimeline visits every timeline that holds a post.
func eachTimeline(p *post, visit func(timeline)) {
	eachFeed(&p.item, p.to, func(feed uint32) { visit(feedTimeline(feed)) })
	if p.is(isReply) {
		visit(repliesTo(p.target))
	}
	if p.is(isRepost) {
		visit(repostsOf(p.target))
	}
}

// countOnTarget counts a reply or a repost that has come or gone.
func (tx *Tx) countOnTarget(p *post, delta int64) {
	switch {
	case p.is(isReply):
		tx.countEngagement(p.life(), p.target, p.other, kindReplies, delta)
	case p.is(isRepost):
		tx.countEngagement(p.life(), p.target, p.other, kindReposts, delta)
	}
}

// record notes a change for memory and subscribers and, unless a timeline already tells it, logs it.
func (tx *Tx) record(kind changeKind, p *post) {
	c := change{kind: kind, arrival: position{tx.state.clock, p.seq}, at: tx.now, item: p.item, id: p.id, to: p.to}
	if kind != changePost {
		c.arrival.seq = tx.next()
	}
	logged := kind != changePost || p.is(isBackdated)
	if logged {
		eachFeed(&p.item, p.to, func(feed uint32) { tx.set(changesKey(feed).u64(c.arrival.seq), tx.value().change(&c)) })
	}
	tx.effects.posts = append(tx.effects.posts, postEffect{
		kind: kind, post: p, logged: logged,
		rejudge: logged && kind != changeEdit && p.is(isRepost) && tx.hidesOthers(kind, p),
	})
}

// hidesOthers reports whether a repost can be the copy that hides a later one.
func (tx *Tx) hidesOthers(kind changeKind, p *post) (found bool) {
	if _, reposted := tx.counts(p.target).find(kindReposts); !reposted || kind == changeDelete {
		return reposted // deleting many, newest first, would scan the tombstones of all before
	}
	s := tx.scan()
	defer s.close()
	s.items(repostsOf(p.target), p.gapAbove(), position{time: p.time + duplicatePeriodMs}, ascending, func(item) bool {
		found = true
		return false
	})
	return found
}
