package admincmd

import (
	"feedline/engine"
	"feedline/server/stats"
)

// Cluster is the group of nodes that a server belongs to.
type Cluster interface {
	Name() string
	// Term counts elections.
	Term() uint64
	// Applied is the index of the last log entry in this node's data.
	Applied() uint64
	// Version says which operations every member knows.
	Version() engine.Version
	// Members is sorted by name.
	Members() []engine.Member

	Add(name, peerAddress string) error
	Promote(name string) error
	Remove(name string) error
}

// mode is how the server presents itself in HELLO and INFO.
func (a *Admin) mode() string {
	if a.Cluster == nil {
		return "standalone"
	}
	return "cluster"
}

func (a *Admin) reportCluster(r *stats.Report) {
	cluster := a.Cluster
	if cluster == nil {
		r.Text("cluster_enabled", "0")
		return
	}
	r.Text("cluster_enabled", "1")
	r.Text("cluster_node", "%s", cluster.Name())
	r.Gauge("cluster_term", int64(cluster.Term()))
	r.Gauge("cluster_version", int64(cluster.Version()))
	r.Gauge("cluster_applied_index", int64(cluster.Applied()))
	members := cluster.Members()
	r.Gauge("cluster_members", int64(len(members)))
	r.Gauge("cluster_members_live", int64(len(a.liveShards())))
	limit := a.Server.Engine.Cache.Limit()
	r.Text("cluster_maxmemory_policy", "%s", limit.Policy)
	r.Gauge("cluster_cache_limit_bytes", limit.Bytes)
	r.Gauge("cluster_write_limit_bytes", a.Server.WriteBytes())
	r.Gauge("cluster_retention_ms", a.Server.Engine.Feeds.Retention().Milliseconds())
	var lagging int64
	for _, m := range members {
		if m.Lagging {
			lagging++
		}
	}
	r.Gauge("cluster_members_lagging", lagging)
	for _, m := range members {
		if m.Leader {
			r.Text("cluster_leader", "%s", m.Name)
		}
	}
}
