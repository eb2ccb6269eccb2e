package server

import (
	"bytes"
	"cmp"

	"feedline/engine"
	"feedline/engine/keyspace"
)

// Cluster is the group of nodes that a server belongs to.
type Cluster interface {
	Name() string
	// Term counts elections.
	Term() uint64
	// Applied is the index of the last log entry in this node's data.
	Applied() uint64
	// Members is sorted by name.
	Members() []engine.Member
	// Broadcast has every other node pass a message to its Server.Deliver.
	Broadcast(engine.Message) engine.Future

	Add(name, peerAddress string) error
	Promote(name string) error
	Remove(name string) error
}

func init() { registerInfo("Cluster", reportCluster) }

// mode is how the server presents itself in HELLO and INFO.
func (s *Server) mode() string {
	if s.config.Cluster == nil {
		return "standalone"
	}
	return "cluster"
}

func reportCluster(s *Server, r *report) {
	cluster := s.config.Cluster
	if cluster == nil {
		r.text("cluster_enabled", "0")
		return
	}
	r.text("cluster_enabled", "1")
	r.text("cluster_node", "%s", cluster.Name())
	r.gauge("cluster_term", int64(cluster.Term()))
	r.gauge("cluster_applied_index", int64(cluster.Applied()))
	members := cluster.Members()
	r.gauge("cluster_members", int64(len(members)))
	r.gauge("cluster_members_live", int64(len(s.liveShards())))
	quota, policy := s.engine.Cache.Quota(), keyspace.AllKeysLRU
	if quota.Strict {
		policy = keyspace.NoEviction
	}
	r.text("cluster_maxmemory_policy", "%s", policy)
	r.gauge("cluster_cache_limit_bytes", quota.Bytes)
	r.gauge("cluster_write_limit_bytes", s.writeBytes())
	r.gauge("cluster_retention_ms", s.engine.Feeds.Retention().Milliseconds())
	var lagging int64
	for _, m := range members {
		if m.Lagging {
			lagging++
		}
	}
	r.gauge("cluster_members_lagging", lagging)
	for _, m := range members {
		if m.Leader {
			r.text("cluster_leader", "%s", m.Name)
		}
	}
}

// broadcast passes a PUBLISH to the other nodes. Its reply waits in the output
// until the log has the message, so a pipeline shares the wait, and a publisher
// cannot outrun the cluster.
func (c *conn) broadcast(channel, message []byte) error {
	cluster := c.server.config.Cluster
	if cluster == nil {
		return nil
	}
	if err := cmp.Or(c.server.checkWriteSize(len(channel)+len(message)), c.server.engine.Readable()); err != nil {
		return err
	}
	sent := cluster.Broadcast(engine.Message{Channel: bytes.Clone(channel), Payload: bytes.Clone(message)})
	if refused, ok := sent.(engine.Failed); ok {
		return refused.Err
	}
	c.work.writes.unsynced = append(c.work.writes.unsynced, sent)
	return nil
}
