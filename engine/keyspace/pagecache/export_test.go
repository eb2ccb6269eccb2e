package pagecache

// PageBytes is Bytes without the dead space between pages.
func (c *Cache) PageBytes() int64 { return c.pages.bytes + c.retiredBytes }
