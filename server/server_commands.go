package server

import (
	"strconv"

	"feedline/engine/refusal"
)

func init() {
	register("server", []command{
		{
			name: "TIME", arity: 1, flags: flagFast, read: serverTime,
			summary: "Replies with the Unix time in seconds and microseconds, to the millisecond.", cost: "O(1)",
		},
		{
			name: "ROLE", arity: 1, flags: flagFast, read: role,
			summary: "Replies `master`, since every node takes writes.", cost: "O(1)",
		},
	})
	register("cluster", []command{{
		name: "CLUSTER", syntax: "subcommand", arity: -2, read: refuseCluster,
		summary: "Is refused on a single node.", cost: "O(1)",
	}})
}

// errNoCluster has Redis's wording, by which clients know to treat the server as a single node.
const errNoCluster = refusal.Error("ERR This instance has cluster support disabled")

func refuseCluster(*conn, [][]byte) error { return errNoCluster }

func serverTime(c *conn, _ [][]byte) error {
	c.bulkStrings(strconv.FormatInt(c.now/1000, 10), strconv.FormatInt(c.now%1000*1000, 10))
	return nil
}

func role(c *conn, _ [][]byte) error {
	c.array(3)
	c.bulkString("master")
	c.integer(0)
	c.array(0)
	return nil
}
