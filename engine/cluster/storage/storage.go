// Package storage declares what a cluster member keeps on disk beside its data. Package raftlog provides it.
package storage

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/hashicorp/raft"

	"feedline/engine/kv"
	"feedline/engine/wait"
)

const (
	// LargeEntryBytes is where an entry's copies start to matter to a node's memory.
	LargeEntryBytes = 1 << 20
	// SlowByte is the time allowed for each byte of an entry, on top of a timeout: a second for 4 MB.
	SlowByte = 250 * time.Nanosecond
	// StartAfresh is the cure for a folder that cannot be a member's. The folder may hold backups, and writes that the cluster lacks.
	StartAfresh = "move the folder aside, start the node on an empty one, and add it again with 'feedline cluster add'"
)

var (
	// Replicated is every key of the store that the members have in common.
	Replicated = kv.Span{Lower: []byte{kv.SpaceLog}, Upper: []byte{0xff, 0xff}}
	// AppliedKey holds the index of the last entry applied to the store.
	AppliedKey = []byte{kv.SpaceLog, 'a'}
)

// Folder is a node's data folder.
type Folder interface {
	HasLog() bool
	// OpenLog creates one if there is none.
	OpenLog() (Log, error)
}

// Log is Raft's entries, and the node's own settings. Every change is synced. A setting that was never set reads as zero.
type Log interface {
	raft.LogStore
	raft.StableStore
	Text(name []byte) (string, error)
	GetJSON(name []byte, target any) error
	SetJSON(name []byte, value any) error

	// Progress is broadcast when entries are stored. The state machine does so too when it applies one.
	Progress() *wait.Cond
	// Stuck reports whether a write has taken so long that the disk counts as hung.
	Stuck() bool
	Writable() error
	Deletable() error
	// StartWithin returns the first index from which the log fits in limit bytes.
	StartWithin(limit uint64) (uint64, error)
	// Purge removes deleted entries from the log's files.
	Purge() error
	// OpenSnapshots also finishes a restore that a crash interrupted.
	OpenSnapshots() (Snapshots, error)
	Close() error
}

// Snapshots are points up to which the store is durable, so that the log before them can go.
type Snapshots interface {
	raft.SnapshotStore
	// Index is where the latest stands, or 0.
	Index() uint64
	// Record notes a snapshot of this node's own store.
	Record(raft.SnapshotMeta) error
	// Restore swaps the one that was last received into the store, in one atomic step.
	Restore() error
	// Sending reports whether one is on its way to another node.
	Sending() bool
	// PurgeReplaced clears out what a restore replaced, once: it may hold the text of an erasure that this node missed.
	PurgeReplaced() error
}

// IsLarge reports whether an entry is past LargeEntryBytes.
func IsLarge(entry *raft.Log) bool { return len(entry.Data) > LargeEntryBytes }

// ReadUint64 reads a number, which is 0 if it was never set.
func ReadUint64(store kv.Reader, key []byte) (uint64, error) {
	value, found, err := store.Get(key, nil)
	if err != nil || !found {
		return 0, err
	}
	if len(value) != 8 {
		return 0, fmt.Errorf("the stored number %q has %d bytes", key, len(value))
	}
	return binary.BigEndian.Uint64(value), nil
}
