package clustertest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// repeatUntilStopped runs a script again and again on one budget, so that how many runs stand depends on what each is charged.
func (m *member) repeatUntilStopped(script ...string) {
	const runs = 4000
	t, conn := m.proxy.network.t, m.Dial()
	defer conn.Close()
	var reply nodetest.Reply
	eventually(t, m.name+" runs a transaction", func() bool {
		conn.Do("MULTI")
		for range runs {
			conn.Do(script...)
		}
		reply = conn.Do("EXEC")
		return reply.Kind != '-' || !isRetryable(reply.Text)
	})
	require.Len(t, reply.Items, runs, reply.Text)
	require.Equal(t, "nil", reply.Items[0].String())
	require.Contains(t, reply.Items[runs-1].Text, "passed its budget")
}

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
	follower.repeatUntilStopped("EVAL", "redis.call('INCR', 'rounds') redis.call('FTIMELINE', 'bob')", "0")
	c.restart(absent)
	c.requireSameData()
}
