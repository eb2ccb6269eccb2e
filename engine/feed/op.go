package feed

// Op is a write to feeds. Its exported fields are its whole input: names that
// are within the limits, and times in Unix milliseconds, where 0 means none.
//
// Deciding one sees only the stored facts, the operation and the time that it
// was given. It never sees who is active, a threshold or a clock.
type Op interface {
	// Result is valid once the operation has been applied.
	Result() *Result
	// decide makes the changes, or returns a refusal before making any that a client could see.
	decide(tx *Tx) error
}

// Result is an operation's reply.
type Result struct {
	Err error
	N   int64  // how many things changed
	ID  []byte // the post's id, for Publish and Repost
}

// outcome is embedded in every operation.
type outcome struct{ result Result }

// Result returns the operation's reply.
func (o *outcome) Result() *Result { return &o.result }

// Ops returns one new value of every operation. The index is its code in a
// replicated log, which is stored, so new operations go at the end.
func Ops() []Op {
	return []Op{
		&Boot{}, &Publish{}, &Repost{}, &Unrepost{}, &Edit{}, &Delete{},
		&Follow{}, &Unfollow{}, &Mute{}, &Unmute{}, &Block{}, &Unblock{}, &EditList{},
		&React{}, &Unreact{}, &Score{}, &See{},
		&Notify{}, &Unnotify{}, &MarkRead{},
		&Erase{}, &Sweep{}, &Prune{}, &Restore{},
	}
}

const (
	// bootGap is more sequence numbers than can be used between two syncs.
	bootGap = 1 << 32
	// seqPerMs keeps the sequence near the time in microseconds. Ids made from it
	// then avoid an app's own small ids, fit a JavaScript number, and are not
	// used again when an old backup is restored.
	seqPerMs = 1000
	// maxUndone is how many restarts are told apart. Cursors from before those must reload.
	maxUndone = 64
)

// Boot moves the sequence past every number that a crash may have undone.
type Boot struct{ outcome }

func (*Boot) decide(tx *Tx) error {
	s := &tx.state
	skipped := seqRange{after: s.seq - 1, before: max(s.seq+bootGap, uint64(tx.now)*seqPerMs)}
	s.seq = skipped.before
	s.undone = append(s.undone[:len(s.undone):len(s.undone)], skipped)
	if len(s.undone) > maxUndone {
		tx.batch.Delete(key(spaceUndone).u64(s.undone[0].before))
		s.pruned, s.undone = max(s.pruned, s.undone[0].before), s.undone[1:]
	}
	tx.set(key(spaceUndone).u64(skipped.before), tx.value().uint(skipped.after))
	return nil
}
