package overwrites

import (
	"feedline/engine/bytemap"
	"feedline/engine/keyspace/layout"
	"feedline/engine/kv"
)

// maxRowBytes bounds what one commit logs. It writes the rest to the keys' own rows.
const maxRowBytes = 1 << 20

// Batch is the log's part of a commit.
type Batch struct {
	log      *Log
	room     int // in memory, for this commit's row
	row      []byte
	replaced []uint64 // for each record, the version of its key's previous value

	cleaned int  // as the log's will be
	cut     bool // the first segment's rows are deleted
	group   [bytemap.MaxPrefetch]Record
	key     []byte
}

// Begin starts a commit. The Batch is valid until the next Begin.
func (l *Log) Begin() *Batch {
	l.release()
	b, size := &l.batch, l.segmentBytes()
	b.row, b.replaced, b.cleaned, b.cut, b.room = b.row[:0], b.replaced[:0], l.cleaned, false, 0
	if size >= minSegmentBytes && !l.Full() {
		b.room = min(size/4, maxRowBytes)
	}
	return b
}

// Add logs a value if that is likely to save a write, and reports whether it did. It replaces the value of an
// earlier version. If that one would have left the log by now, so probably would this one before the next.
func (b *Batch) Add(r Record, replaced uint64) bool {
	size, changesAgo := r.size()+linkBytes, layout.Version(r.Value)-replaced
	if size > min(b.room, maxRecordBytes) || changesAgo > uint64(b.log.limit.Load())/uint64(size) {
		return false
	}
	b.row, b.room, b.replaced = r.appendTo(b.row), b.room-size, append(b.replaced, replaced)
	return true
}

// Seal stores what was added. If the log is nearly full it cleans twice as much, so that a segment is free in time.
func (b *Batch) Seal(batch kv.Batch, writeBack WriteBack) {
	if len(b.replaced) == 0 {
		return
	}
	l := b.log
	b.key = appendRowKey(b.key[:0], l.nextRow)
	batch.Set(b.key, b.row)
	if l.first != l.last && l.storedBytes+2*int64(l.segmentBytes()) > l.limit.Load() {
		_, _ = b.Clean(batch, 2*(len(b.row)+linkBytes*len(b.replaced)), writeBack) // it need not fail the commit: the log fills up instead
	}
}

// WriteBack stores those of up to bytemap.MaxPrefetch records that are their keys' latest.
type WriteBack func([]Record) error

// Clean goes through about this many bytes of the oldest records, and reports whether there were any.
// Seal calls it for a commit that adds records. Any other may call it once.
func (b *Batch) Clean(batch kv.Batch, bytes int, writeBack WriteBack) (found bool, _ error) {
	l, s := b.log, b.log.first
	defer clear(b.group[:])
	for at, end := b.cleaned, min(b.cleaned+bytes, len(s.data)); at < end; b.cleaned = at {
		group := b.group[:0]
		for at < end && len(group) < cap(group) {
			r := readRecord(s.data[at+linkBytes:])
			at += linkBytes + r.size()
			if !s.isReplaced(r) {
				group = append(group, r)
			}
		}
		if len(group) == 0 {
			continue
		}
		if err := writeBack(group); err != nil {
			return true, err
		}
	}
	if b.cut = l.storedBytes > 0 && b.cleaned == len(s.data); b.cut && len(s.data) > 0 {
		batch.DeleteRange(appendRowKey(nil, 0), appendRowKey(nil, s.endRow))
	}
	return l.storedBytes > 0, nil
}

// markReplaced spares cleaning the look-up of most keys, which was 7% of a pipelined SET.
// A version names one value, so a mark in a segment without that value does no harm.
func (b *Batch) markReplaced() {
	for s := b.log.first; s != nil; s = s.next.Load() {
		for _, version := range b.replaced {
			if marks, bit := s.mark(version); marks != nil {
				*marks |= bit
			}
		}
	}
}

// Install shows a batch that has been committed.
func (b *Batch) Install() {
	l := b.log
	if len(b.replaced) > 0 {
		b.markReplaced()
		l.addRow(b.row, len(b.replaced), l.segmentBytes())
	}
	if l.cleaned = b.cleaned; b.cut {
		l.cleaned = 0
		l.dropFirst()
		l.release()
	}
}
