package server

import (
	"crypto/sha256"
	"fmt"
	"net"
	"slices"
	"strconv"

	"feedline/engine"
	"feedline/engine/refusal"
)

// errNoCluster has Redis's wording, by which clients tell a single node.
const errNoCluster = refusal.Error("ERR This instance has cluster support disabled")

func init() {
	family := []command{
		{
			name: "CLUSTER SLOTS", arity: 2, flags: flagData, read: clusterSlots,
			summary: "Lists the slot ranges, each with the live node that serves it.", cost: "O(nodes)",
		},
		{
			name: "CLUSTER SHARDS", arity: 2, flags: flagData, read: clusterShards,
			summary: "Lists the live nodes, each with its slots.", cost: "O(nodes)",
		},
		{
			name: "CLUSTER NODES", arity: 2, read: clusterNodes,
			summary: "Describes the nodes and their slots, in Redis's text format.", cost: "O(nodes)",
		},
		{
			name: "CLUSTER INFO", arity: 2, read: clusterInfo,
			summary: "Says whether this node is serving, and how large the cluster is.", cost: "O(nodes)",
		},
		{
			name: "CLUSTER KEYSLOT", syntax: "key", arity: 3, read: clusterKeySlot,
			summary: "Replies with the slot of a user or cache key.", cost: "O(key length)",
		},
		{
			name: "CLUSTER MYID", arity: 2, read: clusterMyID,
			summary: "Replies with this node's id.", cost: "O(1)",
		},
		{
			name: "CLUSTER MEMBERS", arity: 2, flags: flagAdmin | flagData, read: clusterMembers,
			summary: "Lists each member's name, addresses, role, liveness, log position and slot count.", cost: "O(nodes)",
		},
		{
			name: "CLUSTER ADD", syntax: "name host:port", arity: 4, flags: flagAdmin, read: clusterAdd,
			summary: "Adds a node that was started with `--join` as a read replica, or changes a member's peer address.", cost: "O(1)",
		},
		{
			name: "CLUSTER PROMOTE", syntax: "name", arity: 3, flags: flagAdmin, read: clusterPromote,
			summary: "Makes a read replica that has caught up a voter.", cost: "O(1)",
		},
		{
			name: "CLUSTER REMOVE", syntax: "name", arity: 3, flags: flagAdmin, read: clusterRemove,
			summary: "Removes a member, unless the live voters that remain would be no majority.", cost: "O(1)",
		},
	}
	for _, name := range []string{"READONLY", "READWRITE", "ASKING"} {
		family = append(family, command{
			name: name, arity: 1, flags: flagFast, read: allowAnySlot,
			summary: "Accepted from cluster clients. Every node serves every slot already.", cost: "O(1)",
		})
	}
	for i := range family {
		family[i].read = onlyInCluster(family[i].read)
	}
	register("cluster", family)
}

func onlyInCluster(handler readHandler) readHandler {
	return func(c *conn, args [][]byte) error {
		if c.server.config.Cluster == nil {
			return errNoCluster
		}
		return handler(c, args)
	}
}

func allowAnySlot(c *conn, _ [][]byte) error {
	c.ok()
	return nil
}

// nodeID has the 40 hexadecimal digits that clients expect.
func nodeID(name string) string { return fmt.Sprintf("%.20x", sha256.Sum256([]byte(name))) }

func (s *Server) shards() []shard { return divideSlots(s.config.Cluster.Members()) }

func (s *Server) liveShards() []shard {
	return slices.DeleteFunc(s.shards(), func(s shard) bool { return !s.Live })
}

// splitAddress gives port 0 for an address that is not known yet.
func splitAddress(address string) (host string, port int64) {
	host, digits, _ := net.SplitHostPort(address)
	port, _ = strconv.ParseInt(digits, 10, 64)
	return host, port
}

func (s shard) slotsHeld() (count int64) {
	for _, r := range s.slots {
		count += int64(r.last - r.first + 1)
	}
	return count
}

func clusterSlots(c *conn, _ [][]byte) error {
	type owned struct {
		slotRange
		owner engine.Member
	}
	var ranges []owned
	for _, s := range c.server.shards() {
		for _, r := range s.slots {
			ranges = append(ranges, owned{r, s.Member})
		}
	}
	slices.SortFunc(ranges, func(a, b owned) int { return a.first - b.first })
	c.array(len(ranges))
	for _, r := range ranges {
		host, port := splitAddress(r.owner.ClientAddress)
		c.array(3)
		c.integer(int64(r.first))
		c.integer(int64(r.last))
		c.array(4)
		c.bulkString(host)
		c.integer(port)
		c.bulkString(nodeID(r.owner.Name))
		c.mapOf(0)
	}
	return nil
}

func clusterShards(c *conn, _ [][]byte) error {
	portField := "port"
	if c.server.config.TLS != nil {
		portField = "tls-port"
	}
	shards := c.server.liveShards()
	c.array(len(shards))
	for _, s := range shards {
		c.mapOf(2)
		c.bulkString("slots")
		c.array(2 * len(s.slots))
		for _, r := range s.slots {
			c.integer(int64(r.first))
			c.integer(int64(r.last))
		}
		host, port := splitAddress(s.ClientAddress)
		c.bulkString("nodes")
		c.array(1)
		c.mapOf(7)
		c.textField("id", nodeID(s.Name))
		c.integerField(portField, port)
		c.textField("ip", host)
		c.textField("endpoint", host)
		c.textField("role", "master")
		c.integerField("replication-offset", int64(s.Applied))
		c.textField("health", "online")
	}
	return nil
}

// clusterNodes calls every node a master, since each takes writes for its slots.
func clusterNodes(c *conn, _ [][]byte) error {
	var text []byte
	cluster := c.server.config.Cluster
	for _, s := range c.server.shards() {
		flags, link := "master", "connected"
		if s.Name == cluster.Name() {
			flags = "myself,master"
		} else if !s.Live {
			flags, link = "master,fail", "disconnected"
		}
		host, port := splitAddress(s.ClientAddress)
		_, peerPort := splitAddress(s.PeerAddress)
		text = fmt.Appendf(text, "%s %s:%d@%d %s - 0 0 %d %s", nodeID(s.Name), host, port, peerPort, flags, cluster.Term(), link)
		for _, r := range s.slots {
			text = fmt.Appendf(text, " %d-%d", r.first, r.last)
		}
		text = append(text, '\n')
	}
	c.verbatim(text)
	return nil
}

func clusterInfo(c *conn, _ [][]byte) error {
	cluster, live := c.server.config.Cluster, len(c.server.liveShards())
	state, served := "ok", slotCount
	if c.server.engine.Readable() != nil || live == 0 {
		state, served = "fail", 0
	}
	c.verbatim(fmt.Appendf(nil, "cluster_state:%s\r\ncluster_slots_assigned:%d\r\ncluster_slots_ok:%d\r\n"+
		"cluster_slots_pfail:0\r\ncluster_slots_fail:%d\r\ncluster_known_nodes:%d\r\ncluster_size:%d\r\n"+
		"cluster_current_epoch:%[7]d\r\ncluster_my_epoch:%[7]d\r\n",
		state, slotCount, served, slotCount-served, len(cluster.Members()), live, cluster.Term()))
	return nil
}

func clusterKeySlot(c *conn, args [][]byte) error {
	c.integer(int64(keySlot(args[2])))
	return nil
}

func clusterMyID(c *conn, _ [][]byte) error {
	c.bulkString(nodeID(c.server.config.Cluster.Name()))
	return nil
}

func clusterMembers(c *conn, _ [][]byte) error {
	shards := c.server.shards()
	c.array(len(shards))
	for _, s := range shards {
		role, state := "replica", "down"
		if s.Leader {
			role = "leader"
		} else if s.Voter {
			role = "voter"
		}
		if s.Live {
			state = "live"
		} else if s.Running {
			state = "loading"
		}
		c.mapOf(7)
		c.textField("name", s.Name)
		c.textField("role", role)
		c.textField("state", state)
		c.textField("peer", s.PeerAddress)
		c.textField("client", s.ClientAddress)
		c.integerField("applied", int64(s.Applied))
		c.integerField("slots", s.slotsHeld())
	}
	return nil
}

func clusterAdd(c *conn, args [][]byte) error {
	return c.okUnless(c.server.config.Cluster.Add(string(excerpt(args[2])), string(args[3])))
}

func clusterPromote(c *conn, args [][]byte) error {
	return c.okUnless(c.server.config.Cluster.Promote(string(excerpt(args[2]))))
}

func clusterRemove(c *conn, args [][]byte) error {
	return c.okUnless(c.server.config.Cluster.Remove(string(excerpt(args[2]))))
}

func (c *conn) okUnless(err error) error {
	if err == nil {
		c.ok()
	}
	return err
}
