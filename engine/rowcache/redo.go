package rowcache

import (
	"encoding/binary"

	"feedline/engine/delta"
	"feedline/engine/kv"
	"feedline/engine/sized"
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

func entryKey(number uint64) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 9), kv.SpaceRowEdits), number)
}

func (l *redoLog) addEdit(key, old, value []byte) {
	l.delta = delta.Append(l.delta[:0], old, value)
	l.entry = sized.AppendPair(l.entry, key, l.delta)
}

func (l *redoLog) addStored(key []byte) { l.entry = sized.AppendPair(l.entry, key, nil) }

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

// keyList holds no pointer for each key.
type keyList struct {
	texts  []byte
	starts []uint32
}

func (l *keyList) add(key []byte) {
	l.starts, l.texts = append(l.starts, uint32(len(l.texts))), sized.Append(l.texts, key)
}

func (l *keyList) at(start uint32) []byte {
	key, _, _ := sized.Cut(l.texts[start:])
	return key
}
