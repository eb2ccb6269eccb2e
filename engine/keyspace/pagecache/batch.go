package pagecache

import (
	"container/list"

	"github.com/cockroachdb/swiss"

	"feedline/engine/keyspace/arena"
	"feedline/engine/kv"
)

// The largest commit whose buffers are used again.
const (
	keptDrafts      = 4096
	keptRecordBytes = 1 << 20
)

// pinnedDivisor leaves eviction enough pages to choose from, beside the dirty ones.
const pinnedDivisor = 8

// Batch is the store's batch, with pages as the commit has them. DeleteRange over pages needs DropOwner or DropDatabase too.
type Batch struct {
	kv.Batch
	cache *Cache
	arena arena.Arena

	// A draft hangs from its page, which is then pinned in memory, so that one look-up finds either. The others are loose.
	loose        *swiss.Map[Key, *Draft]
	pinnedBytes  int64
	opened       []*Draft // those beyond its length are spare
	unwritten    []*Draft
	recent       []*Draft // changed since the latest NewView
	records      []byte
	log          logState
	dirtiedBytes int64
	oldest       *list.Element // the first of the cache's dirty pages that Seal has not written back
	key          []byte
	fetched      byte // keeps the compiler from dropping fetch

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
	c.batch.Batch, c.batch.log, c.batch.oldest = batch, c.log, c.dirty.Front()
	return &c.batch
}

func (b *Batch) reset() {
	if b.pinnedBytes > 0 { // the commit has failed
		b.cache.lock.Lock()
		b.unpinLocked()
		b.cache.lock.Unlock()
	}
	if len(b.opened) > keptDrafts || b.loose == nil {
		b.loose, b.opened, b.unwritten, b.recent = newIndex[*Draft](), nil, nil, nil
	}
	for _, d := range b.opened {
		if d.data = nil; d.pinned == nil {
			b.loose.Delete(d.key)
		}
	}
	if cap(b.records) > keptRecordBytes {
		b.records = nil
	}
	b.arena.Reset()
	b.large = nil
	b.opened, b.unwritten, b.records = b.opened[:0], b.unwritten[:0], b.records[:0]
	b.recent, b.dirtiedBytes, b.written, b.views = b.recent[:0], 0, nil, 0
	b.droppedOwners, b.droppedUpTo, b.newlyDropped = nil, [1 << dbBits]uint64{}, false
}

func (b *Batch) unpinLocked() {
	for _, d := range b.opened {
		if d.pinned != nil {
			d.pinned.draft = nil
		}
	}
	b.pinnedBytes = 0
}

// findRLocked returns a key's draft, or else its page if memory has that.
func (b *Batch) findRLocked(key Key) (*Draft, *page) {
	if b.loose.Len() > 0 {
		if d, found := b.loose.Get(key); found {
			return d, nil
		}
	}
	p := b.cache.pages.get(key)
	if p == nil {
		return nil, nil
	}
	set(&p.used)
	return p.draft, p
}

// draft returns a key's. If there was none and memory lacks the page, it is not loaded.
func (b *Batch) draft(key Key) (d *Draft, loaded bool) {
	c := b.cache
	c.lock.RLock()
	defer c.lock.RUnlock()
	d, p := b.findRLocked(key)
	if d != nil {
		return d, true
	}
	if n := len(b.opened); n < cap(b.opened) && b.opened[:n+1][n] != nil {
		b.opened = b.opened[:n+1]
	} else {
		b.opened = append(b.opened, new(Draft))
	}
	d = b.opened[len(b.opened)-1]
	if *d = (Draft{batch: b, key: key}); p != nil {
		d.data, d.dirty = p.data, p.dirty != nil
		b.fetched += fetch(p.data)
	}
	if p != nil && b.pinnedBytes < c.budget.Load()/pinnedDivisor {
		d.pinned, p.draft, b.pinnedBytes = p, d, b.pinnedBytes+cost(p.data)
	} else {
		b.loose.Put(key, d)
	}
	return d, p != nil
}

// Open returns a page for change. After an error it is missing.
func (b *Batch) Open(key Key) (_ *Draft, err error) {
	d, loaded := b.draft(key)
	if !loaded {
		d.data, err = b.cache.loadLatest(key)
	}
	return d, err
}

// fetch reads each cache line of a page, so that the misses overlap. A search would meet them one after another.
func fetch(data []byte) (sum byte) {
	const cacheLineBytes = 64
	for at := 0; at < min(len(data), maxPageBytes); at += cacheLineBytes {
		sum += data[at]
	}
	return sum
}

// Read returns what Open would hold, and keeps at most one page for the commit.
func (b *Batch) Read(key Key) ([]byte, error) {
	var data []byte
	b.cache.lock.RLock()
	d, p := b.findRLocked(key)
	if p != nil {
		data = p.data
	}
	b.cache.lock.RUnlock()
	switch {
	case d != nil:
		return d.data, nil
	case p != nil:
		return data, nil
	case b.large != nil && b.largeKey == key:
		return b.large, nil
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
func (b *Batch) writeBack(p *page) {
	if d, _ := b.draft(p.key); !d.written {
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
	for e := b.oldest; e != nil; e = e.Next() {
		if p := e.Value.(*page); b.isDropped(p.key) {
			b.writeBack(p)
		}
	}
	b.newlyDropped = false
}

// NewView is for reading pages as they are now, once the commit is over. It takes the version that is installed.
// The next Seal stores whole those that the commit has changed, and the view is then read Over the batch as of that.
func (b *Batch) NewView(installed uint64) *View {
	if b.written == nil {
		b.written = map[Key]int{}
	}
	for _, d := range b.recent {
		if d.recent = false; d.dirty {
			d.writeWhole()
		}
		if _, earlier := b.written[d.key]; !earlier {
			b.written[d.key] = b.views
		}
	}
	v := b.cache.NewView()
	v.version.Store(installed)
	v.written, v.number = b.written, b.views
	b.recent, b.views = b.recent[:0], b.views+1
	return v
}

// Seal brings the store's batch up to date. More changes, and another Seal, may follow.
func (b *Batch) Seal() {
	c := b.cache
	if b.newlyDropped {
		b.endDropped()
	}
	needed := c.log.next.row
	for ; b.oldest != nil; b.oldest = b.oldest.Next() {
		p := b.oldest.Value.(*page)
		if b.log.next.age-p.firstEdit.age <= logPerDirtyByte*c.dirtyLimit() {
			needed = p.firstEdit.row
			break
		}
		b.writeBack(p)
	}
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
	if len(b.opened) > 0 || c.retiredBytes > 0 {
		c.lock.Lock()
		newestView := c.pruneLocked()
		b.unpinLocked()
		for _, d := range b.opened {
			if d.changed || d.written {
				c.installLocked(d, version, newestView)
			}
		}
		c.evictLocked()
		c.lock.Unlock()
	}
	c.log = b.log
	b.reset()
}
