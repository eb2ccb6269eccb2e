package rowcache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"feedline/engine/delta"
	"feedline/engine/kv"
	"feedline/engine/sized"
)

// foldBytes is how much of a log that is too large for memory is applied to the store at a time.
const foldBytes = 2 << 20

var errCorrupt = errors.New("the redo log of feeds is malformed")

// replayer reads the log of a store that nothing else is changing.
type replayer struct {
	cache *Store
	// The entries in [first, next) are left, and have this many bytes.
	first, next uint64
	bytes       int64
	// storedAt is the last entry that says that the store has a row.
	storedAt map[string]uint64
}

// replay puts the rows that the log leaves dirty into empty tables. It writes nothing, and so works on a full disk, unless the log is from a larger memory.
func (s *Store) replay(rows *tables) (l redoLog, dirtyBytes int64, err error) {
	r := &replayer{cache: s, storedAt: map[string]uint64{}}
	r.next, r.bytes, err = r.walk(math.MaxInt64, func(entry uint64, key, edit []byte) {
		if len(edit) == 0 {
			r.storedAt[string(key)] = entry
		}
	})
	for err == nil && r.bytes > 2*s.dirtyLimit.Load()+foldBytes {
		err = r.fold()
	}
	if err != nil {
		return l, 0, err
	}
	l = redoLog{next: r.next, bytes: r.bytes, roundBytes: r.bytes}
	err = r.take(math.MaxInt64, func(key, row []byte) {
		rows.of(s.policy(key)).put(key, row, nil, dirty)
		l.soiled.add(key)
		dirtyBytes += pinnedBytes(key, row)
	})
	return l, dirtyBytes, err
}

// fold applies the oldest entries to the store, and cuts them in the same commit.
func (r *replayer) fold() error {
	if err := r.cache.Deletable(); err != nil {
		return err
	}
	batch, from := r.cache.Store.NewBatch(), r.first
	defer batch.Close()
	if err := r.take(foldBytes, func(key, row []byte) { batch.Set(key, row[1:]) }); err != nil {
		return err
	}
	batch.DeleteRange(entryKey(from), entryKey(r.first))
	return batch.Commit()
}

// walk visits the records of the oldest entries, until they have passed a size. It returns where it stopped, and their size.
func (r *replayer) walk(most int64, visit func(entry uint64, key, edit []byte)) (end uint64, size int64, err error) {
	it, err := r.cache.Store.Scan(entryKey(r.first), LogSpan.Upper)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	end = r.first
	for more := it.First(); more && size < most; more = it.Next() {
		records, err := it.ValueAndErr()
		if err != nil {
			return 0, 0, err
		} else if len(it.Key()) != len(entryKey(0)) {
			return 0, 0, errCorrupt
		}
		entry := binary.BigEndian.Uint64(it.Key()[1:])
		for end, size = entry+1, size+int64(len(records)); len(records) > 0; {
			key, edit, rest, ok := sized.CutPair(records)
			if records = rest; !ok || len(key) == 0 || !r.cache.writesBack[key[0]] || r.cache.policy(key) == Never {
				return 0, 0, errCorrupt
			}
			visit(entry, key, edit)
		}
	}
	return end, size, nil
}

// take uses up the oldest entries, until they have passed a size, and visits the rows that they make, in key order.
func (r *replayer) take(most int64, visit func(key, row []byte)) error {
	edits := map[string]*[]byte{} // a run of deltas for each key
	end, size, err := r.walk(most, func(entry uint64, key, edit []byte) {
		if stored, found := r.storedAt[string(key)]; found && entry <= stored {
			return
		} else if run := edits[string(key)]; run != nil {
			*run = append(*run, edit...)
		} else {
			edits[string(key)] = new(bytes.Clone(edit))
		}
	})
	if r.first, r.bytes = end, r.bytes-size; err != nil || len(edits) == 0 {
		return err
	}
	it, err := r.cache.Store.Scan([]byte{kv.SpaceFeeds}, nil)
	if err != nil {
		return err
	}
	var patcher delta.Patcher
	var key, row []byte
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		value := []byte(nil)
		if key, err = append(key[:0], name...), errCorrupt; it.SeekGE(key) && string(it.Key()) == name {
			value, err = it.ValueAndErr()
		}
		if err == nil {
			value, err = patcher.Patch(value, *edits[name])
		}
		if err != nil {
			return errors.Join(fmt.Errorf("replay the edits of the row at key %x: %w", key, err), it.Close())
		}
		row = append(append(row[:0], 1), value...)
		visit(key, row)
	}
	return it.Close()
}
