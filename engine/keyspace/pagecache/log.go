package pagecache

import (
	"encoding/binary"
	"errors"
	"slices"

	"feedline/engine/kv"
	"feedline/engine/sized"
)

// The log's rows are stored under kv.SpaceRedo and a number of 8 bytes. Each is a run of records, in uvarints:
//
//	owner number*16+db 1+from to-from length bytes     an edit, which replaces [from, to)
//	owner number*16+db 0                               the store has the page, so earlier edits no longer count
const (
	// maxCutRows is how many rows a commit cuts from the log. It adds only one.
	maxCutRows = 16
	// rowAge is what a row of the log, or a page that is written whole, adds to the age of earlier edits.
	rowAge = 64
)

var errCorrupt = errors.New("the redo log of collections is malformed")

// logPosition is a row, and about how many bytes were logged before it.
type logPosition struct {
	row uint64
	age int64
}

type logState struct {
	firstRow uint64
	next     logPosition
}

func appendLogKey(dst []byte, row uint64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, kv.SpaceRedo), row)
}

// record is an edit, or with written set the end of those.
type record struct {
	key      Key
	written  bool
	from, to int
	insert   []byte
}

func (k Key) appendRecord(log []byte) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(log, k.owner), k.numberAndDB)
}

func appendWritten(log []byte, key Key) []byte { return append(key.appendRecord(log), 0) }

func appendEdit(log []byte, key Key, from, to int, insert []byte) []byte {
	log = binary.AppendUvarint(binary.AppendUvarint(key.appendRecord(log), uint64(1+from)), uint64(to-from))
	return sized.Append(log, insert)
}

func cutRecord(row []byte) (r record, rest []byte, err error) {
	number := func() uint64 {
		n, size := binary.Uvarint(row)
		if size <= 0 {
			err = errCorrupt
			return 0
		}
		row = row[size:]
		return n
	}
	r.key = Key{number(), number()}
	start := number()
	if r.written = start == 0; r.written {
		return r, row, err
	}
	removed, length := number(), number()
	if max(start-1, removed) > maxPageBytes || length > uint64(len(row)) {
		return r, nil, errCorrupt
	}
	r.from, r.to, r.insert = int(start-1), int(start-1+removed), row[:length]
	return r, row[length:], err
}

// scanLog visits each record with its index among all.
func scanLog(stored kv.Reader, visit func(index int, at logPosition, r record) error) (log logState, err error) {
	it, err := stored.Scan([]byte{kv.SpaceRedo}, []byte{kv.SpaceRedo + 1})
	if err != nil {
		return log, err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	index := 0
	for ok := it.First(); ok; ok = it.Next() {
		if len(it.Key()) != 9 {
			return log, errCorrupt
		}
		if log.next.row = binary.BigEndian.Uint64(it.Key()[1:]); index == 0 {
			log.firstRow = log.next.row
		}
		row, err := it.ValueAndErr()
		for rest := row; err == nil && len(rest) > 0; index++ {
			var r record
			if r, rest, err = cutRecord(rest); err == nil {
				err = visit(index, log.next, r)
			}
		}
		if err != nil {
			return log, err
		}
		log.next.row++
		log.next.age += int64(len(row)) + rowAge
	}
	return log, nil
}

// replayed is a store with its log replayed.
type replayed struct {
	kv.Reader
	log    logState
	pages  map[Key][]byte // those that differ from the store's
	edited []dirtyPage    // the same, by their first edits
}

// Replayed returns a snapshot with its own log replayed, for a reader that goes through all of it.
func Replayed(snapshot kv.Reader) (kv.Reader, error) { return replay(snapshot) }

// replay first finds where each page was last written, and then applies the edits after that.
func replay(stored kv.Reader) (_ *replayed, err error) {
	all, written := &replayed{Reader: stored, pages: map[Key][]byte{}}, map[Key]int{}
	if _, err = scanLog(stored, func(index int, _ logPosition, r record) error {
		if r.written {
			written[r.key] = index
		}
		return nil
	}); err != nil {
		return nil, err
	}
	all.log, err = scanLog(stored, func(index int, at logPosition, r record) error {
		if r.written || index < written[r.key] {
			return nil
		}
		return all.redo(r, at)
	})
	return all, err
}

func (all *replayed) redo(r record, at logPosition) (err error) {
	data, found := all.pages[r.key]
	if !found {
		if data, found, err = all.Reader.Get(r.key.Append(nil), nil); err != nil {
			return err
		}
		all.edited = append(all.edited, dirtyPage{key: r.key, firstEdit: at})
	}
	if !found || r.to > len(data) {
		return errCorrupt
	}
	all.pages[r.key] = slices.Replace(data, r.from, r.to, r.insert...)
	return nil
}

func (all *replayed) Get(key, dst []byte) ([]byte, bool, error) {
	if k, isPage := parseKey(key); isPage && all.pages[k] != nil {
		return found(all.pages[k], dst, nil)
	}
	return all.Reader.Get(key, dst)
}
