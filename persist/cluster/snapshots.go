package cluster

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"

	"feedline/engine/kv"
	"feedline/persist"
)

// restoreMemoryBytes is enough to read a received checkpoint once, in order.
const restoreMemoryBytes = 8 << 20

// snapshotStore is Raft's SnapshotStore, and keeps no copy of the data.
//
// A snapshot at an index is only a record that the store is durable up to
// there. When a node needs one, it is sent a checkpoint made at that moment.
// That is newer than the record, and says so itself: the receiver skips the
// entries that it already holds. So no old checkpoint pins disk space or keeps
// erased text, and a snapshot costs two syncs whatever the size of the data.
type snapshotStore struct {
	folder folder
	store  *persist.Store
	log    *logStore
	logger zerolog.Logger

	sending atomic.Int32 // checkpoints on their way to other nodes

	lock      sync.Mutex
	latest    *raft.SnapshotMeta
	restoring bool // latest was received, and the store is still behind it
}

func openSnapshots(f folder, store *persist.Store, log *logStore, logger zerolog.Logger) (*snapshotStore, error) {
	s := &snapshotStore{folder: f, store: store, log: log, logger: logger}
	err := log.getJSON(snapshotKey, &s.latest)
	if err := errors.Join(err, os.RemoveAll(f.scratch()), os.MkdirAll(f.scratch(), 0o700)); err != nil {
		return nil, err
	}
	applied, err := readUint64(store, appliedKey)
	if err != nil {
		return nil, err
	}
	if applied >= s.index() {
		return s, os.RemoveAll(f.received())
	}
	if _, err := os.Stat(f.received()); err != nil {
		return nil, fmt.Errorf("the data in %s is older than its log: %s", f, startAfresh)
	}
	return s, s.restore()
}

// index is where the latest snapshot stands, or 0.
func (s *snapshotStore) index() uint64 {
	if list, _ := s.List(); len(list) > 0 {
		return list[0].Index
	}
	return 0
}

func (s *snapshotStore) List() ([]*raft.SnapshotMeta, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.latest == nil {
		return nil, nil
	}
	meta := *s.latest
	return []*raft.SnapshotMeta{&meta}, nil
}

func (s *snapshotStore) Create(version raft.SnapshotVersion, index, term uint64,
	members raft.Configuration, membersIndex uint64, _ raft.Transport,
) (raft.SnapshotSink, error) {
	return &sink{snapshots: s, meta: raft.SnapshotMeta{
		Version: version, ID: fmt.Sprintf("%d-%d", term, index), Index: index, Term: term,
		Configuration: members, ConfigurationIndex: membersIndex,
	}}, nil
}

// Open makes a checkpoint to send. Raft also opens a snapshot that it has just
// received, to hand it to Restore, which needs no stream.
func (s *snapshotStore) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	s.lock.Lock()
	meta, restoring := *s.latest, s.restoring
	s.lock.Unlock()
	if restoring {
		return &meta, io.NopCloser(strings.NewReader("")), nil
	}
	dir, err := os.MkdirTemp(s.folder.scratch(), "send-")
	if err != nil {
		return nil, nil, err
	}
	s.sending.Add(1)
	release := func() error {
		defer s.sending.Add(-1)
		return os.RemoveAll(dir)
	}
	checkpoint := filepath.Join(dir, "checkpoint")
	if err := s.store.Checkpoint(checkpoint); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("snapshot %s: %w", id, err), release())
	}
	stream, size, err := pack(checkpoint, release)
	if err != nil {
		return nil, nil, errors.Join(err, release())
	}
	meta.Size = size
	return &meta, stream, nil
}

// record notes a snapshot of this node's own store.
func (s *snapshotStore) record(meta raft.SnapshotMeta) error {
	if err := s.store.Sync(); err != nil {
		return err
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.latest != nil && s.latest.Index >= meta.Index {
		return nil
	}
	return s.save(meta, func(kv.Batch) {})
}

// accept notes a checkpoint that has arrived whole in dir. The log up to it may
// hold entries that were never committed, so it goes in the same commit. A
// stand-in for the last one lets the leader match the entries after it.
func (s *snapshotStore) accept(meta raft.SnapshotMeta, dir string) error {
	if err := os.Rename(dir, s.folder.received()); err != nil {
		return err
	}
	if err := syncDir(s.folder.root()); err != nil {
		return err
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.restoring = true
	s.log.forgetLarge(0, meta.Index)
	return s.save(meta, func(b kv.Batch) {
		b.Set(settingKey(receivedKey), binary.BigEndian.AppendUint64(nil, meta.Index))
		b.DeleteRange(entryKey(0), entryKey(meta.Index))
		putEntry(b, &raft.Log{Index: meta.Index, Term: meta.Term, Type: raft.LogNoop})
	})
}

func (s *snapshotStore) save(meta raft.SnapshotMeta, alongside func(kv.Batch)) error {
	record, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	err = s.log.commit(func(b kv.Batch) {
		b.Set(settingKey(snapshotKey), record)
		alongside(b)
	})
	if err == nil {
		s.latest = &meta
	}
	return err
}

// restore swaps the received checkpoint into the store, in one atomic step.
func (s *snapshotStore) restore() error {
	source, err := persist.Open(persist.Options{Dir: s.folder.received(), Logger: s.logger, MemoryBytes: restoreMemoryBytes})
	if err != nil {
		return err
	}
	err = s.store.ReplaceWith(source, replicated, filepath.Join(s.folder.scratch(), "tables"))
	if err := errors.Join(err, source.Close()); err != nil {
		return err
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.restoring = false
	return os.RemoveAll(s.folder.received())
}

// purgeReplaced clears out what a restore replaced, once. An erasure that this
// node missed may have left text in it.
func (s *snapshotStore) purgeReplaced() error {
	received, receivedErr := s.log.GetUint64(receivedKey)
	purged, purgedErr := s.log.GetUint64(purgedKey)
	applied, appliedErr := readUint64(s.store, appliedKey)
	if err := errors.Join(receivedErr, purgedErr, appliedErr); err != nil || purged == received || applied < received {
		return err
	}
	if err := errors.Join(s.store.Purge([]kv.Span{replicated}), s.log.purge()); err != nil {
		return err
	}
	return s.log.SetUint64(purgedKey, received)
}
