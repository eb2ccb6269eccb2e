package raftlog

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sort"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/hashicorp/raft"

	"feedline/engine/cluster/storage"
	"feedline/engine/kv"
	"feedline/engine/wait"
	"feedline/persist"
)

// The log is a Pebble of its own, so that syncing it never waits for the store
// and its short-lived entries are not compacted together with the data.
//
//	'e' index:8  ->  term:8 type:1 data
//	's' name     ->  a setting: Raft's term and vote, the member's own, or one of the keys below
const (
	entryPrefix   = 'e'
	settingPrefix = 's'
	entryHeader   = 9
)

var (
	snapshotKey = []byte("Snapshot")
	receivedKey = []byte("Received") // the index of the last snapshot from a leader
	purgedKey   = []byte("Purged")   // the same, once what it replaced is purged
)

// stuckWrite is how long a write of the log may take, plus storage.SlowByte for each byte, before the disk counts as hung.
const stuckWrite = 2 * time.Second

// errNotFound has the exact text that Raft looks for.
var errNotFound = errors.New("not found")

// logStore is a storage.Log.
type logStore struct {
	folder   Folder
	store    *persist.Store
	progress wait.Cond
	stuckAt  atomic.Pointer[time.Time] // for the entries being stored; otherwise nil

	// Raft reads an entry back for each follower and for the machine. While the latest
	// large one is still in memory, they share it.
	largeLock sync.Mutex
	large     weak.Pointer[raft.Log]
}

func (l *logStore) Close() error         { return l.store.Close() }
func (l *logStore) Writable() error      { return l.store.Writable() }
func (l *logStore) Deletable() error     { return l.store.Deletable() }
func (l *logStore) Progress() *wait.Cond { return &l.progress }

func entryKey(index uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{entryPrefix}, index)
}

func settingKey(name []byte) []byte { return append([]byte{settingPrefix}, name...) }

// entriesFrom is the keys of the entries from index on.
func entriesFrom(index uint64) kv.Span {
	return kv.Span{Lower: entryKey(index), Upper: entryKey(math.MaxUint64)}
}

func (l *logStore) commit(change func(kv.Batch)) error {
	batch := l.store.NewBatch()
	defer batch.Close()
	change(batch)
	if err := batch.Commit(); err != nil {
		return err
	}
	return l.store.Sync()
}

func (l *logStore) FirstIndex() (uint64, error) { return l.edge(kv.Iterator.First) }
func (l *logStore) LastIndex() (uint64, error)  { return l.edge(kv.Iterator.Last) }

func (l *logStore) edge(move func(kv.Iterator) bool) (index uint64, err error) {
	all := entriesFrom(0)
	it, err := l.store.Scan(all.Lower, all.Upper)
	if err != nil {
		return 0, err
	}
	if move(it) {
		index = binary.BigEndian.Uint64(it.Key()[1:])
	}
	return index, it.Close()
}

func (l *logStore) GetLog(index uint64, log *raft.Log) error {
	l.largeLock.Lock()
	large := l.large.Value()
	l.largeLock.Unlock()
	if large != nil && large.Index == index {
		*log = raft.Log{Index: index, Term: large.Term, Type: large.Type, Data: large.Data}
		return nil
	}
	value, found, err := l.store.Get(entryKey(index), nil)
	switch {
	case err != nil:
		return err
	case !found:
		return raft.ErrLogNotFound
	case len(value) < entryHeader:
		return fmt.Errorf("log entry %d is cut short", index)
	}
	*log = raft.Log{Index: index, Term: binary.BigEndian.Uint64(value), Type: raft.LogType(value[8]), Data: value[entryHeader:]}
	return nil
}

func (l *logStore) StoreLog(log *raft.Log) error { return l.StoreLogs([]*raft.Log{log}) }

func (l *logStore) StoreLogs(logs []*raft.Log) error {
	defer l.progress.Broadcast()
	patience := stuckWrite
	for _, log := range logs {
		patience += time.Duration(len(log.Data)) * storage.SlowByte
	}
	l.stuckAt.Store(new(time.Now().Add(patience)))
	defer l.stuckAt.Store(nil)
	l.forgetLarge(logs[0].Index, logs[len(logs)-1].Index)
	err := l.commit(func(b kv.Batch) {
		for _, log := range logs {
			putEntry(b, log)
		}
	})
	for _, log := range logs {
		if err == nil && storage.IsLarge(log) {
			l.largeLock.Lock()
			l.large = weak.Make(log)
			l.largeLock.Unlock()
		}
	}
	return err
}

func (l *logStore) Stuck() bool {
	at := l.stuckAt.Load()
	return at != nil && time.Now().After(*at)
}

// forgetLarge must come before the entries from first to last are replaced or deleted.
func (l *logStore) forgetLarge(first, last uint64) {
	l.largeLock.Lock()
	defer l.largeLock.Unlock()
	if large := l.large.Value(); large != nil && first <= large.Index && large.Index <= last {
		l.large = weak.Pointer[raft.Log]{}
	}
}

func putEntry(b kv.Batch, log *raft.Log) {
	value := binary.BigEndian.AppendUint64(make([]byte, 0, entryHeader+len(log.Data)), log.Term)
	b.Set(entryKey(log.Index), append(append(value, byte(log.Type)), log.Data...))
}

// DeleteRange deletes both ends, as Raft expects.
func (l *logStore) DeleteRange(first, last uint64) error {
	l.forgetLarge(first, last)
	return l.commit(func(b kv.Batch) { b.DeleteRange(entryKey(first), entryKey(last+1)) })
}

func (l *logStore) Set(name, value []byte) error {
	return l.commit(func(b kv.Batch) { b.Set(settingKey(name), value) })
}

func (l *logStore) Get(name []byte) ([]byte, error) {
	value, found, err := l.store.Get(settingKey(name), nil)
	if err == nil && !found {
		return nil, errNotFound
	}
	return value, err
}

func (l *logStore) SetUint64(name []byte, value uint64) error {
	return l.Set(name, binary.BigEndian.AppendUint64(nil, value))
}

func (l *logStore) GetUint64(name []byte) (uint64, error) {
	return storage.ReadUint64(l.store, settingKey(name))
}

func (l *logStore) Text(name []byte) (string, error) {
	value, _, err := l.store.Get(settingKey(name), nil)
	return string(value), err
}

func (l *logStore) GetJSON(name []byte, target any) error {
	text, err := l.Text(name)
	if err != nil || text == "" {
		return err
	}
	return json.Unmarshal([]byte(text), target)
}

func (l *logStore) SetJSON(name []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return l.Set(name, data)
}

func (l *logStore) StartWithin(limit uint64) (uint64, error) {
	first, firstErr := l.FirstIndex()
	last, lastErr := l.LastIndex()
	err := errors.Join(firstErr, lastErr)
	skip := sort.Search(int(last-first), func(i int) bool {
		size, sizeErr := l.store.DiskBytes(entriesFrom(first + uint64(i)))
		err = errors.Join(err, sizeErr)
		return size <= limit
	})
	return first + uint64(skip), err
}

func (l *logStore) Purge() error { return l.store.Purge([]kv.Span{entriesFrom(0)}) }
