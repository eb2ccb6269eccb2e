package feed

import "feedline/engine/refusal"

// Delete removes posts. Its result is how many were live.
type Delete struct {
	outcome
	IDs [][]byte
}

func (op *Delete) decide(tx *Tx) error {
	for _, id := range op.IDs {
		switch p, used := tx.lookUp(id); {
		case p != nil:
			tx.removePost(p)
			op.result.N++
		case !used: // the delete overtook its post, and must still win
			tx.useID(id, idUse{deleted: true})
		default:
			if seq := tx.absentSeq(id); seq != 0 {
				tx.useID(id, idUse{seq: seq, deleted: true})
			}
		}
	}
	return nil
}

// Unrepost removes a user's repost of a post. Its result is 1 or 0.
type Unrepost struct {
	outcome
	User, Post []byte
}

func (op *Unrepost) decide(tx *Tx) error {
	if original, missing := tx.original(op.Post); missing == nil {
		if p := tx.repostBy(op.User, original); p != nil {
			tx.removePost(p)
			op.result.N = 1
		}
	}
	return nil
}

// Edit replaces a post's body. Its result is 1 or 0.
type Edit struct {
	outcome
	ID, Body []byte
	At       int64
}

func (op *Edit) decide(tx *Tx) error {
	if err := tx.checkTime(op.At); err != nil {
		return err
	}
	p, _ := tx.lookUp(op.ID)
	switch {
	case p == nil:
		return nil
	case p.is(isRepost):
		return refusal.Errorf("ERR %q is a repost and has no body of its own; edit %q", op.ID, p.targetID)
	case op.At == 0 || op.At > tx.now:
		p.edited = max(p.edited, tx.now)
	case op.At < p.edited:
		return nil
	default:
		p.edited = op.At
	}
	p.body = op.Body
	tx.set(postKey(p.seq), tx.value().post(p))
	tx.record(changeEdit, p)
	if _, reposted := tx.counts(p.seq).find(kindReposts); reposted {
		tx.startJob(job{kind: jobEdit, post: p.seq})
	}
	op.result.N = 1
	return nil
}

// removePost deletes a stored post. Its reposts are dead from here on, since
// their original is gone; a job removes them and its reactions.
func (tx *Tx) removePost(p *post) {
	tx.batch.Delete(postKey(p.seq))
	tx.useID(p.id, idUse{seq: p.seq, deleted: true})
	eachTimeline(p, func(t timeline) { tx.batch.Delete(t.key(p.position)) })
	if p.is(isOnly) {
		tx.batch.Delete(p.life().key(ownOnlyPosts).u64(p.seq))
	}
	if author := tx.living(p.life()); author != nil {
		author.edit().posts--
	}
	tx.countOnTarget(p, -1)
	tx.record(changeDelete, p)
	if p.is(isRepost) {
		tx.batch.Delete(reactorsKey(p.target, kindReposts).life(p.life()))
		return
	}
	c := tx.counts(p.seq)
	engaged := len(c.kinds) > 0
	*c = counts{}
	if engaged {
		tx.startJob(job{kind: jobDelete, post: p.seq})
	}
}

// removeStored deletes the post at seq, if it is still stored.
func (tx *Tx) removeStored(seq uint64) {
	if p := tx.storedPost(seq); p != nil {
		tx.work -= len(p.to) + len(p.body)/bodyBytesPerWork
		tx.removePost(p)
	}
}
