package overwrites

import (
	"bytes"
	"encoding/binary"
	"math"
	"sync"
	"sync/atomic"

	"feedline/engine/bytemap"
	"feedline/engine/keyspace/layout"
	"feedline/engine/keyspace/places"
)

// Record is one value of a key. A row of the log is a run of them:
//
//	db:1 keyLength:2 valueLength:2 key value
type Record struct {
	DB         byte // as it is stored
	Key, Value []byte
}

const (
	recordHeaderBytes = 5
	linkBytes         = 4
	// bytesPerBucket is about the smallest record, so that chains stay short.
	bytesPerBucket = 64
	// bytesPerMark gives a segment marks for a few times as many versions as it has records.
	bytesPerMark = 16
)

func (r Record) size() int { return recordHeaderBytes + len(r.Key) + len(r.Value) }

func (r Record) appendTo(row []byte) []byte {
	row = binary.BigEndian.AppendUint16(append(row, r.DB), uint16(len(r.Key)))
	return append(append(binary.BigEndian.AppendUint16(row, uint16(len(r.Value))), r.Key...), r.Value...)
}

func recordEnds(row []byte) (keyEnd, end int) {
	keyEnd = recordHeaderBytes + int(binary.BigEndian.Uint16(row[1:]))
	return keyEnd, keyEnd + int(binary.BigEndian.Uint16(row[3:]))
}

func readRecord(row []byte) Record {
	keyEnd, end := recordEnds(row)
	return Record{row[0], row[recordHeaderBytes:keyEnd], row[keyEnd:end:end]}
}

// countRecords also checks a row from the store.
func countRecords(row []byte) (count int, valid bool) {
	for ; len(row) >= recordHeaderBytes; count++ {
		keyEnd, end := recordEnds(row)
		if row[0] >= places.Databases || end > len(row) || end-keyEnd < layout.HeaderBytes {
			return 0, false
		}
		row = row[end:]
	}
	return count, len(row) == 0
}

// segment is some rows in memory, with a chained hash table over their records. It is only appended to.
type segment struct {
	lock         sync.RWMutex // guards the next four fields
	data         []byte       // each record after a link to the one before it in its bucket
	buckets      []uint32     // a link is the offset of a record, or 0
	indexed      int          // how much of data the buckets lead to
	firstVersion uint64       // the least of its records'

	next  atomic.Pointer[segment]
	views atomic.Int64 // that start here

	// These belong to the holder of the commit.
	endRow   uint64 // follows its last
	replayed bool   // it was read from the store, which has no marks
	replaced []byte // a bit for each version from the first on, set if that value is known to have been replaced
}

// newSegment takes about wanted bytes in all, or more if it must to hold least.
func newSegment(least, wanted int) *segment {
	size := max(least, wanted/(bytesPerBucket+linkBytes+1)*bytesPerBucket)
	return &segment{
		data: make([]byte, 0, size), buckets: make([]uint32, size/bytesPerBucket),
		firstVersion: math.MaxUint64, replaced: make([]byte, size/bytesPerMark/8),
	}
}

func (s *segment) bytes() int64 {
	return int64(cap(s.data) + linkBytes*len(s.buckets) + len(s.replaced))
}

func (s *segment) room() int { return cap(s.data) - len(s.data) }

func (s *segment) bucket(key []byte) *uint32 {
	return &s.buckets[uint64(uint32(bytemap.Hash(key)))*uint64(len(s.buckets))>>32]
}

func (s *segment) add(row []byte) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for len(row) > 0 {
		r := readRecord(row)
		s.firstVersion = min(s.firstVersion, layout.Version(r.Value))
		s.data, row = append(append(s.data, make([]byte, linkBytes)...), row[:r.size()]...), row[r.size():]
	}
}

// index links the records that have come since it last ran. While all keys are in memory, few look-ups need it.
func (s *segment) index() {
	s.lock.Lock()
	defer s.lock.Unlock()
	for s.indexed < len(s.data) {
		at := s.indexed + linkBytes
		r := readRecord(s.data[at:])
		bucket := s.bucket(r.Key)
		binary.BigEndian.PutUint32(s.data[s.indexed:], *bucket)
		*bucket, s.indexed = uint32(at), at+r.size()
	}
}

// mark returns the byte and the bit for a version, or nil if there is none.
func (s *segment) mark(version uint64) (*byte, byte) {
	if at := version - s.firstVersion; version >= s.firstVersion && at/8 < uint64(len(s.replaced)) {
		return &s.replaced[at/8], 1 << (at % 8)
	}
	return nil, 0
}

// isReplaced reports whether one of its records is known not to be its key's latest.
func (s *segment) isReplaced(r Record) bool {
	version := layout.Version(r.Value)
	if marks, bit := s.mark(version); marks != nil && !s.replayed {
		return *marks&bit != 0
	}
	return layout.Version(View{s}.Latest(r.DB, r.Key, r.Value, math.MaxUint64)) > version
}

// find returns the key's last value that is no later than a version, or nil.
func (s *segment) find(db byte, key []byte, version uint64) []byte {
	s.lock.RLock()
	defer s.lock.RUnlock()
	if len(s.buckets) == 0 || s.firstVersion > version {
		return nil
	}
	if s.indexed < len(s.data) { // what is added after this is later than the version
		s.lock.RUnlock()
		s.index()
		s.lock.RLock()
	}
	for at := *s.bucket(key); at != 0; at = binary.BigEndian.Uint32(s.data[at-linkBytes:]) {
		if r := readRecord(s.data[at:]); r.DB == db && bytes.Equal(r.Key, key) && layout.Version(r.Value) <= version {
			return r.Value
		}
	}
	return nil
}
