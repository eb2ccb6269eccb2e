package pagecache

import (
	"math"
	"slices"
	"sync/atomic"

	"feedline/engine/kv"
)

// View is a snapshot of the store, with its pages as they were at that moment.
type View struct {
	kv.Reader
	cache   *Cache
	least   uint64        // no later than version
	version atomic.Uint64 // unknown until Show
	index   int           // in the cache's views

	// These are a Batch's written and views, for a view from the middle of its commit.
	written map[Key]int
	number  int
}

const unknown = math.MaxUint64

// retiredPage is a dirty page that has since been changed or written back. No snapshot of the store has
// it, so it stays for the views that may ask. It counts as dirty meanwhile, which bounds the memory for all.
type retiredPage struct {
	data        []byte
	from, until uint64
}

// NewView comes before the snapshot is taken.
func (c *Cache) NewView() *View {
	v := &View{cache: c}
	v.version.Store(unknown)
	c.lock.Lock()
	v.least, v.index, c.views = c.changed, len(c.views), append(c.views, v)
	c.lock.Unlock()
	return v
}

// Show gives the view its snapshot, and the version of that, whose commit must be installed.
func (v *View) Show(snapshot kv.Reader, version uint64) {
	v.Reader = snapshot
	v.version.Store(version)
}

// Release ends the view, which may be nil. The caller closes the snapshot.
func (v *View) Release() {
	if v == nil {
		return
	}
	c := v.cache
	c.lock.Lock()
	last := len(c.views) - 1
	c.views[last].index, c.views[v.index] = v.index, c.views[last]
	c.views = slices.Delete(c.views, last, last+1)
	c.lock.Unlock()
}

// Get returns memory that is never changed, if dst is nil and the key is a page's.
func (v *View) Get(key, dst []byte) ([]byte, bool, error) {
	k, isPage := parseKey(key)
	if !isPage {
		return v.Reader.Get(key, dst)
	}
	version := v.version.Load()
	if data := v.cache.at(k, version); data != nil {
		return found(data, dst, nil)
	}
	data, err := v.cache.load(v.Reader, k, version)
	return found(data, dst, err)
}

func found(data, dst []byte, err error) ([]byte, bool, error) {
	if dst == nil {
		return slices.Clip(data), data != nil, err
	}
	return append(dst, data...), data != nil, err
}

// at returns nil if the page is to be read from the snapshot.
func (c *Cache) at(key Key, version uint64) []byte {
	c.lock.RLock()
	defer c.lock.RUnlock()
	if p := c.pages.get(key); p.exists() && p.from() <= version {
		p.slot.Touch(1)
		p.slot.Lend()
		return p.data()
	}
	for _, r := range c.retired[key] {
		if r.from <= version && version < r.until {
			return r.data
		}
	}
	return nil
}

func (c *Cache) retireLocked(key Key, p page, version uint64, changed bool) {
	if !changed { // a commit that only writes back may not even have a version of its own
		version++
	}
	c.retired[key] = append(c.retired[key], retiredPage{slices.Clone(p.data()), p.from(), version})
	c.retirements = append(c.retirements, key)
	c.retiredBytes += cost(p.data())
}

// pruneLocked drops the retired pages that no view can ask for. It returns the latest version that a view may have.
func (c *Cache) pruneLocked() (newest uint64) {
	oldest := uint64(unknown)
	for _, v := range c.views {
		version := v.version.Load()
		if newest = max(newest, version); version == unknown {
			version = v.least
		}
		oldest = min(oldest, version)
	}
	for ; len(c.retirements) > 0; c.retirements = c.retirements[1:] {
		key := c.retirements[0]
		all := c.retired[key]
		if all[0].until > oldest {
			break
		}
		c.retiredBytes -= cost(all[0].data)
		if all[0].data, c.retired[key] = nil, all[1:]; len(all) == 1 {
			delete(c.retired, key)
		}
	}
	return newest
}
