package feed

import (
	"sync/atomic"
	"time"
)

type counters struct {
	delivered [Pull + 1]atomic.Int64
	purges    atomic.Int64 // erasures whose text may still be in this node's files
}

// Stats is a reading of one node's feeds. Counters run from start-up.
type Stats struct {
	ActiveReaders                         int64
	InboxHits, InboxMisses                int64 // timeline reads that did not and did have to pull
	PostsPushed, PostsQueued, PostsPulled int64
	QueueDepth                            int64
	QueueLag                              time.Duration
	SweepBacklog                          int64 // unfinished sweeps and purges
	Subscriptions                         int64
	LiveBacklog                           int64 // events that subscribers have yet to be sent
	LiveLag                               time.Duration
	// Memory by use, in bytes.
	InboxBytes, FeedBytes, AccountBytes, PostBytes, BodyBytes, RankBytes, SubscriberBytes int64
}

// SubscriberBytes is the size of the subscribers' index, which cannot be evicted.
func (sv *Service) SubscriberBytes() int64 { return sv.watchers.bytes.Load() }

// Stats takes a reading.
func (sv *Service) Stats(now int64) Stats {
	m, c := sv.main.memory.Load(), &sv.counters
	stats := Stats{
		PostsPushed: c.delivered[Push].Load(), PostsQueued: c.delivered[Queue].Load(), PostsPulled: c.delivered[Pull].Load(),
		Subscriptions: sv.watchers.count.Load(), SubscriberBytes: sv.watchers.bytes.Load(),
		InboxBytes: m.bytes[useInboxes].Load(), FeedBytes: m.bytes[useFeeds].Load(), AccountBytes: m.bytes[useAccounts].Load(),
		PostBytes: m.bytes[usePosts].Load() + m.bytes[useReposters].Load(), BodyBytes: m.bytes[useBodies].Load(), RankBytes: sv.rankings.bytes.Load(),
	}
	backlog, lagMs := sv.watchers.backlog.measure(now)
	stats.LiveBacklog, stats.LiveLag = backlog, time.Duration(lagMs)*time.Millisecond
	for i := range m.shards {
		stats.InboxHits += m.shards[i].hits.Load()
		stats.InboxMisses += m.shards[i].misses.Load()
	}
	m.shared(func() {
		stats.ActiveReaders = int64(len(m.readers))
		stats.SweepBacklog = m.state.jobs + max(0, c.purges.Load())
		if stats.QueueDepth = int64(m.queue.next - m.queue.first); stats.QueueDepth > 0 {
			stats.QueueLag = time.Duration(max(0, now-m.queue.at(m.queue.first).queuedAt)) * time.Millisecond
		}
	})
	return stats
}
