package keyspace

import "feedline/engine/kv"

const (
	// maxWholeBytes is the longest string kept in one value, and so bounds what RENAME or EXPIRE rewrites.
	maxWholeBytes = 1 << 20
	// chunkBytes is the unit of a longer string, and of one that APPEND or SETRANGE has taken past this size.
	chunkBytes = 16 << 10
)

// Text reads a string. That of a missing key is empty.
type Text struct {
	value  Value
	db     int
	stored kv.Reader
}

func openText(db int, value Value, stored kv.Reader) (Text, error) {
	if value.isHash() {
		return Text{}, ErrWrongType
	}
	return Text{value, db, stored}, nil
}

// Text calls read with a key's string, holding no lock.
func (r Reader) Text(db int, key []byte, now int64, read func(Text) error) error {
	return r.open(db, key, now, func(value Value, stored kv.Reader) error {
		t, err := openText(db, value, stored)
		if err != nil {
			return err
		}
		return read(t)
	})
}

// Missing reports whether the key has no string.
func (t Text) Missing() bool { return t.value == nil }

// Len is the string's length.
func (t Text) Len() int {
	if t.value.inParts() {
		return int(t.value.parts().bytes)
	}
	return len(t.value.payload())
}

// HeldBytes is how much of the string is in memory. A long one is read from the store as it is asked for.
func (t Text) HeldBytes() int { return len(t.value) }

// Bytes returns the whole string, which is nil only for a missing key. It must not be changed.
func (t Text) Bytes() ([]byte, error) { return t.Slice(0, t.Len()) }

// Slice returns the bytes in [from, to), which must lie within the string.
func (t Text) Slice(from, to int) ([]byte, error) {
	if !t.value.inParts() {
		return t.value.payload()[from:to], nil
	}
	text := make([]byte, to-from)
	var chunk []byte
	for start := from - from%chunkBytes; start < to; start += chunkBytes {
		var err error
		if chunk, _, err = t.stored.Get(chunkKey(t.db, t.value.parts().id, start), chunk[:0]); err != nil {
			return nil, err
		}
		// What was never written stays zero.
		copy(text[max(start-from, 0):], chunk[min(max(from-start, 0), len(chunk)):])
	}
	return text, nil
}

func chunkKey(db int, id uint64, offset int) []byte {
	return appendPosition(appendPartPrefix(nil, db, id), uint64(offset/chunkBytes))
}

func (tx *Tx) openText(e *entry) (Text, error) { return openText(e.DB, tx.live(e), tx.batch) }

// text returns up to limit bytes of the entry's string, or nil if it is missing.
func (tx *Tx) text(e *entry, limit int) ([]byte, error) {
	t, err := tx.openText(e)
	text, failure := t.Slice(0, min(t.Len(), limit))
	tx.note(failure)
	return text, err
}

func (tx *Tx) setText(e *entry, text []byte, expiresAt int64) {
	if len(text) <= maxWholeBytes {
		tx.replace(e, append(newValue(kindString, expiresAt, len(text)), text...))
		return
	}
	chunks := parts{id: tx.nextVersion()}
	tx.writeChunks(e.DB, &chunks, 0, text)
	tx.replace(e, chunks.value(kindLargeString, expiresAt))
}

// splice writes text at offset, after which the string is size bytes long.
func (tx *Tx) splice(e *entry, offset int, text []byte, size int) {
	old := tx.live(e)
	if size <= chunkBytes {
		value := newValue(kindString, old.ExpiresAt(), size)[:headerBytes+size]
		copy(value.payload(), old.payload())
		copy(value.payload()[offset:], text)
		tx.replace(e, value)
		return
	}
	var chunks parts
	if old.inParts() {
		chunks = old.parts()
	} else {
		chunks.id = tx.nextVersion()
		tx.writeChunks(e.DB, &chunks, 0, old.payload())
	}
	tx.writeChunks(e.DB, &chunks, offset, text)
	tx.replace(e, chunks.value(kindLargeString, old.ExpiresAt()))
}

func (tx *Tx) writeChunks(db int, chunks *parts, offset int, text []byte) {
	for len(text) > 0 {
		key, within := chunkKey(db, chunks.id, offset), offset%chunkBytes
		n := min(len(text), chunkBytes-within)
		chunk := text[:n]
		if n < chunkBytes {
			old, _, err := tx.batch.Get(key, nil)
			tx.note(err)
			chunk = make([]byte, max(len(old), within+n))
			copy(chunk, old)
			copy(chunk[within:], text[:n])
		}
		tx.batch.Set(key, chunk)
		offset, text = offset+n, text[n:]
	}
	chunks.bytes = max(chunks.bytes, uint64(offset))
	chunks.count = (chunks.bytes + chunkBytes - 1) / chunkBytes
}
