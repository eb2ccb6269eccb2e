package node

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"feedline/engine"
	"feedline/engine/wait"
	"feedline/persist/offsite"
)

// refreshInterval is how soon a member's INFO shows another member's backup.
const refreshInterval = time.Minute

// uploads is admincmd.Backups on an object store. It remembers the time of the newest, so that INFO never waits.
type uploads struct {
	node    *Node
	offsite offsite.Backups

	lock    sync.Mutex
	latest  time.Time
	unknown error // why the last look at the store failed
}

func (u *uploads) Save(ctx context.Context, now time.Time) (string, error) {
	n := u.node
	if n.Lineage() == "" { // any write gives a cluster one
		err := n.member.Propose(&engine.Proposal{Now: now.UnixMilli()}).Applied()
		if err != nil || n.Lineage() == "" {
			return "", cmp.Or(err, errors.New("the cluster has not formed yet"))
		}
	}
	saved, err := u.offsite.Save(ctx, n.Lineage(), now)
	if saved == nil {
		return "", err
	}
	u.note(saved.Time, nil)
	n.options.Logger.Info().Int64("bytes", saved.Bytes).Int64("sent", saved.SentBytes).Msg("uploaded what was new")
	return u.offsite.Objects.String() + " " + saved.Name(), err
}

func (u *uploads) Latest() (time.Time, error) {
	u.lock.Lock()
	defer u.lock.Unlock()
	if u.latest.IsZero() {
		return u.latest, u.unknown
	}
	return u.latest, nil
}

func (u *uploads) note(latest time.Time, err error) {
	u.lock.Lock()
	defer u.lock.Unlock()
	if u.unknown = err; latest.After(u.latest) {
		u.latest = latest
	}
}

// refresh asks the object store for the newest backup, and reports whether it answered.
func (u *uploads) refresh(ctx context.Context) bool {
	lineage := u.node.Lineage()
	if lineage == "" {
		return false
	}
	known, _ := u.Latest()
	latest, err := u.offsite.Latest(ctx, lineage, known)
	if u.note(latest, err); err != nil && ctx.Err() == nil {
		u.node.options.Logger.Warn().Err(err).Msg("cannot list the backups")
	}
	return err == nil
}

// follow refreshes until it has an answer, and in a cluster for good. It closes first after one try.
func (u *uploads) follow(ctx context.Context, first chan<- struct{}) {
	answered := u.refresh(ctx)
	close(first)
	interval := refreshInterval
	if every := u.node.options.BackupEvery; every > 0 {
		interval = min(interval, every)
	}
	for (!answered || u.node.member != nil) && wait.Sleep(ctx, interval) {
		answered = u.refresh(ctx)
	}
}
