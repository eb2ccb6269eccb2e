// Package overwrites is a redo log for small keys that are written again and again, such as counters and sessions.
//
// Sorting a key into the store and compacting it costs more than all the rest of a SET, and is wasted if the key soon
// changes again. So a commit stores such values together, as one row of the log, and leaves the keys' own rows stale.
// The log is cleaned from its old end: a value that is still its key's latest is written back, and the others are dropped.
//
// Making or deleting a key always reaches the store, and every value has a version. So a key's value is the newest of
// the stored one and those in the log, a key that the store lacks is missing, and nothing in the log is ever cancelled.
//
// The log is part of the commit, so backups and a cluster's snapshots carry it. What it holds differs between nodes,
// but the keys' values do not. Memory has a copy, which any number may read through views while one commit is made.
package overwrites

import (
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"

	"feedline/engine/keyspace/layout"
	"feedline/engine/kv"
)

const (
	// MaxBytes bounds the log's memory, and the time of a replay.
	MaxBytes = 64 << 20
	// segments is how many make up a full log. Cleaning starts with two to spare.
	segments = 8
	// minSegmentBytes is the least that is worth having.
	minSegmentBytes = 64 << 10
	// maxRecordBytes leaves out values whose bytes cost more than their keys, since the log copies those once more.
	maxRecordBytes = 2 << 10
)

// Log is the stored rows, and memory's copy of them.
type Log struct {
	limit atomic.Int64
	bytes atomic.Int64 // of the segments from oldest on

	lock  sync.RWMutex // keeps a view from taking a segment that is being let go
	first *segment     // the oldest that the store has

	// The rest belongs to the holder of the commit.
	oldest, last *segment // those before first are kept for views
	storedBytes  int64    // of the segments from first on
	cleaned      int      // the offset in first that cleaning has reached
	nextRow      uint64
	batch        Batch
}

func appendRowKey(dst []byte, row uint64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, kv.SpaceOverwrites), row)
}

// Open reads the store's log. It takes nothing more before SetLimit.
func Open(stored kv.Reader) (_ *Log, err error) {
	l := &Log{first: new(segment)}
	l.oldest, l.last, l.batch.log = l.first, l.first, l
	it, err := stored.Scan([]byte{kv.SpaceOverwrites}, []byte{kv.SpaceOverwrites + 1})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	for ok := it.First(); ok; ok = it.Next() {
		row, err := it.ValueAndErr()
		if err != nil {
			return nil, err
		}
		records, valid := countRecords(row)
		if !valid || len(it.Key()) != len(appendRowKey(nil, 0)) {
			return nil, layout.ErrCorrupt
		}
		l.nextRow = binary.BigEndian.Uint64(it.Key()[1:])
		l.addRow(row, records, max(minSegmentBytes, int(l.storedBytes/4)))
		l.last.replayed = true
	}
	return l, nil
}

// SetLimit sets how much memory the log may take.
func (l *Log) SetLimit(bytes int64) { l.limit.Store(min(bytes, MaxBytes)) }

// Bytes is the memory that it takes now.
func (l *Log) Bytes() int64 { return l.bytes.Load() }

// Full reports whether there is no room for another segment. Commits then log nothing, and so clean nothing.
func (l *Log) Full() bool { return l.Bytes()+int64(l.segmentBytes()) > l.limit.Load() }

func (l *Log) segmentBytes() int { return int(l.limit.Load() / segments) }

// addRow copies in the next row, in a new segment of about this size if the last is full.
func (l *Log) addRow(row []byte, records, segmentBytes int) {
	if size := len(row) + records*linkBytes; size > l.last.room() {
		l.startSegment(newSegment(size, segmentBytes))
	}
	l.last.add(row)
	l.nextRow++
	l.last.endRow = l.nextRow
}

func (l *Log) startSegment(next *segment) {
	l.last.next.Store(next)
	l.last = next
	l.storedBytes += next.bytes()
	l.bytes.Add(next.bytes())
}

// dropFirst follows the commit that has deleted the rows of the first segment.
func (l *Log) dropFirst() {
	if l.first == l.last {
		l.startSegment(new(segment))
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.storedBytes -= l.first.bytes()
	l.first = l.first.next.Load()
}

// release lets go of the segments that neither the store nor a view has.
func (l *Log) release() {
	for ; l.oldest != l.first && l.oldest.views.Load() == 0; l.oldest = l.oldest.next.Load() {
		l.bytes.Add(-l.oldest.bytes())
	}
}

// View finds values from the moment of its making on. While it lasts no segment is freed, so the log may fill and take no more.
type View struct{ first *segment }

// NewView comes before the snapshot that it is for. Release must follow.
func (l *Log) NewView() View {
	l.lock.RLock()
	defer l.lock.RUnlock()
	l.first.views.Add(1)
	return View{l.first}
}

// Release ends a view. The zero value needs none, and takes it.
func (v View) Release() {
	if v.first != nil {
		v.first.views.Add(-1)
	}
}

// Latest returns a key's value as of a version that is installed, given the one that the store had
// then. The database goes by the number that it is stored under. The result must not be changed.
func (v View) Latest(db byte, key, stored []byte, version uint64) []byte {
	if stored == nil {
		return nil
	}
	for s := v.first; s != nil; s = s.next.Load() {
		if logged := s.find(db, key, version); logged != nil && layout.Version(logged) > layout.Version(stored) {
			stored = logged
		}
	}
	return stored
}
