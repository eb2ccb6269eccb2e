package clustertest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Which pages of a collection are dirty depends on a node's memory and on when it started.
func TestCollectionsAreAlikeOnMembersThatRestartOrJoinWithLessMemory(t *testing.T) {
	c := startCluster(t, patient, "--cluster-log-size=1kb", "--log-level=debug")
	leader, _, restarted := c.roles()
	changeUntilStopped := func() {
		leader.repeatUntilStopped("EVAL", `
			local n = redis.call('INCR', 'rounds')
			redis.call('HSET', 'hash', n, n)
			redis.call('ZADD', 'scores', n % 97, n)
			redis.call('SADD', 'set', 'member' .. n)
			redis.call('RPUSH', 'list', n)
			redis.call('XADD', 'stream', '*', 'n', n)
			if n % 100 == 0 then redis.call('COPY', 'scores', 'copy', 'REPLACE') end`, "0")
	}
	changeUntilStopped()
	changeUntilStopped()
	changed := leader.appliedIndex()
	for range 12 { // the log's size counts what has left its memory
		leader.insist("+OK", "SET", "filler", strings.Repeat("x", 1<<20))
	}
	eventually(t, "the log is cut", func() bool { return leader.logStart() > changed })
	c.flags = append(c.flags, "--maxmemory=96mb")
	require.Contains(t, c.join("small").Log(), "restored the leader's snapshot")
	c.kill(restarted)
	changeUntilStopped()
	c.restart(restarted)
	changeUntilStopped()
	c.requireSameData()
}
