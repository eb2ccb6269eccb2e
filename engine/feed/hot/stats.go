package hot

import "time"

// Stats is a reading of one node's memory. Counters run from start-up.
type Stats struct {
	ActiveReaders                         int64
	InboxHits, InboxMisses                int64 // timeline reads that did not and did have to pull
	PostsPushed, PostsQueued, PostsPulled int64
	QueueDepth                            int64
	QueueLag                              time.Duration
	// Memory by use, in bytes.
	InboxBytes, FeedBytes, AccountBytes, PostBytes, BodyBytes int64
}

// Stats takes a reading.
func (c *Cache) Stats(now int64) Stats {
	m := c.memory.Load()
	stats := Stats{
		PostsPushed: c.delivered[Push].Load(), PostsQueued: c.delivered[Queue].Load(), PostsPulled: c.delivered[Pull].Load(),
		InboxBytes: m.held(useInboxes), FeedBytes: m.held(useFeeds), AccountBytes: m.held(useRows),
		PostBytes: m.held(usePosts) + m.held(useReposters), BodyBytes: m.held(useBodies),
	}
	stats.InboxHits, stats.InboxMisses = m.lock.Counts()
	m.lock[0].RLock()
	defer m.lock[0].RUnlock()
	stats.ActiveReaders = int64(len(m.readers))
	if stats.QueueDepth = int64(m.queue.next - m.queue.first); stats.QueueDepth > 0 {
		stats.QueueLag = time.Duration(max(0, now-m.queue.at(m.queue.first).queuedAt)) * time.Millisecond
	}
	return stats
}

// Activity returns when an account last read, or 0 if it is not active, and how its posts are delivered.
func (c *Cache) Activity(id uint32) (lastRead int64, way Delivery) {
	m, activeFollowers := c.memory.Load(), 0
	m.lock[0].RLock()
	defer m.lock[0].RUnlock()
	if r := m.readerOf(id); r != nil {
		lastRead = r.lastRead.Load()
	}
	if f := m.feeds.Get(id); f != nil {
		activeFollowers = f.followers.Len()
	}
	return lastRead, c.delivery(activeFollowers)
}
