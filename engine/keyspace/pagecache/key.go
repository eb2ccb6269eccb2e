package pagecache

import (
	"encoding/binary"

	"feedline/engine/kv"
)

// A page is stored under
//
//	kv.SpaceCache db 'n' owner:8 number:6
const (
	tagPage     = 'n'
	prefixBytes = 11
	keyBytes    = prefixBytes + 6
	dbBits      = 4
)

// Key names a page.
type Key struct{ owner, numberAndDB uint64 }

// KeyOf takes the database by the number that it is stored under. An owner is a version, so none is used twice.
func KeyOf(db byte, owner, number uint64) Key { return Key{owner, number<<dbBits | uint64(db)} }

func (k Key) db() byte { return byte(k.numberAndDB % (1 << dbBits)) }

// AppendPrefix appends the start of the stored keys of an owner's pages.
func AppendPrefix(dst []byte, db byte, owner uint64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, kv.SpaceCache, db, tagPage), owner)
}

// Append appends the stored key.
func (k Key) Append(dst []byte) []byte {
	number := k.numberAndDB >> dbBits
	dst = binary.BigEndian.AppendUint16(AppendPrefix(dst, k.db(), k.owner), uint16(number>>32))
	return binary.BigEndian.AppendUint32(dst, uint32(number))
}

func parseKey(key []byte) (_ Key, isPage bool) {
	if len(key) != keyBytes || key[2] != tagPage || key[0] != kv.SpaceCache || key[1] >= 1<<dbBits {
		return Key{}, false
	}
	return KeyOf(key[1], binary.BigEndian.Uint64(key[3:]), binary.BigEndian.Uint64(key[keyBytes-8:])%(1<<48)), true
}
