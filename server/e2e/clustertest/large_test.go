package clustertest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAWriteIsAtMostA64thOfMaxmemory(t *testing.T) {
	const limit, refused = 256 << 20 / 64, "OOM a write or transaction may carry at most 4194304 bytes"
	c := startCluster(t)
	_, follower, absent := c.roles()
	c.kill(absent) // it will be sent several of the largest entries at once
	value := strings.Repeat("v", limit-1)
	for _, key := range []string{"a", "b", "c"} {
		follower.insist("+OK", "SET", key, value)
	}
	require.Contains(t, follower.do("SET", "dd", value).Text, refused)
	require.Contains(t, follower.do("PUBLISH", "news", value).Text, refused)
	require.Equal(t, ":0", follower.do("EXISTS", "dd").String())
	c.restart(absent)
	c.requireSameData()
	require.NotContains(t, absent.Log(), "restored the leader's snapshot")
}
