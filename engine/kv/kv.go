// Package kv declares the ordered, durable key-value storage that the engine
// needs. Package persist provides it.
package kv

// The first byte of a key names its owner.
const (
	SpaceStore      byte = 0x00 // the storage layer: the format version
	SpaceLog        byte = 0x01 // the replicated log: the index applied last
	SpaceCache      byte = 0x02 // cache keys
	SpaceScripts    byte = 0x03 // the texts of scripts
	SpaceRedo       byte = 0x08 // the redo log of cache keys' pages
	SpaceOverwrites byte = 0x09 // the redo log of cache keys that change often
	SpaceRowEdits   byte = 0x0a // the redo log of feeds' rows that change often
	SpaceFeeds      byte = 0x20 // feeds own this byte and every higher one
)

// Family returns the start of a key that it shares with all others of its kind, which are written in a pattern of their own.
// That is its space, and for one of a database of cache keys also the number of that and a tag.
func Family(key []byte) []byte {
	size := 1
	if len(key) > 1 && key[0] == SpaceCache {
		if size++; key[1] < 'a' { // a letter there starts the rows that belong to no database
			size++
		}
	}
	return key[:min(size, len(key))]
}

// Reader is a view of the stored keys.
type Reader interface {
	// Get appends the key's value to dst.
	Get(key, dst []byte) (value []byte, found bool, err error)
	// Scan iterates over [lower, upper), as of the call. It copies the bounds.
	Scan(lower, upper []byte) (Iterator, error)
}

// Prefetcher is a Reader that can wait for the memory of several look-ups at once.
type Prefetcher interface {
	Prefetch(keys [][]byte)
}

// Iterator walks keys in byte order. A key or value is valid until the next move.
// A move that returns false has reached a bound or failed; Error and Close tell which.
type Iterator interface {
	First() bool
	Last() bool
	SeekGE(key []byte) bool
	SeekLT(key []byte) bool
	Next() bool
	Prev() bool
	Key() []byte
	ValueAndErr() ([]byte, error)
	SetBounds(lower, upper []byte)
	Error() error
	Close() error
}

// Batch is a set of changes that commits whole or not at all. Reads through it
// see its own changes. It copies every key and value that it is given.
type Batch interface {
	Reader
	Set(key, value []byte)
	Delete(key []byte)
	DeleteRange(lower, upper []byte)
	// Commit makes the changes readable. They are durable after the next Store.Sync.
	Commit() error
	// Journal starts one for this batch. No other batch may commit between NewBatch and this call.
	Journal() Journal
	Close()
}

// Editor is a Batch that can store only the difference between two values.
type Editor interface {
	// Edit is Set, for a key that the batch has with exactly the value old.
	Edit(key, old, value []byte)
}

// Journal shows the store as a batch had it at points of its making, whatever has been committed since.
type Journal interface {
	Reader
	// Mark notes the batch as it is now, which must be before its commit.
	Mark() Mark
	// Seek makes reads see the batch as of a mark. It goes only forwards.
	Seek(Mark)
	Close() error
}

// Mark is a point in a Journal.
type Mark int

// Snapshot is a view that later commits do not change.
type Snapshot interface {
	Reader
	Close() error
}

// Span is the keys in [Lower, Upper).
type Span struct{ Lower, Upper []byte }

// Store is safe for concurrent use. A batch or an iterator is not.
type Store interface {
	Reader
	NewBatch() Batch
	Snapshot() Snapshot
	// Sync makes every earlier commit durable.
	Sync() error
	// Writable returns why the store cannot take writes that add data now, or nil. It does no I/O.
	Writable() error
	// Deletable is the same for removals, which a nearly full disk takes for longer.
	Deletable() error
	// Purge returns once no live file holds a deleted or overwritten value of these spans.
	Purge(spans []Span) error
}

// End returns the lowest key above every key that starts with prefix, or nil if there is none.
func End(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			end := append([]byte(nil), prefix[:i+1]...)
			end[i]++
			return end
		}
	}
	return nil
}
