package admincmd

import (
	"crypto/sha256"
	"fmt"
	"net"
	"slices"
	"strconv"

	"feedline/engine"
	"feedline/engine/refusal"
	"feedline/server/command"
)

// errNoCluster has Redis's wording, by which clients tell a single node.
const errNoCluster = refusal.Error("ERR This instance has cluster support disabled")

func (a *Admin) clusterCommands() []command.Command {
	family := []command.Command{{
		Name: "CLUSTER SLOTS", Arity: 2, Flags: command.ReadsData, Read: a.clusterSlots,
		Summary: "Lists the slot ranges, each with the live node that serves it.", Cost: "O(nodes)",
	}, {
		Name: "CLUSTER SHARDS", Arity: 2, Flags: command.ReadsData, Read: a.clusterShards,
		Summary: "Lists the live nodes, each with its slots.", Cost: "O(nodes)",
	}, {
		Name: "CLUSTER NODES", Arity: 2, Read: a.clusterNodes,
		Summary: "Describes the nodes and their slots, in Redis's text format.", Cost: "O(nodes)",
	}, {
		Name: "CLUSTER INFO", Arity: 2, Read: a.clusterInfo,
		Summary: "Says whether this node is serving, and how large the cluster is.", Cost: "O(nodes)",
	}, {
		Name: "CLUSTER KEYSLOT", Syntax: "key", Arity: 3, Read: clusterKeySlot,
		Summary: "Replies with the slot of a user or cache key.", Cost: "O(key length)",
	}, {
		Name: "CLUSTER MYID", Arity: 2, Read: a.clusterMyID,
		Summary: "Replies with this node's id.", Cost: "O(1)",
	}, {
		Name: "CLUSTER MEMBERS", Arity: 2, Flags: command.Admin | command.ReadsData, Read: a.clusterMembers,
		Summary: "Lists each member's name, addresses, role, liveness, log position and slot count.", Cost: "O(nodes)",
	}, {
		Name: "CLUSTER ADD", Syntax: "name host:port", Arity: 4, Flags: command.Admin, Read: a.clusterAdd,
		Summary: "Adds a node that was started with `--join` as a read replica, or changes a member's peer address.", Cost: "O(1)",
	}, {
		Name: "CLUSTER PROMOTE", Syntax: "name", Arity: 3, Flags: command.Admin, Read: a.clusterPromote,
		Summary: "Makes a read replica that has caught up a voter.", Cost: "O(1)",
	}, {
		Name: "CLUSTER REMOVE", Syntax: "name", Arity: 3, Flags: command.Admin, Read: a.clusterRemove,
		Summary: "Removes a member, unless the live voters that remain would be no majority.", Cost: "O(1)",
	}}
	for _, name := range []string{"READONLY", "READWRITE", "ASKING"} {
		family = append(family, command.Command{
			Name: name, Arity: 1, Flags: command.Fast, Read: allowAnySlot,
			Summary: "Accepted from cluster clients. Every node serves every slot already.", Cost: "O(1)",
		})
	}
	for i := 0; a.Cluster == nil && i < len(family); i++ {
		family[i].Read = func(*command.Call, [][]byte) error { return errNoCluster }
	}
	return command.Group("cluster", 0, family)
}

func allowAnySlot(c *command.Call, _ [][]byte) error {
	c.OK()
	return nil
}

// nodeID has the 40 hexadecimal digits that clients expect.
func nodeID(name string) string { return fmt.Sprintf("%.20x", sha256.Sum256([]byte(name))) }

func (a *Admin) shards() []shard { return divideSlots(a.Cluster.Members()) }

func (a *Admin) liveShards() []shard {
	return slices.DeleteFunc(a.shards(), func(s shard) bool { return !s.Live })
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

func (a *Admin) clusterSlots(c *command.Call, _ [][]byte) error {
	type owned struct {
		slotRange
		owner engine.Member
	}
	var ranges []owned
	for _, s := range a.shards() {
		for _, r := range s.slots {
			ranges = append(ranges, owned{r, s.Member})
		}
	}
	slices.SortFunc(ranges, func(a, b owned) int { return a.first - b.first })
	c.Array(len(ranges))
	for _, r := range ranges {
		host, port := splitAddress(r.owner.ClientAddress)
		c.Array(3)
		c.Integer(int64(r.first))
		c.Integer(int64(r.last))
		c.Array(4)
		c.BulkString(host)
		c.Integer(port)
		c.BulkString(nodeID(r.owner.Name))
		c.Map(0)
	}
	return nil
}

func (a *Admin) clusterShards(c *command.Call, _ [][]byte) error {
	portField := "port"
	if a.Server.Config.TLS != nil {
		portField = "tls-port"
	}
	shards := a.liveShards()
	c.Array(len(shards))
	for _, s := range shards {
		c.Map(2)
		c.BulkString("slots")
		c.Array(2 * len(s.slots))
		for _, r := range s.slots {
			c.Integer(int64(r.first))
			c.Integer(int64(r.last))
		}
		host, port := splitAddress(s.ClientAddress)
		c.BulkString("nodes")
		c.Array(1)
		c.Map(7)
		c.TextField("id", nodeID(s.Name))
		c.IntegerField(portField, port)
		c.TextField("ip", host)
		c.TextField("endpoint", host)
		c.TextField("role", "master")
		c.IntegerField("replication-offset", int64(s.Applied))
		c.TextField("health", "online")
	}
	return nil
}

// clusterNodes calls every node a master, since each takes writes for its slots.
func (a *Admin) clusterNodes(c *command.Call, _ [][]byte) error {
	var text []byte
	cluster := a.Cluster
	for _, s := range a.shards() {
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
	c.Verbatim(text)
	return nil
}

func (a *Admin) clusterInfo(c *command.Call, _ [][]byte) error {
	cluster, live := a.Cluster, len(a.liveShards())
	state, served := "ok", slotCount
	if c.Engine.Readable() != nil || live == 0 {
		state, served = "fail", 0
	}
	c.Verbatim(fmt.Appendf(nil, "cluster_state:%s\r\ncluster_slots_assigned:%d\r\ncluster_slots_ok:%d\r\n"+
		"cluster_slots_pfail:0\r\ncluster_slots_fail:%d\r\ncluster_known_nodes:%d\r\ncluster_size:%d\r\n"+
		"cluster_current_epoch:%[7]d\r\ncluster_my_epoch:%[7]d\r\n",
		state, slotCount, served, slotCount-served, len(cluster.Members()), live, cluster.Term()))
	return nil
}

func clusterKeySlot(c *command.Call, args [][]byte) error {
	c.Integer(int64(keySlot(args[2])))
	return nil
}

func (a *Admin) clusterMyID(c *command.Call, _ [][]byte) error {
	c.BulkString(nodeID(a.Cluster.Name()))
	return nil
}

func (a *Admin) clusterMembers(c *command.Call, _ [][]byte) error {
	shards := a.shards()
	c.Array(len(shards))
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
		c.Map(7)
		c.TextField("name", s.Name)
		c.TextField("role", role)
		c.TextField("state", state)
		c.TextField("peer", s.PeerAddress)
		c.TextField("client", s.ClientAddress)
		c.IntegerField("applied", int64(s.Applied))
		c.IntegerField("slots", s.slotsHeld())
	}
	return nil
}

func (a *Admin) clusterAdd(c *command.Call, args [][]byte) error {
	return okUnless(c, a.Cluster.Add(string(command.Excerpt(args[2])), string(args[3])))
}

func (a *Admin) clusterPromote(c *command.Call, args [][]byte) error {
	return okUnless(c, a.Cluster.Promote(string(command.Excerpt(args[2]))))
}

func (a *Admin) clusterRemove(c *command.Call, args [][]byte) error {
	return okUnless(c, a.Cluster.Remove(string(command.Excerpt(args[2]))))
}
