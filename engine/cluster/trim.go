package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"feedline/engine"
	"feedline/engine/kv"
	"feedline/engine/wait"
)

const (
	// trimInterval bounds how much log a restart reads again.
	trimInterval = 2 * time.Second
	// purgePatience is how long a purge waits for nodes that are catching up.
	// One that is still behind the cut has to start again from a snapshot.
	purgePatience = time.Hour
)

func (n *Node) runTrim() {
	for wait.Sleep(n.ctx, trimInterval) {
		if err := errors.Join(n.trim(), n.snapshots.PurgeReplaced(), n.registry.Save()); err != nil && n.ctx.Err() == nil {
			n.logger.Warn().Err(err).Msg("the log was not trimmed")
		}
	}
}

// trim keeps the log to its size, except while a node is being sent a snapshot
// and will need every entry after it.
func (n *Node) trim() error {
	var keep uint64
	if !n.snapshots.Sending() && n.mayCut() {
		var err error
		if keep, err = n.log.StartWithin(n.config.LogBytes); err != nil {
			return err
		}
	}
	return n.cutBefore(keep)
}

// cutBefore takes a snapshot and deletes the entries before both it and keep.
func (n *Node) cutBefore(keep uint64) error {
	n.trimLock.Lock()
	defer n.trimLock.Unlock()
	if err := n.ctx.Err(); err != nil {
		return err
	}
	if n.machine.Delivered() > n.snapshots.Index() {
		if err := n.raft.Snapshot().Error(); err != nil {
			return err
		}
	}
	keep = min(keep, n.snapshots.Index())
	first, err := n.log.FirstIndex()
	if err != nil || first == 0 || first >= keep {
		return err
	}
	if err := n.log.DeleteRange(first, keep-1); err != nil {
		return err
	}
	n.logger.Debug().Uint64("first", keep).Msg("cut the log")
	return nil
}

// memberStore is the store as a member's engine sees it.
type memberStore struct {
	kv.Store
	node *Node
}

// Purge also removes every entry so far from the log, where the same text is.
func (s memberStore) Purge(spans []kv.Span) error {
	if err := s.Store.Purge(spans); err != nil {
		return err
	}
	return s.node.purgeLog()
}

// purgeLog cuts the log at a new, empty entry: the one at the cut has to stay,
// for the leader to match those after it.
func (n *Node) purgeLog() error {
	ctx, cancel := context.WithTimeout(n.ctx, purgePatience)
	defer cancel()
	for !n.mayCut() {
		select {
		case <-ctx.Done():
			return errChoosingReplay
		case <-time.After(replayPoll):
		}
	}
	mark, err := ask(ctx, n, appendCall, nil)
	if err != nil {
		return err
	}
	// A checkpoint being sent may hold the text too.
	if !await(ctx, func() bool { return n.machine.Delivered() >= mark.Index && !n.snapshots.Sending() }) {
		return errors.New("the log was not purged, because this node is behind or is sending a snapshot")
	}
	await(ctx, func() bool {
		return !slices.ContainsFunc(n.Members(), func(m engine.Member) bool { return m.Running && m.Applied < mark.Index })
	})
	if err := n.cutBefore(mark.Index); err != nil {
		return err
	}
	return n.log.Purge()
}
