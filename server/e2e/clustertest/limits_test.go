package clustertest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// The small node founds the cluster, so it leads, and would choose what is evicted and pruned.
func TestASmallNodeDoesNotDecideWhatTheClusterKeeps(t *testing.T) {
	const keys, valueBytes = 40, 1 << 20 // the small node alone would keep 13
	c := newCluster(t, patient, "--maxmemory-policy=allkeys-lru", "--maxmemory=1gb")
	small := c.plan("small")
	c.spawn(small, "--cluster", memberList(small), "--maxmemory=96mb", "--cache-size=14mb", "--retention=1d")
	large := c.join("large", "--replica")
	info := func(m *member) string { return m.do("INFO").Text }
	eventually(t, "the small node has the cluster's limits", func() bool { return strings.Contains(info(small), "cluster_retention_ms:0\r") })

	value := strings.Repeat("v", valueBytes)
	for i := range keys {
		small.insist("+OK", "SET", fmt.Sprint("key", i), value)
	}
	require.Contains(t, large.do("SET", "key", value+value).Text, "OOM a write or transaction may carry at most 2097152 bytes")

	c.kill(large) // its limits count while it is down, and across a restart
	small.Stop()
	c.restart(small)
	small.insist("+OK", "SET", "last", value)
	require.EqualValues(t, keys+1, small.do("DBSIZE").Int())
	require.Len(t, small.do("GET", "key0").Text, valueBytes)
	require.Contains(t, info(small), "cluster_retention_ms:0\r")

	small.administer("remove", "large")
	eventually(t, "its own limits apply", func() bool { return small.do("DBSIZE").Int() < keys/2 })
	require.Contains(t, info(small), "cluster_retention_ms:86400000\r")
}

func TestANodeRemovesNothingUntilItKnowsTheClustersLimits(t *testing.T) {
	c := newCluster(t, "--maxmemory-policy=allkeys-lru", "--retention=1d")
	waiting := c.plan("a")
	c.spawn(waiting, "--join", "--cluster", memberList(waiting))
	require.Regexp(t, `(?s)cluster_maxmemory_policy:noeviction\r.*cluster_retention_ms:0\r`, waiting.do("INFO", "cluster").Text)
}

func TestSplitScansGiveEachKeyOnceOverTheNodes(t *testing.T) {
	c := newCluster(t, patient, "--split-scans")
	first := c.plan("a")
	c.spawn(first, "--cluster", memberList(first))
	members := []*member{first, c.join("b", "--replica")}
	keys := nodetest.Numbered(51, "k%d")
	first.insist("+OK", append([]string{"MSET"}, nodetest.Numbered(len(keys), "k%d", "v%d")...)...)
	for _, m := range members {
		eventually(t, "each node counts the other as live", func() bool { return m.do("WAIT", "1", "0").Text == "1" })
	}
	var scanned []string
	var size int64
	for _, m := range members {
		size += m.do("DBSIZE").Int()
		for _, key := range m.do("SCAN", "0", "COUNT", "100").Items[1].Items {
			scanned = append(scanned, key.Text)
		}
		require.Len(t, m.do("KEYS", "*").Items, len(keys))
	}
	require.ElementsMatch(t, keys, scanned)
	require.EqualValues(t, len(keys), size)
}

func TestWithSplitScansAReturningNodeNeverAnswersForAllKeys(t *testing.T) {
	c := newCluster(t, patient, "--split-scans")
	first := c.plan("a")
	c.spawn(first, "--cluster", memberList(first))
	returning := c.join("b", "--replica")
	first.insist("+OK", "MSET", "k1", "v", "k2", "v")
	c.restart(returning)
	conn := returning.Dial()
	size := conn.Do("DBSIZE")
	for start := time.Now(); size.Kind == '-' && time.Since(start) < nodetest.Patience; time.Sleep(time.Millisecond) {
		size = conn.Do("DBSIZE")
	}
	require.Equal(t, ":1", size.String())
}

func TestEvictionSparesKeysThatAnyNodeReads(t *testing.T) {
	const rounds, hot, cold = 10, 20, 100 // the cold keys fill the cache twice
	c := newCluster(t, patient, "--maxmemory-policy=allkeys-lru", "--cache-size=1mb")
	leader := c.plan("a")
	c.spawn(leader, "--cluster", memberList(leader))
	members := []*member{leader, c.join("b", "--replica")}
	// A node that stalls is not asked about its reads, so one attempt may fail.
	eventually(t, "both nodes' hot keys outlast the cold ones", func() bool {
		for _, m := range members {
			leader.insist("+OK", append([]string{"MSET"}, nodetest.Numbered(hot, m.name+"%d", "v%d")...)...)
		}
		for round := range rounds {
			pairs := nodetest.Numbered(cold, fmt.Sprint("cold", round, ":%d"), strings.Repeat("v", 2000)+"%d")
			members[round%2].insist("+OK", append([]string{"MSET"}, pairs...)...)
			for _, m := range members {
				if m.do(append([]string{"TOUCH"}, nodetest.Numbered(hot, m.name+"%d")...)...).Int() < hot {
					return false
				}
			}
		}
		return leader.do("DBSIZE").Int() < rounds*cold*3/4
	})
}
