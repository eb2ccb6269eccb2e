package node

import (
	"context"
	"fmt"
	"sync"
	"time"

	"feedline/persist"
	"feedline/persist/offsite"
	"feedline/server/admincmd"
)

const (
	// firstRefreshPatience is how long a start waits to learn the time of the last backup.
	firstRefreshPatience = time.Second
	// uploadDivisor gives uploads their part of maxmemory, out of the collector's headroom.
	uploadDivisor = 16
)

// backups is a node's backups and their schedule.
type backups struct {
	admincmd.Backups
	uploads *uploads // nil if they stay in a folder
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Lineage names this store's history: all members of a cluster have the same one, and
// no copy or restore of the data does. It is "" until a cluster's first write.
func (n *Node) Lineage() string {
	switch {
	case n.member == nil:
		return n.Store.Identity()
	case n.member.Lineage() == 0:
		return ""
	}
	return fmt.Sprintf("%016x", n.member.Lineage())
}

// pins is what keeps the archived segments that backups point to, or nil.
func (n *Node) pins() persist.Pins {
	if n.Archive == nil {
		return nil
	}
	return n.Archive
}

func (n *Node) openBackups() admincmd.Backups {
	o := n.options
	if o.BackupStore == nil {
		local := n.Store.Backups(o.BackupDir, o.BackupKeep)
		local.Pins = n.pins()
		n.backups.Backups = local
		return local
	}
	n.backups.uploads = &uploads{node: n, offsite: offsite.Backups{
		Store: n.Store, Objects: o.BackupStore, Keep: max(o.BackupKeep, 1), MemoryBytes: o.MaxMemory / uploadDivisor, Pins: n.pins(),
	}}
	n.backups.Backups = n.backups.uploads
	return n.backups.uploads
}

func (n *Node) startBackups() {
	var ctx context.Context
	ctx, n.backups.stop = context.WithCancel(context.Background())
	if n.backups.uploads != nil {
		refreshed := make(chan struct{})
		n.backups.running.Go(func() { n.backups.uploads.follow(ctx, refreshed) })
		select {
		case <-refreshed:
		case <-time.After(firstRefreshPatience):
		}
	}
	if n.options.BackupEvery > 0 {
		n.backups.running.Go(func() { n.runSchedule(ctx) })
	}
}

func (n *Node) stopBackups() {
	n.backups.stop()
	n.Admin.Interrupt()
	n.backups.running.Wait()
}
