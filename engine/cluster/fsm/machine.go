// Package fsm is the replicated state machine: it applies committed entries to the engine.
//
// An entry is already a batch, and is one commit, so that every node cuts its commits
// at the same places. The commit also holds the applied index, so a restart resumes exactly.
//
// An entry names its origin and carries a number. The machine stores the
// highest number of each origin and skips an entry that is not above it. That
// makes resending safe, so a change of leader only delays a write.
//
// The cluster's version is the highest of any entry applied. A node stops
// rather than skip an entry that it cannot apply.
package fsm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"

	"feedline/engine"
	"feedline/engine/cluster/storage"
	"feedline/engine/kv"
	"feedline/engine/oplog"
)

// Position names a log entry. The same position is the same entry on every node.
type Position struct{ Index, Term uint64 }

// Config is what a Machine works on.
type Config struct {
	Engine    *engine.Engine
	Store     kv.Reader
	Log       storage.Log
	Snapshots storage.Snapshots
	// Origin is that of this node's own entries.
	Origin uint64
	// Deliver is given the messages of other origins.
	Deliver func(engine.Message)
	// BeforeRestore runs before a snapshot replaces the data.
	BeforeRestore func()
	Logger        zerolog.Logger
}

// Machine is a raft.BatchingFSM.
type Machine struct {
	config  Config
	History History
	lent    atomic.Pointer[Original]

	lock     sync.Mutex // orders Raft's calls and Await, and guards the next two fields
	origins  origins
	withheld bool // subscribers were not told of something during the replay

	// live is false until this node first catches up. What it applies until then is
	// old news, and may have been delivered before a restart.
	live atomic.Bool

	applied, delivered atomic.Uint64
	exactBelow         atomic.Uint64
	lineage            atomic.Uint64
	version            atomic.Uint32
}

// New resumes from what the store has applied.
func New(config Config) (*Machine, error) {
	m := &Machine{config: config}
	return m, m.loadLocked()
}

// Applied is the last entry whose effects reads can see.
func (m *Machine) Applied() uint64 { return m.applied.Load() }

// Delivered is the last entry that Raft has passed in, which may be lower.
func (m *Machine) Delivered() uint64 { return m.delivered.Load() }

// Version is the cluster's, as of Applied.
func (m *Machine) Version() engine.Version { return engine.Version(m.version.Load()) }

// Lineage is a random number that every member has and no other cluster, even one
// with the same members or the same data. It is the origin of the first write, and 0 until then.
func (m *Machine) Lineage() uint64 { return m.lineage.Load() }

func (m *Machine) loadLocked() error {
	applied, appliedErr := storage.ReadUint64(m.config.Store, storage.AppliedKey)
	version, versionErr := StoredVersion(m.config.Store)
	exactBelow, exactErr := storage.ReadUint64(m.config.Store, exactBelowKey)
	lineage, lineageErr := storage.ReadUint64(m.config.Store, lineageKey)
	origins, err := loadOrigins(m.config.Store)
	if err := errors.Join(appliedErr, versionErr, exactErr, lineageErr, err); err != nil {
		return err
	}
	m.origins = origins
	m.lineage.Store(lineage)
	m.exactBelow.Store(cmp.Or(exactBelow, Exact))
	m.History.reset(applied, origins)
	m.version.Store(uint32(version))
	m.applied.Store(applied)
	m.config.Log.Progress().Broadcast()
	return nil
}

// Await applies a committed entry as soon as this node's log has it, and reports whether that was before ctx ended.
func (m *Machine) Await(ctx context.Context, committed Position) bool {
	return m.config.Log.Progress().Await(ctx, func() bool {
		if m.Applied() < committed.Index {
			m.applyThrough(committed)
		}
		return m.Applied() >= committed.Index
	})
}

// EndReplay lets subscribers hear of entries from here on.
func (m *Machine) EndReplay() {
	if m.live.Load() {
		return
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.live.Store(true); m.withheld {
		m.config.Engine.Feeds.AnnounceReload()
	}
}

// Apply is required by Raft, which calls ApplyBatch instead.
func (m *Machine) Apply(log *raft.Log) any { return m.ApplyBatch([]*raft.Log{log})[0] }

// ApplyBatch answers with each entry's Position.
func (m *Machine) ApplyBatch(logs []*raft.Log) []any {
	m.lock.Lock()
	defer m.lock.Unlock()
	positions := make([]any, len(logs))
	for i, log := range logs {
		m.stepLocked(log)
		m.delivered.Store(log.Index)
		positions[i] = Position{log.Index, log.Term}
	}
	return positions
}

// applyThrough applies the local log up to an entry that the leader has called
// committed, sparing its origin the wait for Raft's next message. If the log
// lacks that entry, it does nothing.
func (m *Machine) applyThrough(committed Position) {
	m.lock.Lock()
	defer m.lock.Unlock()
	// Anything but a command is rare, may stand for a snapshot, and is left to Raft.
	getCommand := func(index uint64, log *raft.Log) bool {
		return m.config.Log.GetLog(index, log) == nil && log.Type == raft.LogCommand
	}
	var last raft.Log
	if m.applied.Load() >= committed.Index || !getCommand(committed.Index, &last) || last.Term != committed.Term {
		return
	}
	for index := m.applied.Load() + 1; index < committed.Index; index++ {
		var log raft.Log
		if !getCommand(index, &log) {
			return
		}
		m.stepLocked(&log)
	}
	m.stepLocked(&last)
}

// stepLocked applies an entry once. Going on after a failure would leave this node
// different from the others, so it ends the process; a restart tries again.
func (m *Machine) stepLocked(log *raft.Log) {
	if log.Index <= m.applied.Load() {
		return
	}
	if err := m.applyLocked(log); err != nil {
		m.config.Logger.Fatal().Err(err).Uint64("index", log.Index).Msg("cannot apply a committed entry")
	}
}

func (m *Machine) applyLocked(log *raft.Log) error {
	if log.Type != raft.LogCommand || len(log.Data) == 0 {
		return m.commitLocked(log.Index, Tag{}, oplog.Entry{})
	}
	t, err := readTag(log.Data)
	if err != nil {
		return err
	}
	if t != (Tag{}) && !m.origins.isNew(t) {
		return m.commitLocked(log.Index, Tag{}, oplog.Entry{})
	}
	if own := m.Reclaim(t); own != nil {
		if err = m.commitLocked(log.Index, t, oplog.Entry{Proposals: own.Proposals}); err == nil {
			own.Applied(Position{log.Index, log.Term})
		}
		return err
	}
	entry, err := oplog.Decode(log.Data[tagBytes:])
	if err == nil {
		err = m.commitLocked(log.Index, t, entry)
	}
	if err == nil && t.Origin != m.config.Origin && m.live.Load() {
		for _, message := range entry.Messages {
			m.config.Deliver(message)
		}
	}
	return err
}

func (m *Machine) commitLocked(index uint64, t Tag, entry oplog.Entry) error {
	var change uint64
	lineage := m.Lineage()
	version := max(m.Version(), entry.Version)
	endsExact := m.ExactBelow() == Exact && m.replaysErasure(entry)
	events, err := m.config.Engine.Apply(entry.Proposals, func(b kv.Batch) {
		if endsExact {
			putNumber(b, exactBelowKey, index)
		}
		putNumber(b, storage.AppliedKey, index)
		if version > m.Version() {
			putNumber(b, versionKey, uint64(version))
		}
		if t != (Tag{}) {
			change = m.origins.note(b, t, index)
		}
		// Members resume the first release's log at different entries, and would choose differently there.
		if lineage == 0 && t != (Tag{}) && entry.Version != oplog.Released {
			lineage = t.Origin
			putNumber(b, lineageKey, lineage)
		}
	})
	if err != nil {
		return err
	}
	m.lineage.Store(lineage)
	if endsExact {
		m.exactBelow.Store(index)
	}
	m.History.extend(index, change)
	m.version.Store(uint32(version))
	m.applied.Store(index)
	m.config.Log.Progress().Broadcast()
	if m.live.Load() {
		m.config.Engine.Feeds.Announce(events)
	} else if len(events) > 0 {
		m.withheld = true
	}
	return nil
}

// Snapshot copies nothing: the store is the snapshot.
func (m *Machine) Snapshot() (raft.FSMSnapshot, error) { return emptySnapshot{}, nil }

type emptySnapshot struct{}

func (emptySnapshot) Persist(raft.SnapshotSink) error { return nil }
func (emptySnapshot) Release()                        {}

// Restore takes on the checkpoint that has just been received. The log
// before it is gone by now, so a failure ends the process, and the next start
// finishes the restore.
func (m *Machine) Restore(io.ReadCloser) error {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.config.BeforeRestore()
	err := m.config.Engine.Replace(m.config.Snapshots.Restore)
	if err == nil {
		err = m.loadLocked()
	}
	if err != nil {
		m.config.Logger.Fatal().Err(err).Msg("cannot restore the leader's snapshot")
	}
	m.delivered.Store(m.config.Snapshots.Index())
	m.config.Logger.Info().Uint64("index", m.applied.Load()).Msg("restored the leader's snapshot")
	return nil
}
