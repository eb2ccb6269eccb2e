package node

import (
	"cmp"
	"errors"
	"math"
	"net"
	"slices"

	"feedline/engine"
	"feedline/engine/cluster"
	"feedline/engine/keyspace"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/persist/raftlog"
)

// ClusterOptions make a node a member of a cluster.
type ClusterOptions struct {
	cluster.Config
	// Advertise is the address that cluster clients are given. If empty, it is
	// the one listened on, with the peer address's host in place of a wildcard.
	Advertise string
}

// openMember returns the store that the engine is to use.
func (n *Node) openMember(logMemoryBytes int64) (_ kv.Store, err error) {
	folder := raftlog.Folder{Dir: n.options.Dir, Store: n.Store, MemoryBytes: logMemoryBytes, Logger: n.options.Logger}
	if n.options.Cluster == nil {
		return n.Store, folder.CheckSingle()
	}
	config := n.options.Cluster.Config
	config.Dir, config.Logger = n.options.Dir, n.options.Logger
	if n.member, err = cluster.Open(n.Store, folder, config); err != nil {
		return nil, err
	}
	return n.member.Store(), nil
}

// startLog starts the engine's writes. In a cluster, other nodes' messages reach the server from here on.
func (n *Node) startLog() error {
	if n.member == nil {
		log, err := engine.NewLocalLog(n.Engine, n.options.Sync)
		if err == nil {
			n.Engine.Start(log)
		}
		return err
	}
	h := host{n}
	// A write that is prepared while the node loads can be sent once it serves. So nothing is removed until the cluster's limits are known.
	h.SetLimits(engine.Limits{Cache: keyspace.Limit{Bytes: math.MaxInt64, Policy: keyspace.NoEviction}, WriteBytes: h.Limits().WriteBytes})
	if err := n.member.Start(n.Engine, n.advertised(), h); err != nil {
		return err
	}
	n.Engine.Start(n.member)
	return nil
}

// host is the node as its cluster member sees it.
type host struct{ *Node }

func (h host) Deliver(m engine.Message) { h.Server.Hub.Deliver(m) }

func (h host) Limits() engine.Limits {
	return engine.Limits{
		Cache: h.Engine.Cache.OwnLimit(), Retention: h.options.Feeds.Retention,
		WriteBytes: h.splitMemory(cmp.Or(h.maxMemory.Load(), h.options.MaxMemory)).write,
	}
}

func (h host) SetLimits(limits engine.Limits) {
	h.Engine.Cache.ShareLimit(limits.Cache)
	h.Engine.Feeds.SetRetention(limits.Retention)
	h.Server.SetWriteBytes(limits.WriteBytes)
}

// closeStores undoes a start that failed.
func (n *Node) closeStores() (err error) {
	if n.member != nil {
		err = n.member.Close()
	}
	if n.Store != nil {
		err = errors.Join(err, n.Store.Close())
	}
	return err
}

func (n *Node) advertised() string {
	o := n.options.Cluster
	if o.Advertise != "" {
		return o.Advertise
	}
	host, port, _ := net.SplitHostPort(n.Addr())
	if net.ParseIP(host).IsUnspecified() {
		host, _, _ = net.SplitHostPort(o.Members[o.Name])
	}
	return net.JoinHostPort(host, port)
}

const errNoShare = refusal.Error("LOADING this node does not have its share of the keys yet")

// scanShare divides the keys among the live members. Until they all count this node as one, its share is still theirs.
func (n *Node) scanShare() (index, shares int, _ error) {
	live := slices.DeleteFunc(n.member.Members(), func(m engine.Member) bool { return !m.Live })
	if index = slices.IndexFunc(live, func(m engine.Member) bool { return m.Name == n.member.Name() }); index < 0 || live[index].Arriving {
		return 0, 0, errNoShare
	}
	return index, len(live), nil
}
