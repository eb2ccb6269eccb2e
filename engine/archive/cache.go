package archive

import (
	"container/list"
	"sync"

	"feedline/engine/archive/segment"
	"feedline/engine/feed/schema/bodies"
)

type blockKey struct {
	object bodies.Object
	offset int64
}

type cachedBlock struct {
	key   blockKey
	block segment.Block
}

// cachedBlockBytes is about what the cache takes for a block beside its bytes.
const cachedBlockBytes = 192

// blockCache is an LRU cache. Objects never change, so nothing in it goes stale.
type blockCache struct {
	mu           sync.Mutex
	limit, bytes int64
	order        list.List // most recent first
	byKey        map[blockKey]*list.Element
}

func newBlockCache(limitBytes int64) *blockCache {
	return &blockCache{limit: limitBytes, byKey: map[blockKey]*list.Element{}}
}

func (c *blockCache) get(key blockKey) segment.Block {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.byKey[key]
	if e == nil {
		return nil
	}
	c.order.MoveToFront(e)
	return e.Value.(cachedBlock).block
}

func (c *blockCache) put(key blockKey, block segment.Block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey[key] != nil {
		return
	}
	c.byKey[key] = c.order.PushFront(cachedBlock{key, block})
	for c.bytes += int64(cap(block)) + cachedBlockBytes; c.bytes > c.limit; {
		oldest := c.order.Remove(c.order.Back()).(cachedBlock)
		delete(c.byKey, oldest.key)
		c.bytes -= int64(cap(oldest.block)) + cachedBlockBytes
	}
}

func (c *blockCache) size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}
