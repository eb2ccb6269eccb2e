// Package write is the operations that change feeds, and the rules that refuse them.
//
// Deciding one is deterministic. It sees only the stored tables, the operation
// and the time that it was given, and never who is active, a threshold or a clock.
package write

import "feedline/engine/feed/schema"

// Op is a write to feeds. Its exported fields are its whole input: names that
// are within the limits, and times in Unix milliseconds, where 0 means none.
type Op interface {
	// Result is valid once the operation has been applied.
	Result() *Result
	// decide makes the changes, or returns a refusal before making any that a client could see.
	decide(tx *schema.Tx) error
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

// changed makes the result 1 or 0, and passes a refusal on.
func (o *outcome) changed(changed bool, err error) error {
	if changed {
		o.result.N = 1
	}
	return err
}

// Apply decides one operation and leaves its result in it.
func Apply(tx *schema.Tx, op Op, now int64) {
	tx.StartOp(now)
	*op.Result() = Result{} // it may have been decided in a commit that was dropped
	op.Result().Err = op.decide(tx)
}

// Ops returns one new value of every operation. Their tags give their codes in
// the log, from 100 to 999, and number their fields: see package oplog.
func Ops() []Op {
	return []Op{
		&Boot{}, &Publish{}, &Repost{}, &Unrepost{}, &Edit{}, &Delete{},
		&Follow{}, &Unfollow{}, &Mute{}, &Unmute{}, &Block{}, &Unblock{}, &EditList{},
		&React{}, &Unreact{}, &Score{}, &See{},
		&Notify{}, &Unnotify{}, &MarkRead{},
		&Erase{}, &Sweep{}, &Prune{}, &Restore{},
		&Retag{}, &Pin{}, &SetPrivate{}, &Suspend{}, &TakeDown{}, &Accept{}, &Filter{},
		&View{},
		&ClaimArchive{}, &AddSegments{}, &SwapBodies{}, &AdvanceArchive{}, &ReplaceSegment{}, &ForgetObjects{},
	}
}
