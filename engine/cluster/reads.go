package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"feedline/engine/cluster/peer"
	"feedline/engine/keyspace"
)

// othersReads is a keyspace.OthersReads over the members that are running.
func (n *Node) othersReads(keys []keyspace.Name) []uint64 {
	latest, watches := make([]uint64, len(keys)), n.presence.current()
	var lock sync.Mutex
	var calls sync.WaitGroup
	for _, m := range n.Members() {
		if w := watches[serverOf(m)]; w != nil && m.Running {
			calls.Go(func() {
				reads := n.askReads(serverOf(m), w, keys)
				lock.Lock()
				defer lock.Unlock()
				for i := range min(len(reads), len(latest)) {
					latest[i] = max(latest[i], reads[i])
				}
			})
		}
	}
	calls.Wait()
	return latest
}

// askReads returns nil if the member does not answer. Writers can be waiting, so one that fails,
// or that lags and is slow, is left out for a while.
func (n *Node) askReads(server raft.Server, w *watch, keys []keyspace.Name) []uint64 {
	start := time.Since(epoch)
	if int64(start) < w.unaskedUntil.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(n.ctx, applyPatience)
	defer cancel()
	reads, err := peer.Call[[]uint64](ctx, n.peers, server, memberServiceName+".LastReads", keys)
	if end := time.Since(epoch); err != nil || end-start > promptAnswer && w.notifier.isLagging() {
		w.unaskedUntil.Store(int64(end + slowRest))
	}
	return reads
}

// LastReads tells a node that is choosing keys to evict when this one last read them.
func (s memberService) LastReads(keys []keyspace.Name, reads *[]uint64) error {
	*reads = s.cache.LastReads(keys)
	return nil
}
