package streamtype

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"strconv"

	"feedline/engine/keyspace/ranktree"
	"feedline/engine/refusal"
)

const idBytes = 16

// ErrInvalidID has Redis's wording.
const ErrInvalidID = refusal.Error("ERR Invalid stream ID specified as stream command argument")

// ID names an entry, and gives its place.
type ID struct {
	Time     uint64 `cbor:"1,keyasint,omitzero"`
	Sequence uint64 `cbor:"2,keyasint,omitzero"`
}

// MaxID is the highest.
var MaxID = ID{math.MaxUint64, math.MaxUint64}

// ParseID reads "time-sequence", or "time", which gets the given sequence.
func ParseID(text []byte, sequence uint64) (id ID, err error) {
	time, rest, hasSequence := bytes.Cut(text, []byte("-"))
	id.Sequence = sequence
	if id.Time, err = strconv.ParseUint(string(time), 10, 64); err == nil && hasSequence {
		id.Sequence, err = strconv.ParseUint(string(rest), 10, 64)
	}
	if err != nil {
		return ID{}, ErrInvalidID
	}
	return id, nil
}

// Append appends the text of the id.
func (id ID) Append(dst []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, id.Time, 10), '-'), id.Sequence, 10)
}

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool { return id.compare(other) < 0 }

func (id ID) compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Time, other.Time), cmp.Compare(id.Sequence, other.Sequence))
}

// Next wraps around after MaxID.
func (id ID) Next() ID {
	if id.Sequence++; id.Sequence == 0 {
		id.Time++
	}
	return id
}

// Previous wraps around before 0-0.
func (id ID) Previous() ID {
	if id.Sequence--; id.Sequence == math.MaxUint64 {
		id.Time--
	}
	return id
}

// key returns a tree's key that ends with the id. It leaves prefix as it is.
func (id ID) key(prefix []byte) []byte {
	key := append(make([]byte, 0, len(prefix)+idBytes+1), prefix...)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, id.Time), id.Sequence)
}

func (s *Stream) idOfKey(key []byte) ID {
	if len(key) < idBytes {
		s.forest.Fail(ranktree.ErrCorrupt)
		return ID{}
	}
	key = key[len(key)-idBytes:]
	return ID{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[8:])}
}

func (id ID) encode(dst []byte) []byte { return ranktree.AppendNumbers(dst, id.Time, id.Sequence) }

func decodeID(d *ranktree.Decoder) ID { return ID{d.Number(), d.Number()} }
