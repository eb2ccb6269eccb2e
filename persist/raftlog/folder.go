// Package raftlog keeps a cluster member's Raft log and snapshots on disk, in the
// subfolder "raft" of its data folder, which a backup leaves out.
//
// Every change to the log is synced before it returns. The store is never behind the
// latest snapshot, except while a received one is on disk whole, waiting to be restored.
package raftlog

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"feedline/engine/cluster/storage"
	"feedline/persist"
)

// Folder is a data folder, and the storage.Folder of its node.
type Folder struct {
	Dir   string
	Store *persist.Store // the data in Dir
	// MemoryBytes is for the log's Pebble.
	MemoryBytes int64
	Logger      zerolog.Logger
}

func (f Folder) root() string     { return filepath.Join(f.Dir, "raft") }
func (f Folder) received() string { return filepath.Join(f.root(), "received") } // a whole checkpoint, until it is restored
func (f Folder) scratch() string  { return filepath.Join(f.root(), "scratch") }  // emptied at start

// HasLog reports whether the folder has been a member's.
func (f Folder) HasLog() bool {
	_, err := os.Stat(f.root())
	return err == nil
}

// CheckSingle refuses to serve a member's folder alone, where it would drift from the others.
func (f Folder) CheckSingle() error {
	if !f.HasLog() {
		return nil
	}
	return fmt.Errorf("%s belongs to a cluster member: start it with --node and --cluster, or move %s aside to leave the cluster for good",
		f.Dir, f.root())
}

// OpenLog creates the log if there is none.
func (f Folder) OpenLog() (storage.Log, error) {
	store, err := persist.Open(persist.Options{Dir: filepath.Join(f.root(), "log"), Logger: f.Logger, MemoryBytes: f.MemoryBytes})
	if err != nil {
		return nil, err
	}
	return &logStore{folder: f, store: store}, nil
}
