package cluster

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"

	"feedline/engine"
	"feedline/engine/kv"
	"feedline/engine/oplog"
)

// Position names a log entry. The same position is the same entry on every node.
type Position struct{ Index, Term uint64 }

// machine is Raft's FSM. An entry is already a batch, and is one commit, so
// that every node cuts its commits at the same places.
type machine struct {
	engine    *engine.Engine
	store     kv.Reader
	snapshots *snapshotStore
	outbox    *outbox
	lease     *lease
	progress  *beacon
	deliver   func(engine.Message)
	logger    zerolog.Logger

	lock     sync.Mutex // orders Raft's calls and applyThrough, and guards the next two fields
	origins  origins
	withheld bool // subscribers were not told of something during the replay
	history  history

	// live is false until this node first catches up. What it applies until then is
	// old news, and may have been delivered before a restart.
	live atomic.Bool

	applied   atomic.Uint64 // the last entry whose effects reads can see
	delivered atomic.Uint64 // the last entry that Raft has passed in, which may be lower
}

func (m *machine) load() error {
	applied, err := readUint64(m.store, appliedKey)
	if err != nil {
		return err
	}
	if m.origins, err = loadOrigins(m.store); err != nil {
		return err
	}
	m.history.reset(applied, m.origins)
	m.applied.Store(applied)
	m.progress.broadcast()
	return nil
}

// endReplay lets subscribers hear of entries from here on.
func (m *machine) endReplay() {
	if m.live.Load() {
		return
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.live.Store(true); m.withheld {
		m.engine.Feeds.AnnounceReload()
	}
}

// Apply is required by Raft, which calls ApplyBatch instead.
func (m *machine) Apply(log *raft.Log) any { return m.ApplyBatch([]*raft.Log{log})[0] }

// ApplyBatch answers with each entry's Position.
func (m *machine) ApplyBatch(logs []*raft.Log) []any {
	m.lock.Lock()
	defer m.lock.Unlock()
	positions := make([]any, len(logs))
	for i, log := range logs {
		m.step(log)
		m.delivered.Store(log.Index)
		positions[i] = Position{log.Index, log.Term}
	}
	return positions
}

// applyThrough applies the local log up to an entry that the leader has called
// committed, sparing its origin the wait for Raft's next message. If the log
// lacks that entry, it does nothing.
func (m *machine) applyThrough(logs raft.LogStore, committed Position) {
	m.lock.Lock()
	defer m.lock.Unlock()
	// Anything but a command is rare, may stand for a snapshot, and is left to Raft.
	getCommand := func(index uint64, log *raft.Log) bool {
		return logs.GetLog(index, log) == nil && log.Type == raft.LogCommand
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
		m.step(&log)
	}
	m.step(&last)
}

// step applies an entry once. Going on after a failure would leave this node
// different from the others, so it ends the process; a restart tries again.
func (m *machine) step(log *raft.Log) {
	if log.Index <= m.applied.Load() {
		return
	}
	if err := m.apply(log); err != nil {
		m.logger.Fatal().Err(err).Uint64("index", log.Index).Msg("cannot apply a committed entry")
	}
}

func (m *machine) apply(log *raft.Log) error {
	if log.Type != raft.LogCommand || len(log.Data) == 0 {
		return m.commit(log.Index, nil, nil)
	}
	t, err := readTag(log.Data)
	if err != nil {
		return err
	}
	if !m.origins.isNew(t) {
		return m.commit(log.Index, nil, nil)
	}
	if own := m.outbox.claim(t); own != nil {
		if err := m.commit(log.Index, &t, own.proposals); err != nil {
			return err
		}
		own.applied = Position{log.Index, log.Term}
		own.finish(nil)
		return nil
	}
	entry, err := oplog.Decode(log.Data[tagBytes:])
	if err != nil {
		return err
	}
	if err := m.commit(log.Index, &t, entry.Proposals); err != nil {
		return err
	}
	if t.origin != m.outbox.origin && m.live.Load() {
		for _, message := range entry.Messages {
			m.deliver(message)
		}
	}
	return nil
}

func (m *machine) commit(index uint64, t *tag, proposals []*engine.Proposal) error {
	var change uint64
	events, err := m.engine.Apply(proposals, func(b kv.Batch) {
		putApplied(b, index)
		if t != nil {
			change = m.origins.note(b, *t, index)
		}
	})
	if err != nil {
		return err
	}
	m.history.extend(index, change)
	m.applied.Store(index)
	m.progress.broadcast()
	if m.live.Load() {
		m.engine.Feeds.Announce(events)
	} else if len(events) > 0 {
		m.withheld = true
	}
	return nil
}

// Snapshot copies nothing: see snapshotStore.
func (m *machine) Snapshot() (raft.FSMSnapshot, error) { return emptySnapshot{}, nil }

type emptySnapshot struct{}

func (emptySnapshot) Persist(raft.SnapshotSink) error { return nil }
func (emptySnapshot) Release()                        {}

// Restore takes on the checkpoint that snapshotStore has just received. The log
// before it is gone by now, so a failure ends the process, and the next start
// finishes the restore.
func (m *machine) Restore(io.ReadCloser) error {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.lease.revoke()
	err := m.engine.Replace(m.snapshots.restore)
	if err == nil {
		err = m.load()
	}
	if err != nil {
		m.logger.Fatal().Err(err).Msg("cannot restore the leader's snapshot")
	}
	m.delivered.Store(m.snapshots.index())
	m.logger.Info().Uint64("index", m.applied.Load()).Msg("restored the leader's snapshot")
	return nil
}
