// Package layout is how cache keys and their totals lie in the store.
package layout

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
//	db 'n' id:8 number:6           -> a page of a tree: see package pagecache
//	db 'e' time:8 key              -> nothing, or 1 if only parts of the value expire; orders keys by what is due first
//	'd' bucket:2                   -> the version of the bucket's latest deletion
//	'p'                            -> the databases' places, once any have been swapped
//	's'                            -> the totals
//
// A position is a hash of the name after it. Names in that order can be
// resumed from a plain number, which is what SCAN's clients expect of a cursor.
const (
	TagKey      = 'k'
	TagRow      = 'f'
	TagExpiry   = 'e'
	tagDeletion = 'd'
	tagTotals   = 's'

	// positionBytes keeps cursors exact in languages whose numbers are doubles.
	positionBytes = 6
	// CursorLimit is above every position.
	CursorLimit = 1 << (8 * positionBytes)
)

// HeaderBytes is the length of what every value starts with: kind:1 version:8 expiry:8.
const HeaderBytes = 17

// Version is that of the change that made a value.
func Version(value []byte) uint64 { return binary.BigEndian.Uint64(value[1:]) }

// ErrCorrupt reports a record that no write can have made.
var ErrCorrupt = errors.New("a stored cache record is malformed")

// TotalsKey is where the totals are stored.
var TotalsKey = []byte{kv.SpaceCache, tagTotals}

// DatabasePrefix starts all that a database stores.
func DatabasePrefix(db int) []byte { return []byte{kv.SpaceCache, byte(db)} }

// AppendPrefix appends the start of the stored keys that have a tag.
func AppendPrefix(dst []byte, db int, tag byte) []byte {
	return append(dst, kv.SpaceCache, byte(db), tag)
}

// AppendPosition appends a position, or the number of a row.
func AppendPosition(dst []byte, position uint64) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(dst, uint16(position>>32)), uint32(position))
}

func readPosition(b []byte) uint64 {
	return uint64(binary.BigEndian.Uint16(b))<<32 | uint64(binary.BigEndian.Uint32(b[2:]))
}

// Position is the hash that orders a name.
func Position(name []byte) uint64 { return xxhash.Sum64(name) % CursorLimit }

// AppendName appends a name after its position.
func AppendName(prefix, name []byte) []byte {
	return append(AppendPosition(prefix, Position(name)), name...)
}

// AppendKey appends the stored key of a value.
func AppendKey(dst []byte, db int, key []byte) []byte {
	return AppendName(AppendPrefix(dst, db, TagKey), key)
}

// AppendExpiryKey appends that of an entry of the expiry index.
func AppendExpiryKey(dst []byte, db int, at int64, key []byte) []byte {
	return append(binary.BigEndian.AppendUint64(AppendPrefix(dst, db, TagExpiry), uint64(at)), key...)
}

// AppendDeletionKey shares 65,536 buckets among all keys, so deletions leave a bounded trace.
func AppendDeletionKey(dst []byte, db int, key []byte) []byte {
	return binary.BigEndian.AppendUint16(append(dst, kv.SpaceCache, tagDeletion), uint16(xxhash.Sum64(key))+uint16(db))
}

// ScanNames visits the names under prefix in position order, from cursor on. Once
// visit returns false it stops at the next change of position and returns that
// as the next cursor. It returns 0 at the end.
func ScanNames(stored kv.Reader, prefix []byte, cursor uint64, visit func(name, value []byte) bool) (next uint64, err error) {
	if cursor >= CursorLimit {
		return 0, nil
	}
	it, err := stored.Scan(AppendPosition(prefix, cursor), kv.End(prefix))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	more := true
	for ok := it.First(); ok; ok = it.Next() {
		rest := it.Key()[len(prefix):]
		if len(rest) < positionBytes {
			return 0, ErrCorrupt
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
