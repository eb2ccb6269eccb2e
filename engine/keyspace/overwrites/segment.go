package overwrites

import (
	"bytes"
	"encoding/binary"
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

// segment is some rows in memory, with a chained hash table over their records. It is only
// appended to, and a record is whole before a bucket points to it, so reading takes no lock.
type segment struct {
	data    []byte          // each record after a link to the one before it in its bucket
	buckets []atomic.Uint32 // a link is the offset of a record, or 0
	next    atomic.Pointer[segment]
	views   atomic.Int64 // that start here

	// These belong to the holder of the commit.
	used   int
	endRow uint64 // follows its last
}

// newSegment takes about wanted bytes in all, or more if it must to hold least.
func newSegment(least, wanted int) *segment {
	size := max(least, wanted/(bytesPerBucket+linkBytes)*bytesPerBucket)
	return &segment{data: make([]byte, size), buckets: make([]atomic.Uint32, size/bytesPerBucket)}
}

func (s *segment) bytes() int64 { return int64(len(s.data) + linkBytes*len(s.buckets)) }

func (s *segment) room() int { return len(s.data) - s.used }

func (s *segment) bucket(key []byte) *atomic.Uint32 {
	return &s.buckets[uint64(uint32(bytemap.Hash(key)))*uint64(len(s.buckets))>>32]
}

func (s *segment) add(row []byte) {
	for len(row) > 0 {
		r, at := readRecord(row), s.used+linkBytes
		bucket := s.bucket(r.Key)
		binary.BigEndian.PutUint32(s.data[s.used:], bucket.Load())
		s.used, row = at+copy(s.data[at:], row[:r.size()]), row[r.size():]
		bucket.Store(uint32(at))
	}
}

// find returns the key's last value that is no later than a version, or nil.
func (s *segment) find(db byte, key []byte, version uint64) []byte {
	if len(s.buckets) == 0 {
		return nil
	}
	for at := s.bucket(key).Load(); at != 0; at = binary.BigEndian.Uint32(s.data[at-linkBytes:]) {
		if r := readRecord(s.data[at:]); r.DB == db && bytes.Equal(r.Key, key) && layout.Version(r.Value) <= version {
			return r.Value
		}
	}
	return nil
}
