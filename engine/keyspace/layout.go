package keyspace

import (
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"feedline/engine/kv"
)

// Stored keys. Integers are big-endian, and every key starts with kv.SpaceCache.
//
//	db 'k' position:6 key          -> a Value
//	db 'f' id:8 position:6 name    -> a named row, such as a field of a large hash
//	db 'f' id:8 number:6           -> a numbered row, such as a chunk of a large string
//	db 'e' time:8 key              -> nothing, or 1 if only parts of the value expire; orders keys by what is due first
//	'd' bucket:2                   -> the version of the bucket's latest deletion
//	'p'                            -> the databases' places, once any have been swapped
//	's'                            -> the totals
//
// A position is a hash of the name after it. Names in that order can be
// resumed from a plain number, which is what SCAN's clients expect of a cursor.
const (
	tagKey      = 'k'
	tagRow      = 'f'
	tagExpiry   = 'e'
	tagDeletion = 'd'
	tagTotals   = 's'
	tagPlaces   = 'p'

	// positionBytes keeps cursors exact in languages whose numbers are doubles.
	positionBytes = 6
	// CursorLimit is above every position.
	CursorLimit = 1 << (8 * positionBytes)
)

// Databases is how many separate sets of keys there are.
const Databases = 16

var errCorrupt = errors.New("a stored cache record is malformed")

var totalsKey, placesKey = []byte{kv.SpaceCache, tagTotals}, []byte{kv.SpaceCache, tagPlaces}

func databasePrefix(db int) []byte { return []byte{kv.SpaceCache, byte(db)} }

func appendPrefix(dst []byte, db int, tag byte) []byte {
	return append(dst, kv.SpaceCache, byte(db), tag)
}

func appendPosition(dst []byte, position uint64) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(dst, uint16(position>>32)), uint32(position))
}

func readPosition(b []byte) uint64 {
	return uint64(binary.BigEndian.Uint16(b))<<32 | uint64(binary.BigEndian.Uint32(b[2:]))
}

func position(name []byte) uint64 { return xxhash.Sum64(name) % CursorLimit }

func appendName(prefix, name []byte) []byte {
	return append(appendPosition(prefix, position(name)), name...)
}

func appendKey(dst []byte, db int, key []byte) []byte {
	return appendName(appendPrefix(dst, db, tagKey), key)
}

func appendExpiryKey(dst []byte, db int, at int64, key []byte) []byte {
	return append(binary.BigEndian.AppendUint64(appendPrefix(dst, db, tagExpiry), uint64(at)), key...)
}

// appendDeletionKey shares 65,536 buckets among all keys, so deletions leave a bounded trace.
func appendDeletionKey(dst []byte, db int, key []byte) []byte {
	return binary.BigEndian.AppendUint16(append(dst, kv.SpaceCache, tagDeletion), uint16(xxhash.Sum64(key))+uint16(db))
}

// scanNames visits the names under prefix in position order, from cursor on. Once
// visit returns false it stops at the next change of position and returns that
// as the next cursor. It returns 0 at the end.
func scanNames(stored kv.Reader, prefix []byte, cursor uint64, visit func(name, value []byte) bool) (next uint64, err error) {
	if cursor >= CursorLimit {
		return 0, nil
	}
	it, err := stored.Scan(appendPosition(prefix, cursor), kv.End(prefix))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	more := true
	for ok := it.First(); ok; ok = it.Next() {
		rest := it.Key()[len(prefix):]
		if len(rest) < positionBytes {
			return 0, errCorrupt
		}
		position := readPosition(rest)
		if !more && position != cursor {
			return position, nil
		}
		value, err := it.ValueAndErr()
		if err != nil {
			return 0, err
		}
		cursor, more = position, visit(rest[positionBytes:], value) && more
	}
	return 0, nil
}

// scanKeys is scanNames over the keys of a database, expired ones too.
func (types Types) scanKeys(stored kv.Reader, db int, cursor uint64, visit func(key []byte, value Value) bool) (uint64, error) {
	var malformed error
	next, err := scanNames(stored, appendPrefix(nil, db, tagKey), cursor, func(key, record []byte) bool {
		if malformed == nil {
			malformed = types.Check(record)
		}
		return malformed == nil && visit(key, record)
	})
	return next, errors.Join(err, malformed)
}

// loadValue reads a key's stored value, expired or not, into memory of its own.
func (types Types) loadValue(stored kv.Reader, db int, key []byte) (Value, error) {
	record, found, err := stored.Get(appendKey(make([]byte, 0, len(key)+16), db, key), nil)
	if err != nil || !found {
		return nil, err
	}
	if err := types.Check(record); err != nil {
		return nil, err
	}
	return record, nil
}

// totals is stored as uvarints, in the order of fields, with every commit that changes a key.
// It ends with the last database that has ever had one.
type totals struct {
	version   uint64 // counts changes
	databases [Databases]databaseTotals
	places    places // stored apart, and loaded only at start
}

type databaseTotals struct {
	keys, expiring, bytes uint64
	created, flushed      uint64 // the versions at which a key was last made, and all were last dropped
}

func (d *databaseTotals) fields() [5]*uint64 {
	return [...]*uint64{&d.keys, &d.expiring, &d.bytes, &d.created, &d.flushed}
}

func (t *totals) bytes() (sum int64) {
	for db := range t.databases {
		sum += int64(t.databases[db].bytes)
	}
	return sum
}

func (t *totals) append(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, t.version)
	used := Databases
	for used > 0 && t.databases[used-1].created == 0 {
		used--
	}
	for db := range used {
		for _, field := range t.databases[db].fields() {
			dst = binary.AppendUvarint(dst, *field)
		}
	}
	return dst
}

func loadTotals(stored kv.Reader) (*totals, error) {
	t := &totals{}
	record, found, err := stored.Get(totalsKey, nil)
	if err != nil || !found {
		return t, err
	}
	take := func(field *uint64) {
		var n int
		if *field, n = binary.Uvarint(record); n <= 0 {
			err = errCorrupt
			return
		}
		record = record[n:]
	}
	take(&t.version)
	for db := 0; db < Databases && len(record) > 0; db++ {
		for _, field := range t.databases[db].fields() {
			take(field)
		}
	}
	return t, err
}
