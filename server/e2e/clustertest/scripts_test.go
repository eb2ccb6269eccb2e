package clustertest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScriptsLeaveEveryNodeAlike(t *testing.T) {
	c := startCluster(t, patient)
	leader, follower, absent := c.roles()
	sha := leader.do("SCRIPT", "LOAD", `
		redis.call('FFOLLOW', 'bob', 'ann')
		redis.call('FPUBLISH', 'ann', tostring({}) .. math.random())
		for _, read in ipairs{{'TIME'}, {'FSTATS', 'bob'}, {'FTIMELINE', 'bob'}, {'FRANK', 'bob', 'COUNT', 1}, {'KEYS', '*'}} do
			redis.call('APPEND', 'seen', cmsgpack.pack(redis.call(unpack(read))))
		end
		while ARGV[1] do
			redis.call('INCR', 'rounds')
			redis.call('FTIMELINE', 'bob')
		end`).Text
	require.Equal(t, "nil", follower.do("EVALSHA", sha, "0").String())
	follower.do("FTIMELINE", "bob") // only this node has an inbox
	c.kill(absent)
	require.Equal(t, "nil", leader.do("EVALSHA", sha, "0").String())
	require.Contains(t, follower.do("EVALSHA", sha, "0", "for ever").Text, "passed its budget")
	c.restart(absent)
	c.requireSameData()
}
