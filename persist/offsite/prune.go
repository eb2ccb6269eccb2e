package offsite

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

// idleChainAge is how long another member's chain must have had no write to be closed. It
// spares an upload that is under way, which would fail and start again. Safety does not rest on it.
const idleChainAge = time.Hour

// prune deletes the expired backups, then the files that no kept one needs. Of its own chain's it leaves those that are spared.
func (b *Backups) prune(ctx context.Context, s *survey, own chainName, spared func(fileID) bool) error {
	for _, backup := range s.expired {
		if err := b.Objects.Delete(ctx, backup.key()); err != nil {
			return err
		}
	}
	var failures []error
	// With fewer, another member's older backup may yet arrive and be kept.
	if s.whole == b.Keep {
		failures = append(failures, b.holder(own.lineage).Release(ctx, s.kept[len(s.kept)-1].Time))
	}
	for name, c := range s.chains {
		switch {
		case name == own && !c.doubtful:
			failures = append(failures, b.deleteFiles(ctx, name, c, func(id fileID) bool { return !c.needed[id] && !spared(id) }))
		case name != own && !c.inUse && (!c.open || s.lastWrite.Sub(c.lastWrite) >= idleChainAge):
			failures = append(failures, b.closeChain(ctx, name, c))
		}
	}
	return errors.Join(failures...)
}

// closeChain empties another member's chain, unless a backup has arrived in it.
func (b *Backups) closeChain(ctx context.Context, name chainName, c *chain) error {
	if err := b.Objects.Delete(ctx, name.prefix()+openMark); err != nil {
		return err
	}
	backups, err := b.listManifests(ctx, name.lineage)
	if err != nil {
		return err
	}
	for _, backup := range backups {
		if backup.chain == name {
			return nil
		}
	}
	return b.deleteFiles(ctx, name, c, func(fileID) bool { return true })
}

// deleteFiles deletes the pieces of the chain's unwanted files.
func (b *Backups) deleteFiles(ctx context.Context, name chainName, c *chain, unwanted func(fileID) bool) error {
	doomed := map[fileID]bool{}
	for id := range c.stored {
		if unwanted(id) {
			doomed[id] = true
			delete(c.stored, id) // even if this fails, some of it may be gone
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	deletes, ctx := errgroup.WithContext(ctx)
	deletes.SetLimit(maxTransfers)
	for info, err := range b.Objects.List(ctx, name.prefix()) {
		if err != nil {
			return errors.Join(deletes.Wait(), err)
		}
		if _, id, ok := parseChainKey(info.Key); ok && doomed[id] {
			deletes.Go(func() error { return b.Objects.Delete(ctx, info.Key) })
		}
	}
	return deletes.Wait()
}

func (b *Backups) listManifests(ctx context.Context, lineage string) (backups []Backup, _ error) {
	for info, err := range b.Objects.List(ctx, manifestPrefix(lineage)) {
		if err != nil {
			return nil, err
		}
		if backup, ok := parseManifestKey(info.Key); ok {
			backups = append(backups, backup)
		}
	}
	return backups, nil
}
