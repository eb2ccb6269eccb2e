package pagecache

import (
	"feedline/engine/keyspace/arena"
	"feedline/engine/kv"
)

// keptRecordBytes is the most that a commit logs, if its buffer is used again.
const keptRecordBytes = 1 << 20

// Batch is the store's batch, with pages as the commit has them. DeleteRange over pages needs DropOwner or DropDatabase too.
type Batch struct {
	kv.Batch
	cache *Cache
	arena arena.Arena

	drafts       drafts
	unwritten    []*Draft
	recent       []*Draft // changed since the latest NewView
	records      []byte
	log          logState
	dirtiedBytes int64
	writtenBack  int
	oldest       uint32 // the first of the cache's dirty pages that Seal has not written back
	key          []byte

	// large is the latest page that Read found too large for the cache. Each search that ends beside its entry asks for it.
	large    []byte
	largeKey Key

	// written gives, for each page that changed before a view, how many views came before the change.
	written map[Key]int
	views   int

	droppedOwners map[uint64]bool
	droppedUpTo   [1 << dbBits]uint64 // for each database, the highest owner that is gone
	newlyDropped  bool
}

// Begin starts a commit. The Batch is valid until the next Begin.
func (c *Cache) Begin(batch kv.Batch) *Batch {
	c.batch.reset()
	c.batch.Batch, c.batch.log, c.batch.oldest = batch, c.log, c.dirty.first()
	return &c.batch
}

func (b *Batch) reset() {
	if len(b.drafts.all) > keptDrafts {
		b.unwritten, b.recent = nil, nil
	}
	b.drafts.reset()
	if cap(b.records) > keptRecordBytes {
		b.records = nil
	}
	b.arena.Reset()
	b.large = nil
	b.unwritten, b.records = b.unwritten[:0], b.records[:0]
	b.recent, b.dirtiedBytes, b.writtenBack, b.written, b.views = b.recent[:0], 0, 0, nil, 0
	b.droppedOwners, b.droppedUpTo, b.newlyDropped = nil, [1 << dbBits]uint64{}, false
}

// draft returns a key's. If there was none and memory lacks the page, it is not loaded.
func (b *Batch) draft(key Key) (d *Draft, loaded bool) {
	if d = b.drafts.find(key); d != nil {
		return d, true
	}
	d = b.drafts.add(key)
	d.batch = b
	d.data, d.dirty, d.origin = b.cache.latest(key)
	return d, d.data != nil
}

// Open returns a page for change. After an error it is missing.
func (b *Batch) Open(key Key) (_ *Draft, err error) {
	d, loaded := b.draft(key)
	if !loaded {
		d.data, err = b.cache.loadLatest(key)
	}
	return d, err
}

// Read returns what Open would hold, and keeps at most one page for the commit.
func (b *Batch) Read(key Key) ([]byte, error) {
	if d := b.drafts.find(key); d != nil {
		return d.data, nil
	}
	if b.large != nil && b.largeKey == key {
		return b.large, nil
	}
	if data, _, _ := b.cache.latest(key); data != nil {
		return data, nil
	}
	data, err := b.cache.loadLatest(key)
	if len(data) > maxPageBytes {
		b.large, b.largeKey = data, key
	}
	return data, err
}

// Write is Draft.Set without reading the page.
func (b *Batch) Write(key Key, data []byte) {
	d, _ := b.draft(key)
	d.Set(data)
}

// Get returns memory that lasts until the commit ends, and that only Patch changes, if dst is nil and the key is a page's.
func (b *Batch) Get(key, dst []byte) ([]byte, bool, error) {
	if k, isPage := parseKey(key); isPage {
		data, err := b.Read(k)
		return found(data, dst, err)
	}
	return b.Batch.Get(key, dst)
}

// Set implements kv.Batch.
func (b *Batch) Set(key, value []byte) {
	if k, isPage := parseKey(key); isPage {
		b.Write(k, b.arena.Splice(value, 0, 0, nil))
	} else {
		b.Batch.Set(key, value)
	}
}

// Delete implements kv.Batch.
func (b *Batch) Delete(key []byte) {
	if k, isPage := parseKey(key); isPage {
		b.Write(k, nil)
	} else {
		b.Batch.Delete(key)
	}
}

// Scan finds the keys of pages. Their values are for Get.
func (b *Batch) Scan(lower, upper []byte) (kv.Iterator, error) {
	if len(lower) > 2 && lower[2] == tagPage {
		b.writeUnwritten()
	}
	return b.Batch.Scan(lower, upper)
}

// DropOwner says that an owner's pages were deleted by range. They are never read again.
func (b *Batch) DropOwner(owner uint64) {
	if b.droppedOwners == nil {
		b.droppedOwners = map[uint64]bool{}
	}
	b.droppedOwners[owner], b.newlyDropped = true, true
}

// DropDatabase is DropOwner for all of a database's owners up to a version.
func (b *Batch) DropDatabase(db byte, version uint64) {
	b.droppedUpTo[db], b.newlyDropped = version, true
}

func (b *Batch) isDropped(key Key) bool {
	return key.owner <= b.droppedUpTo[key.db()] || b.droppedOwners[key.owner]
}

func (b *Batch) writeUnwritten() {
	for _, d := range b.unwritten {
		switch b.key = d.key.Append(b.key[:0]); {
		case b.isDropped(d.key):
			d.data, d.changed = nil, true
		case d.data == nil:
			b.Batch.Delete(b.key)
		default:
			b.Batch.Set(b.key, d.data)
			b.log.next.age += rowAge
		}
		if d.dirty {
			b.records = appendWritten(b.records, d.key)
		}
		d.dirty, d.unwritten, d.written = false, false, true
	}
	b.unwritten = b.unwritten[:0]
}

// writeBack has a page that was dirty before the commit written whole, unless it already has been.
func (b *Batch) writeBack(key Key) {
	if d, _ := b.draft(key); !d.written {
		d.writeWhole()
	}
}

// endDropped ends the edits of pages that were deleted by range, which a replay would not find.
func (b *Batch) endDropped() {
	for _, d := range b.recent {
		if d.dirty && b.isDropped(d.key) {
			d.writeWhole()
		}
	}
	for at, dirty := b.oldest, b.cache.dirty.pages; at != 0; at = dirty[at].next {
		if key := dirty[at].key; b.isDropped(key) {
			b.writeBack(key)
		}
	}
	b.newlyDropped = false
}

// writeBackOldest takes the pages whose first edits have grown old, or that a lowered budget has no room for.
// It returns the first row of the log that is still needed.
func (b *Batch) writeBackOldest() (needed uint64) {
	c := b.cache
	overfull, maxAge := c.overfullRLocked(), logPerDirtyByte*c.dirtyLimit()
	for left := b.allowance(); b.oldest != 0; left-- {
		p := c.dirty.pages[b.oldest]
		if left <= 0 || !overfull && b.log.next.age-p.firstEdit.age <= maxAge {
			return p.firstEdit.row
		}
		b.writeBack(p.key)
		b.oldest, b.writtenBack = p.next, b.writtenBack+1
	}
	return c.log.next.row
}

// allowance keeps a commit short, and yet lets it write back more pages than it makes dirty.
func (b *Batch) allowance() int {
	const leastPages, perOpened = 512, 4
	return leastPages + perOpened*(max(len(b.drafts.all)-b.writtenBack, 0)) - b.writtenBack
}

// Seal brings the store's batch up to date. More changes, and another Seal, may follow.
func (b *Batch) Seal() {
	if b.newlyDropped {
		b.endDropped()
	}
	needed := b.writeBackOldest()
	if b.writeUnwritten(); len(b.records) > 0 {
		b.key = appendLogKey(b.key[:0], b.log.next.row)
		b.Batch.Set(b.key, b.records)
		b.log.next.row++
		b.log.next.age += int64(len(b.records)) + rowAge
		b.records = b.records[:0]
	}
	for end := min(needed, b.log.firstRow+maxCutRows); b.log.firstRow < end; b.log.firstRow++ {
		b.key = appendLogKey(b.key[:0], b.log.firstRow)
		b.Batch.Delete(b.key)
	}
}

// Install shows a sealed batch, which has been committed, as of a version.
func (b *Batch) Install(version uint64) {
	c := b.cache
	if len(b.drafts.all) > 0 || c.retiredBytes > 0 {
		c.lock.Lock()
		newestView := c.pruneLocked()
		for _, d := range b.drafts.all { // those that move nothing go first, and so need no second look-up
			if d.changed && d.origin.moves == c.pages.moves && d.origin.takes(d.data) {
				c.installLocked(d, d.origin.page, version, newestView)
				d.changed, d.written = false, false
			}
		}
		for _, d := range b.drafts.all {
			if d.changed || d.written {
				c.installLocked(d, c.pages.get(d.key), version, newestView)
			}
		}
		c.evictLocked()
		c.lock.Unlock()
	}
	c.log = b.log
	b.reset()
}
