package cluster

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/hashicorp/raft"

	"feedline/engine/kv"
	"feedline/persist"
)

// The log is a Pebble of its own, so that syncing it never waits for the store
// and its short-lived entries are not compacted together with the data.
//
//	'e' index:8  ->  term:8 type:1 data
//	's' name     ->  a setting: Raft's term and vote, or one of the keys below
const (
	entryPrefix   = 'e'
	settingPrefix = 's'
	entryHeader   = 9
)

var (
	nameKey     = []byte("Node")
	clusterKey  = []byte("Cluster")
	snapshotKey = []byte("Snapshot")
	receivedKey = []byte("Received") // the index of the last snapshot from a leader
	purgedKey   = []byte("Purged")   // the same, once what it replaced is purged

	runningKey    = []byte("Running")    // the latest Run
	recordsKey    = []byte("Records")    // each member's Record
	beganEmptyKey = []byte("BeganEmpty") // set if the folder held no data at its first start
	claimantKey   = []byte("Claimant")   // a member that expected data in this empty folder
	retiredKey    = []byte("Retired")    // why the folder must not be used again
)

// stuckWrite is how long a write of the log may take, plus slowByte for each byte, before the disk counts as hung.
const stuckWrite = 2 * time.Second

// errNotFound has the exact text that Raft looks for.
var errNotFound = errors.New("not found")

// logStore is Raft's LogStore and StableStore. Every change is synced.
type logStore struct {
	store    *persist.Store
	progress beacon       // entries were stored or applied
	stuckAt  atomic.Int64 // on the lease's clock, for the entries being stored; otherwise 0

	// Raft reads an entry back for each follower and for the machine. While the latest
	// large one is still in memory, they share it.
	largeLock sync.Mutex
	large     weak.Pointer[raft.Log]
}

func openLog(config Config) (*logStore, error) {
	store, err := persist.Open(persist.Options{Dir: folder(config.Dir).log(), Logger: config.Logger, MemoryBytes: config.MemoryBytes})
	return &logStore{store: store}, err
}

func (l *logStore) close() error { return l.store.Close() }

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
	defer l.progress.broadcast()
	patience := stuckWrite
	for _, log := range logs {
		patience += time.Duration(len(log.Data)) * slowByte
	}
	l.stuckAt.Store(int64(time.Since(epoch) + patience))
	defer l.stuckAt.Store(0)
	l.forgetLarge(logs[0].Index, logs[len(logs)-1].Index)
	err := l.commit(func(b kv.Batch) {
		for _, log := range logs {
			putEntry(b, log)
		}
	})
	for _, log := range logs {
		if err == nil && isLarge(log) {
			l.largeLock.Lock()
			l.large = weak.Make(log)
			l.largeLock.Unlock()
		}
	}
	return err
}

func (l *logStore) isStuck() bool {
	at := l.stuckAt.Load()
	return at != 0 && int64(time.Since(epoch)) > at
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
	return readUint64(l.store, settingKey(name))
}

// text reads a setting, which is empty if it was never set.
func (l *logStore) text(name []byte) (string, error) {
	value, _, err := l.store.Get(settingKey(name), nil)
	return string(value), err
}

// readUint64 reads a number, which is 0 if it was never set.
func readUint64(store kv.Reader, key []byte) (uint64, error) {
	value, found, err := store.Get(key, nil)
	if err != nil || !found {
		return 0, err
	}
	if len(value) != 8 {
		return 0, fmt.Errorf("the stored number %q has %d bytes", key, len(value))
	}
	return binary.BigEndian.Uint64(value), nil
}

// signal wakes the one goroutine that waits on c, now or when it next looks.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
