package cluster

import (
	"encoding/binary"
	"io"
)

// An entry's data is empty, for a mark that only takes an index, or a tag and then what oplog encodes:
//
//	origin:8 number:8 entry
const tagBytes = 16

// tag identifies an entry however often it is sent.
type tag struct {
	origin uint64 // random for each start of each node
	number uint64 // counts the origin's entries from 1
}

func (t tag) bytes() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, t.origin), t.number)
}

func readTag(data []byte) (tag, error) {
	if len(data) < tagBytes {
		return tag{}, io.ErrUnexpectedEOF
	}
	return tag{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}, nil
}
