package feed

import (
	"bytes"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/refusal"
)

// An import may bring a reply without its parent. The parent's id is then
// absent: it has a number for its replies to be listed under, and is still free
// for the post. If nobody knows who wrote the parent, the reply's other is 0,
// which is nobody's source. When the post comes, a job moves the replies to it.

// restoreParent makes p a reply, and reports whether its parent is deleted or absent.
func (tx *Tx) restoreParent(p *post, r *dump.Record) (orphan bool, _ error) {
	p.flags, p.targetID, p.detail = isReply, r.ReplyTo, replyArgument(r)
	named := len(r.ReplyToAuthor) > 0
	parent, _ := tx.original(r.ReplyTo)
	switch {
	case bytes.Equal(r.ReplyTo, r.ID):
		return false, refusal.Errorf("NOPOST post %q cannot reply to itself", r.ID)
	case parent != nil && named && (!bytes.Equal(parent.id, r.ReplyTo) || !bytes.Equal(parent.authorName, r.ReplyToAuthor)):
		return false, refusal.Errorf("NOPOST there is no post %q by %q to reply to", r.ReplyTo, r.ReplyToAuthor)
	case parent != nil:
		p.target, p.other, p.targetID = parent.seq, parent.author, parent.id
		return false, nil
	}
	use, used := tx.idUse(r.ReplyTo)
	if use.seq == 0 {
		use.seq, use.absent = tx.state.seq, !used
		tx.next()
		tx.useID(r.ReplyTo, use)
	}
	if p.target = use.seq; named {
		p.other = tx.ensure(r.ReplyToAuthor).id
	}
	return true, nil
}

// replyArgument is what FPUBLISH was given as REPLYTO.
func replyArgument(r *dump.Record) []byte {
	if len(r.Via) > 0 {
		return r.Via
	}
	return r.ReplyTo
}

// absentSeq returns the number that an absent post's replies are under, or 0 if the id is not absent.
func (tx *Tx) absentSeq(id []byte) uint64 {
	if use, _ := tx.idUse(id); use.absent {
		return use.seq
	}
	return 0
}

// adopt moves the replies that were listed under absent, if it is not 0, to the post that has come.
func (tx *Tx) adopt(absent uint64) {
	if absent != 0 {
		tx.startJob(job{kind: jobAdopt, post: absent})
	}
}

// relink points one reply at its parent, which may have been deleted since the job began.
// Readers learn of it as an edit, which is an upsert.
func (tx *Tx) relink(seq uint64) {
	p := tx.storedPost(seq)
	if p == nil {
		return
	}
	tx.work -= len(p.to) + len(p.body)/bodyBytesPerWork
	tx.batch.Delete(repliesTo(p.target).key(p.position))
	tx.countOnTarget(p, -1)
	parent, _ := tx.original(p.targetID)
	if parent != nil {
		p.target, p.other, p.targetID = parent.seq, parent.author, parent.id
	} else {
		use, _ := tx.idUse(p.targetID)
		p.target = use.seq
	}
	if tx.countOnTarget(p, +1); parent == nil {
		*tx.counts(p.target) = counts{}
	}
	tx.set(postKey(p.seq), tx.value().post(p))
	eachTimeline(p, func(t timeline) { tx.set(t.key(p.position), tx.value().item(&p.item)) })
	tx.record(changeEdit, p)
	tx.effects.posts[len(tx.effects.posts)-1].relinked = true
}

// relink corrects memory's copies of a reply's item, and has the inboxes that it may belong in judged again.
func (m *memory) relink(p *post) {
	if r := m.posts.find(p.seq, 0); r != nil {
		r.target, r.other = p.target, p.other
	}
	eachFeed(&p.item, p.to, func(id uint32) {
		m.stamps.set(stampTimeline, uint64(id), m.state.seq)
		f := m.feeds.get(id)
		if f == nil {
			return
		}
		if f.followers.Len() > 0 {
			m.celebrities.add(notice{feed: id})
		}
		if i := countBelow(f.tail, p.position); i < len(f.tail) && f.tail[i].position == p.position {
			m.changeKnownFeed(id, f, func(f *feed) {
				f.tail = slices.Clone(f.tail)
				f.tail[i].target, f.tail[i].other = p.target, p.other
			})
		}
	})
}
