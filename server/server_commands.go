package server

import "strconv"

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
}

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
