package cluster

import (
	"encoding/binary"
	"fmt"

	"feedline/engine/kv"
)

// The state machine's own keys, which are committed and replicated with the data:
//
//	SpaceLog 'a'           ->  index:8            the last entry applied
//	SpaceLog 'o' origin:8  ->  number:8 index:8   an origin's last entry applied
var (
	appliedKey   = []byte{kv.SpaceLog, 'a'}
	originPrefix = []byte{kv.SpaceLog, 'o'}
)

// maxOrigins bounds the table. An entry is resent for seconds, and its origin is
// forgotten only after this many other starts of a node have written.
const maxOrigins = 1024

func putApplied(b kv.Batch, index uint64) {
	b.Set(appliedKey, binary.BigEndian.AppendUint64(nil, index))
}

func originKey(origin uint64) []byte {
	return binary.BigEndian.AppendUint64(originPrefix[:2:2], origin)
}

type lastEntry struct{ number, index uint64 }

// origins tells an entry from a repeat of it, and from one that its origin gave up on and went past.
type origins map[uint64]lastEntry

func loadOrigins(store kv.Reader) (origins, error) {
	it, err := store.Scan(originPrefix, kv.End(originPrefix))
	if err != nil {
		return nil, err
	}
	o := origins{}
	for more := it.First(); more; more = it.Next() {
		value, err := it.ValueAndErr()
		if err != nil {
			break
		}
		if len(it.Key()) != len(originPrefix)+8 || len(value) != 16 {
			defer it.Close()
			return nil, fmt.Errorf("the stored record %q is malformed", it.Key())
		}
		origin := binary.BigEndian.Uint64(it.Key()[len(originPrefix):])
		o[origin] = lastEntry{binary.BigEndian.Uint64(value), binary.BigEndian.Uint64(value[8:])}
	}
	return o, it.Close()
}

func (o origins) isNew(t tag) bool { return t.number > o[t.origin].number }

// note returns what it adds to the Fingerprint.
func (o origins) note(b kv.Batch, t tag, index uint64) (change uint64) {
	change = lastEntry{t.number, index}.hash(t.origin) - o[t.origin].hash(t.origin)
	o[t.origin] = lastEntry{t.number, index}
	b.Set(originKey(t.origin), binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, t.number), index))
	if len(o) <= maxOrigins {
		return change
	}
	oldest := t.origin
	for origin, last := range o {
		if last.index < o[oldest].index {
			oldest = origin
		}
	}
	change -= o[oldest].hash(oldest)
	delete(o, oldest)
	b.Delete(originKey(oldest))
	return change
}
