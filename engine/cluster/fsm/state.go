package fsm

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"feedline/engine"
	"feedline/engine/cluster/storage"
	"feedline/engine/kv"
	"feedline/engine/oplog"
)

// The state machine's own keys, which are committed and replicated with the data:
//
//	SpaceLog 'a'           ->  index:8            the last entry applied: storage.AppliedKey
//	SpaceLog 'l'           ->  origin:8           Lineage, once there is one
//	SpaceLog 'v'           ->  version:8          the cluster's version, if above oplog.First
//	SpaceLog 'x'           ->  index:8            ExactBelow, unless that is Exact
//	SpaceLog 'o' origin:8  ->  number:8 index:8   an origin's last entry applied
var (
	lineageKey    = []byte{kv.SpaceLog, 'l'}
	versionKey    = []byte{kv.SpaceLog, 'v'}
	exactBelowKey = []byte{kv.SpaceLog, 'x'}
	originPrefix  = []byte{kv.SpaceLog, 'o'}
)

// maxOrigins bounds the table. An entry is resent for seconds, and its origin is
// forgotten only after this many other starts of a node have written.
const maxOrigins = 1024

func putNumber(b kv.Batch, key []byte, n uint64) { b.Set(key, binary.BigEndian.AppendUint64(nil, n)) }

// Seed starts the keys afresh for a cluster of one, whose log begins after index.
func Seed(b kv.Batch, index uint64) {
	b.DeleteRange([]byte{kv.SpaceLog}, []byte{kv.SpaceLog + 1}) // a member's backup brings its old cluster's
	putNumber(b, storage.AppliedKey, index)
	putNumber(b, versionKey, uint64(oplog.Known()))
}

// StoredVersion is the cluster's version in a store. One that this build does not know is an error.
func StoredVersion(store kv.Reader) (engine.Version, error) {
	stored, err := storage.ReadUint64(store, versionKey)
	version := max(oplog.First, engine.Version(stored))
	return version, cmp.Or(err, oplog.CheckKnown(version))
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

func (o origins) isNew(t Tag) bool { return t.Number > o[t.Origin].number }

// note returns what it adds to the Fingerprint.
func (o origins) note(b kv.Batch, t Tag, index uint64) (change uint64) {
	change = lastEntry{t.Number, index}.hash(t.Origin) - o[t.Origin].hash(t.Origin)
	o[t.Origin] = lastEntry{t.Number, index}
	b.Set(originKey(t.Origin), binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, t.Number), index))
	if len(o) <= maxOrigins {
		return change
	}
	oldest := t.Origin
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
