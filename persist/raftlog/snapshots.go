package raftlog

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

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"

	"feedline/engine/cluster/storage"
	"feedline/engine/kv"
	"feedline/persist"
	"feedline/persist/folders"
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
	folder Folder
	log    *logStore

	sending atomic.Int32 // checkpoints on their way to other nodes

	lock      sync.Mutex
	latest    *raft.SnapshotMeta
	restoring bool // latest was received, and the store is still behind it
}

func (l *logStore) OpenSnapshots() (storage.Snapshots, error) {
	f := l.folder
	s := &snapshotStore{folder: f, log: l}
	err := l.GetJSON(snapshotKey, &s.latest)
	if err := errors.Join(err, os.RemoveAll(f.scratch()), os.MkdirAll(f.scratch(), 0o700)); err != nil {
		return nil, err
	}
	applied, err := storage.ReadUint64(f.Store, storage.AppliedKey)
	if err != nil {
		return nil, err
	}
	if applied >= s.Index() {
		return s, os.RemoveAll(f.received())
	}
	if _, err := os.Stat(f.received()); err != nil {
		return nil, fmt.Errorf("the data in %s is older than its log: %s", f.Dir, storage.StartAfresh)
	}
	return s, s.Restore()
}

func (s *snapshotStore) Sending() bool { return s.sending.Load() > 0 }

func (s *snapshotStore) Index() uint64 {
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
	if err := s.folder.Store.Checkpoint(checkpoint); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("snapshot %s: %w", id, err), release())
	}
	stream, size, err := pack(checkpoint, release)
	if err != nil {
		return nil, nil, errors.Join(err, release())
	}
	meta.Size = size
	return &meta, stream, nil
}

func (s *snapshotStore) Record(meta raft.SnapshotMeta) error {
	if err := s.folder.Store.Sync(); err != nil {
		return err
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.latest != nil && s.latest.Index >= meta.Index {
		return nil
	}
	return s.saveLocked(meta, func(kv.Batch) {})
}

// accept notes a checkpoint that has arrived whole in dir. The log up to it may
// hold entries that were never committed, so it goes in the same commit. A
// stand-in for the last one lets the leader match the entries after it.
func (s *snapshotStore) accept(meta raft.SnapshotMeta, dir string) error {
	if err := os.Rename(dir, s.folder.received()); err != nil {
		return err
	}
	if err := folders.Sync(vfs.Default, s.folder.root()); err != nil {
		return err
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.restoring = true
	s.log.forgetLarge(0, meta.Index)
	return s.saveLocked(meta, func(b kv.Batch) {
		b.Set(settingKey(receivedKey), binary.BigEndian.AppendUint64(nil, meta.Index))
		b.DeleteRange(entryKey(0), entryKey(meta.Index))
		putEntry(b, &raft.Log{Index: meta.Index, Term: meta.Term, Type: raft.LogNoop})
	})
}

// saveLocked needs s.lock.
func (s *snapshotStore) saveLocked(meta raft.SnapshotMeta, alongside func(kv.Batch)) error {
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

func (s *snapshotStore) Restore() error {
	source, err := persist.Open(persist.Options{Dir: s.folder.received(), Logger: s.folder.Logger, MemoryBytes: restoreMemoryBytes})
	if err != nil {
		return err
	}
	err = s.folder.Store.ReplaceWith(source, storage.Replicated, filepath.Join(s.folder.scratch(), "tables"))
	if err := errors.Join(err, source.Close()); err != nil {
		return err
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.restoring = false
	return os.RemoveAll(s.folder.received())
}

func (s *snapshotStore) PurgeReplaced() error {
	received, receivedErr := s.log.GetUint64(receivedKey)
	purged, purgedErr := s.log.GetUint64(purgedKey)
	applied, appliedErr := storage.ReadUint64(s.folder.Store, storage.AppliedKey)
	if err := errors.Join(receivedErr, purgedErr, appliedErr); err != nil || purged == received || applied < received {
		return err
	}
	if err := errors.Join(s.folder.Store.Purge([]kv.Span{storage.Replicated}), s.log.Purge()); err != nil {
		return err
	}
	return s.log.SetUint64(purgedKey, received)
}

// sink is a snapshot being taken. Only one from the leader is written to.
type sink struct {
	snapshots *snapshotStore
	meta      raft.SnapshotMeta
	incoming  *unpacker
}

func (k *sink) ID() string { return k.meta.ID }

func (k *sink) Write(p []byte) (int, error) {
	if k.incoming == nil {
		dir, err := os.MkdirTemp(k.snapshots.folder.scratch(), "receive-")
		if err != nil {
			return 0, err
		}
		k.incoming = unpack(dir)
	}
	return k.incoming.Write(p)
}

func (k *sink) Close() error {
	if k.incoming == nil {
		return k.snapshots.Record(k.meta)
	}
	if err := k.incoming.Close(); err != nil {
		return errors.Join(err, os.RemoveAll(k.incoming.dir))
	}
	if err := k.snapshots.accept(k.meta, k.incoming.dir); err != nil {
		k.snapshots.folder.Logger.Fatal().Err(err).Msg("cannot keep the leader's snapshot")
	}
	return nil
}

func (k *sink) Cancel() error {
	if k.incoming == nil {
		return nil
	}
	return errors.Join(k.incoming.Close(), os.RemoveAll(k.incoming.dir))
}
