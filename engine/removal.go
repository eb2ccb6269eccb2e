package engine

import (
	"slices"

	"feedline/engine/feed/write"
)

// OnlyRemoves reports whether every operation is a removal: one that frees
// space or keeps a user safe. A nearly full disk still takes those.
func OnlyRemoves(ops []Op) bool {
	return !slices.ContainsFunc(ops, func(op Op) bool { return !op.removes() })
}

func (op Op) removes() bool {
	switch op := op.Feed.(type) {
	case *write.Delete, *write.Unrepost, *write.Unreact, *write.Unnotify, *write.Unfollow,
		*write.Mute, *write.Unmute, *write.Block, *write.Unblock, *write.Erase, *write.Sweep, *write.Prune,
		*write.SetPrivate, *write.Suspend, *write.TakeDown, *write.Filter,
		*write.ClaimArchive, *write.AddSegments, *write.SwapBodies, *write.AdvanceArchive, *write.ReplaceSegment, *write.ForgetObjects:
		return true
	case *write.EditList:
		return !op.Add
	}
	return op.Cache != nil && op.Cache.Cost().Removes || op.Multi != nil && OnlyRemoves(op.Multi.Ops)
}

// CheckDisk returns why this node's disk cannot take these operations now, or nil.
func (e *Engine) CheckDisk(ops ...Op) error {
	err := e.store.Writable()
	if err != nil && OnlyRemoves(ops) {
		return e.store.Deletable()
	}
	return err
}

// Deletable returns why this node's disk cannot take even removals now, or nil.
func (e *Engine) Deletable() error { return e.store.Deletable() }
