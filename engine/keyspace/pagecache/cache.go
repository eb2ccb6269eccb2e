// Package pagecache is a write-back cache, with a redo log, for the pages of large collections.
//
// Adding a member changes a few bytes of a page on each level of a tree. Storing those pages
// would write a hundred times the member. So a commit stores only its edits, as one row of
// the redo log, and the pages stay dirty in memory. A dirty page is written back once its first
// edit has grown old, and the log is cut behind it. Opening a store replays the log.
//
// The log is part of the commit, so backups and a cluster's snapshots carry it. Which pages
// are dirty differs between nodes, but what they hold does not. Making or deleting a page
// always reaches the store, so a scan finds the right keys, although their values may be old.
package pagecache

import (
	"math"
	"sync"
	"sync/atomic"

	"feedline/engine/bytemap"
	"feedline/engine/kv"
)

const (
	// maxPageBytes keeps one large element from pushing out many pages.
	maxPageBytes = 16 << 10
	// maxDirtyBytes and logPerDirtyByte bound the time of a replay.
	maxDirtyBytes   = 32 << 20
	logPerDirtyByte = 2
)

// Cache holds pages as of the latest commit. Any number may read through views while one batch is made.
type Cache struct {
	store  kv.Reader
	budget atomic.Int64

	// lock guards the fields up to the next comment, and is never held over I/O.
	lock         sync.RWMutex
	pages        table
	changed      uint64 // the version of the latest commit that changed a page
	views        []*View
	retired      map[Key][]retiredPage // oldest first
	retirements  []Key                 // in the same order
	retiredBytes int64
	dirty        dirtyList

	// The rest belongs to the holder of the commit.
	log   logState
	batch Batch
}

// Open replays the store's log.
func Open(store kv.Reader) (*Cache, error) {
	c := &Cache{
		store: store, pages: table{items: bytemap.New()},
		retired: map[Key][]retiredPage{}, dirty: dirtyList{pages: make([]dirtyPage, 1)},
	}
	c.batch.cache = c
	r, err := replay(store)
	if err != nil {
		return nil, err
	}
	for _, p := range r.edited {
		c.dirty.bytes += c.pages.put(p.key, page{}, r.pages[p.key], 0, c.dirty.add(p.key, p.firstEdit))
		delete(r.pages, p.key)
	}
	c.log = r.log
	return c, nil
}

// SetBudget sets how much memory pages may take. Dirty ones that are past it go as they are written back.
func (c *Cache) SetBudget(bytes int64) {
	const stepBytes = 256 << 10 // so that a much lower one keeps nobody waiting
	for step := c.Bytes() * 5 / 4; ; {
		step = max(step-stepBytes, bytes)
		c.lock.Lock()
		c.budget.Store(step)
		c.evictLocked()
		c.lock.Unlock()
		if step == bytes {
			return
		}
	}
}

func (c *Cache) dirtyLimit() int64 { return min(c.budget.Load()/2, maxDirtyBytes) }

// Overfull reports whether far more pages are dirty than the budget allows, as after that was lowered.
// Each commit then writes some back, even one that changes nothing.
func (c *Cache) Overfull() bool {
	c.lock.RLock()
	defer c.lock.RUnlock()
	return c.overfullRLocked()
}

// overfullRLocked needs no lock in the holder of the commit.
func (c *Cache) overfullRLocked() bool { return c.dirty.bytes > c.dirtyLimit()*3/2 }

// Bytes is the memory that pages take now.
func (c *Cache) Bytes() int64 {
	c.lock.RLock()
	defer c.lock.RUnlock()
	return c.pages.items.HeldBytes() + c.retiredBytes
}

// origin is a page as the commit found it. It is still the table's if that has made no move since.
type origin struct {
	page
	moves uint64
}

// latest is for the holder of the commit. The data lasts until that is installed, and is nil if memory lacks the page.
func (c *Cache) latest(key Key) (data []byte, dirty bool, from origin) {
	c.lock.RLock()
	if p := c.pages.get(key); p.exists() {
		bytemap.Touch(p.item) // so that the cache misses overlap, which a search would meet one after another
		data, dirty, from = p.data(), p.dirty() != 0, origin{p, c.pages.moves}
		p.slot.Touch(1)
	}
	c.lock.RUnlock()
	return data, dirty, from
}

// loadLatest is for the holder of the commit, and a page that memory lacks. It returns nil for a missing one.
func (c *Cache) loadLatest(key Key) ([]byte, error) { return c.load(c.store, key, math.MaxUint64) }

// load reads a page that is clean at a version, and keeps it unless it may have changed since.
func (c *Cache) load(stored kv.Reader, key Key, version uint64) ([]byte, error) {
	data, found, err := stored.Get(key.Append(make([]byte, 0, keyBytes)), nil)
	if err != nil || !found {
		return nil, err
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.changed <= version && len(data) <= maxPageBytes && !c.pages.get(key).exists() {
		c.pages.put(key, page{}, data, c.changed, 0)
		c.evictLocked()
	}
	return data, nil
}

// evictLocked leaves a fifth of the budget for the dead space between pages. However
// many are dirty it keeps some clean ones, since finding the last would take a search of all.
func (c *Cache) evictLocked() {
	const dirtyPerClean = 16
	c.pages.evict(max(c.budget.Load()/5*4-c.retiredBytes, c.dirty.bytes+c.dirty.bytes/dirtyPerClean))
}

// installLocked makes a draft the latest state of its page.
func (c *Cache) installLocked(d *Draft, p page, version uint64, newestView uint64) {
	var dirty uint32
	if p.exists() && p.dirty() != 0 {
		if len(c.views) > 0 && p.from() <= newestView {
			c.retireLocked(d.key, p, version, d.changed)
		}
		if dirty, c.dirty.bytes = p.dirty(), c.dirty.bytes-p.cost(); d.written {
			c.dirty.remove(dirty)
			dirty = 0
			p.setDirty(0)
		}
	}
	if !d.changed {
		return
	}
	if c.changed = version; d.data == nil || len(d.data) > maxPageBytes {
		if p.exists() {
			c.pages.remove(d.key, p)
		}
		return
	}
	if !p.exists() && !d.dirty && len(c.batch.drafts.all) > keptDrafts { // a bulk write would only push out what is in use
		return
	}
	if dirty == 0 && d.dirty {
		dirty = c.dirty.add(d.key, c.log.next)
	}
	if cost := c.pages.put(d.key, p, d.data, version, dirty); dirty != 0 {
		c.dirty.bytes += cost
	}
}
