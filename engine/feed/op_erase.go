package feed

// Erase deletes all that a user owns. What others own stays: their posts to
// this feed, and their lists, mutes and blocks that name it.
type Erase struct {
	outcome
	User []byte
}

func (op *Erase) decide(tx *Tx) error {
	user := tx.find(op.User)
	if user == nil {
		return nil
	}
	tx.writeFollowers()
	old, seq := user.standing, tx.state.seq
	user.edit().standing = standing{life: life{old.id, old.generation + 1}, blockers: old.blockers, changed: seq}
	tx.setErasure(old.id, erasure{generation: user.generation, seq: seq, jobs: tx.state.erasing[old.id].jobs + 1})
	tx.affect(user, erased)
	tx.startJob(job{kind: jobErase, user: old.life, post: old.firstPost, erasedAt: seq})
	return nil
}

// sweepOwned removes one key of an ended life, with what stands for it elsewhere.
func (tx *Tx) sweepOwned(j *job, key []byte, value *decoder) {
	rest := decode(key[lifeKeyBytes:])
	switch rest.byte() {
	case ownFollowers:
		follower := tx.living(rest.life())
		if follower != nil && !tx.follows(follower.life, tx.account(j.user.id).life) {
			tx.dropSources(follower, []uint32{j.user.id}, j.erasedAt)
		}
	case ownFollowing:
		for _, id := range value.ids(nil) {
			if feed := tx.account(id); tx.follows(j.user, feed.life) {
				tx.dropFollower(feed, j.user)
			}
			tx.work--
		}
	case ownBlocks:
		tx.dropBlock(j.user, tx.account(rest.u32()), j.erasedAt)
	case ownReactions:
		tx.removeReaction(j.user, rest.u64(), rest.raw())
	case ownOnlyPosts:
		tx.removeStored(rest.u64())
	case ownActing:
		tx.retract(rest.life(), rest.u64(), j.user)
	case ownActors:
		tx.retract(j.user, rest.u64(), value.life())
	}
	tx.batch.Delete(key)
}

// finishErasure leaves a note for each node to purge its own files of the erased text.
func (tx *Tx) finishErasure(j *job) {
	e := tx.state.erasing[j.user.id]
	e.jobs--
	tx.setErasure(j.user.id, e)
	tx.set(key(spacePurges).u64(j.erasedAt), tx.value().life(j.user).uint(j.post))
	tx.effects.purges++
}
