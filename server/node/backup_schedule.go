package node

import (
	"context"
	"time"

	"feedline/engine/wait"
)

const (
	// scheduleTick is how often the schedule is looked at.
	scheduleTick = time.Second
	// backupRetry is the longest wait after a scheduled backup fails.
	backupRetry = 5 * time.Minute
)

// runSchedule backs up on a single node, or on whichever member leads.
func (n *Node) runSchedule(ctx context.Context) {
	s := schedule{every: n.options.BackupEvery}
	due := func() bool {
		latest, _ := n.backups.Latest() // if that cannot be known, trying a backup reports why
		return (n.member == nil || n.member.Leads()) && s.isDue(n.options.Now(), latest)
	}
	for wait.Sleep(ctx, min(s.every, scheduleTick)) {
		if !due() {
			continue
		}
		if n.backups.uploads != nil { // the last leader may have made one just now
			n.backups.uploads.refresh(ctx)
		}
		if due() {
			s.attempted = n.options.Now()
			n.Admin.SaveUnlessSaving()
		}
	}
}

// schedule counts from the last backup, whoever made it, so that neither restarts nor elections put the next one off.
type schedule struct {
	every     time.Duration
	attempted time.Time
}

func (s schedule) isDue(now, latest time.Time) bool {
	if s.attempted.After(now) { // the clock has stepped back
		s.attempted = time.Time{}
	}
	if latest.After(now) { // and it may take years to get there again
		latest = s.attempted
	}
	return now.Sub(latest) >= s.every && now.Sub(s.attempted) >= min(s.every, backupRetry)
}
