package rowcache

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"feedline/engine/delta"
	"feedline/engine/kv"
)

// redoLog is the edits that make the stored rows into the dirty ones. A commit adds one
// entry to it, under kv.SpaceRowEdits and a number of 8 bytes. An entry is a run of records:
//
//	keyLength key deltaLength delta     in uvarints; with no delta, the store has the row and earlier edits no longer count
type redoLog struct {
	next  uint64 // the number of the entry that is being made
	entry []byte
	delta []byte
	// bytes is the size of the whole log, and roundBytes that of its part since the latest round of writing back began.
	bytes, roundBytes int64
	// soiled is the keys that have become dirty since then.
	soiled keyList
	// failure is why the log could not be replayed. Nothing may then be committed.
	failure error
}

// LogSpan is where the redo log lies.
var LogSpan = kv.Span{Lower: []byte{kv.SpaceRowEdits}, Upper: []byte{kv.SpaceRowEdits + 1}}

var errCorrupt = errors.New("the redo log of feeds is malformed")

func entryKey(number uint64) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 9), kv.SpaceRowEdits), number)
}

func appendText(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutText(data []byte) (text, rest []byte, ok bool) {
	length, size := binary.Uvarint(data)
	if size <= 0 || length > uint64(len(data)-size) {
		return nil, nil, false
	}
	return data[size:][:length], data[size:][length:], true
}

func (l *redoLog) addEdit(key, old, value []byte) {
	l.delta = delta.Append(l.delta[:0], old, value)
	l.entry = appendText(appendText(l.entry, key), l.delta)
}

func (l *redoLog) addStored(key []byte) { l.entry = appendText(appendText(l.entry, key), nil) }

// commit commits a batch together with the records that have been added.
func (l *redoLog) commit(batch kv.Batch) error {
	size := int64(len(l.entry))
	if l.failure != nil {
		l.entry = nil
		return l.failure
	} else if size == 0 {
		return batch.Commit()
	}
	batch.Set(entryKey(l.next), l.entry)
	if l.entry = l.entry[:0]; size > overlayBlockBytes {
		l.entry = nil
	}
	err := batch.Commit()
	if err == nil {
		l.next, l.bytes, l.roundBytes = l.next+1, l.bytes+size, l.roundBytes+size
	}
	return err
}

// readLog returns the log's state, and the run of deltas that each dirty key has.
func readLog(stored kv.Reader) (l redoLog, edits map[string][]byte, err error) {
	it, err := stored.Scan(LogSpan.Lower, LogSpan.Upper)
	if err != nil {
		return l, nil, err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	edits = map[string][]byte{}
	for more := it.First(); more; more = it.Next() {
		entry, err := it.ValueAndErr()
		if err != nil {
			return l, nil, err
		} else if len(it.Key()) != 9 {
			return l, nil, errCorrupt
		}
		l.next, l.bytes = binary.BigEndian.Uint64(it.Key()[1:])+1, l.bytes+int64(len(entry))
		for len(entry) > 0 {
			key, rest, _ := cutText(entry)
			edit, rest, ok := cutText(rest)
			if entry = rest; !ok || len(key) == 0 {
				return l, nil, errCorrupt
			} else if len(edit) == 0 {
				delete(edits, string(key))
			} else {
				edits[string(key)] = append(edits[string(key)], edit...)
			}
		}
	}
	l.roundBytes = l.bytes
	return l, edits, nil
}

// replay puts the rows that the log leaves dirty into empty tables. It writes nothing, so it works on a full disk.
func (s *Store) replay(rows *tables) (l redoLog, dirtyBytes int64, err error) {
	l, edits, err := readLog(s.Store)
	if err != nil || len(edits) == 0 {
		return l, 0, err
	}
	it, err := s.Store.Scan([]byte{kv.SpaceFeeds}, nil)
	if err != nil {
		return l, 0, err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	var patcher delta.Patcher
	var row []byte
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		key := []byte(name)
		if !s.writesBack[key[0]] || s.policy(key) == Never || !it.SeekGE(key) || string(it.Key()) != name {
			return l, 0, errCorrupt
		}
		value, err := it.ValueAndErr()
		if err == nil {
			value, err = patcher.Patch(value, edits[name])
		}
		if err != nil {
			return l, 0, err
		}
		row = append(append(row[:0], 1), value...)
		rows.of(s.policy(key)).put(key, row, nil, dirty)
		l.soiled.add(key)
		dirtyBytes += pinnedBytes(key, row)
	}
	return l, dirtyBytes, nil
}

// keyList holds no pointer for each key.
type keyList struct {
	texts  []byte
	starts []uint32
}

func (l *keyList) add(key []byte) {
	l.starts, l.texts = append(l.starts, uint32(len(l.texts))), appendText(l.texts, key)
}

func (l *keyList) at(start uint32) []byte {
	key, _, _ := cutText(l.texts[start:])
	return key
}
