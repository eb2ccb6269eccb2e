package write

import (
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
)

// Boot moves the sequence past every number that a crash may have undone.
type Boot struct {
	outcome `op:"100"`
}

func (*Boot) decide(tx *schema.Tx) error {
	tx.SkipUndone()
	return nil
}

// Erase deletes all that a user owns. What others own stays: their posts to
// this feed, and their lists, mutes and blocks that name it.
type Erase struct {
	outcome `op:"120"`
	User    []byte `cbor:"1,keyasint,omitzero"`
}

func (op *Erase) decide(tx *schema.Tx) error {
	if user := schema.Accounts.Find(tx, op.User); user != nil {
		schema.Erasures.Start(tx, user)
	}
	return nil
}

// Sweep takes one step of the stored jobs.
type Sweep struct {
	outcome `op:"121"`
}

func (*Sweep) decide(tx *schema.Tx) error {
	posting.SweepExpired(tx)
	schema.Jobs.Step(tx)
	return nil
}

// Prune takes one step of a pass that drops old change-log entries and, if
// Before is set, the posts older than it. Its result's ID is the next step's
// From, or nil at the end of the pass.
type Prune struct {
	outcome `op:"122"`
	From    []byte `cbor:"1,keyasint,omitzero"`
	Before  int64  `cbor:"2,keyasint,omitzero"`
}

func (op *Prune) decide(tx *schema.Tx) error {
	op.result.ID = posting.Prune(tx, op.From, op.Before)
	return nil
}
