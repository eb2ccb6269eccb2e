package keycmd_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/server/node"
	"feedline/server/nodetest"
)

const outOfMemory = "-OOM command not allowed when used memory > 'maxmemory'."

var kilobytes = strings.Repeat("v", 4<<10)

// flood pipelines a SET for each key, and returns how many were refused for lack of memory.
func flood(t *testing.T, c *nodetest.Conn, keys []string) (refused int) {
	var requests strings.Builder
	for _, key := range keys {
		requests.WriteString(nodetest.Encode("SET", key, kilobytes))
	}
	c.SendRaw(requests.String())
	for range keys {
		if reply := c.Receive().String(); reply != "+OK" {
			require.Equal(t, outOfMemory, reply)
			refused++
		}
	}
	return refused
}

func TestNoEvictionRefusesGrowthAndLosesNothing(t *testing.T) {
	n := nodetest.Start(t, nodetest.SmallCache(keyspace.NoEviction))
	c, late := n.Dial(), n.Dial()
	late.Expect("MULTI", "+OK")
	late.Expect("SET small 1", "+QUEUED")
	c.Expect("SETRANGE huge 8388608 v", outOfMemory)
	const keys = 2000
	stored := keys - flood(t, c, nodetest.Numbered(keys, "k%d"))
	require.InDelta(t, nodetest.InfoNumber(t, c, "cache_limit_bytes"), stored*len(kilobytes), 256<<10)
	late.Expect("EXEC", "-EXECABORT Transaction discarded because of: "+outOfMemory[1:])

	n.Restart()
	c = n.Dial()
	require.EqualValues(t, stored, c.Do("DBSIZE").Int())
	nodetest.Script(t, c, `
		HSET h f v -> `+outOfMemory+`
		INCR n -> `+outOfMemory+`
		STRLEN k0 -> :4096
		MULTI -> +OK
		SET small 1 -> `+outOfMemory+`
		EXEC -> -EXECABORT Transaction discarded because of previous errors.
		DEL k0 k1 -> :2
		SET small 1 -> +OK
		CONFIG SET maxmemory-policy allkeys-lfu -> -ERR CONFIG SET failed (possibly related to argument 'maxmemory-policy') - the policy must be noeviction, allkeys-lru, volatile-lru or volatile-ttl
		CONFIG SET maxmemory-policy allkeys-lru -> +OK
		CONFIG GET maxmemory-policy -> [maxmemory-policy allkeys-lru]`)
	require.Zero(t, flood(t, c, nodetest.Numbered(100, "more%d")))
}

func TestExpiredKeysMakeRoomAtOnce(t *testing.T) {
	n := nodetest.Start(t, nodetest.SmallCache(keyspace.NoEviction))
	c := n.Dial()
	for range 2 {
		for i := 0; c.Do("SETEX", strconv.Itoa(i), "1", strings.Repeat(kilobytes, 64)).String() != outOfMemory; i++ {
			require.Less(t, i, 100)
		}
		n.Clock.Advance(2 * time.Second)
		c.Expect("SETEX next 1 value", "+OK")
	}
}

func TestLRUKeepsUsedKeysUnderAFlood(t *testing.T) {
	n := nodetest.Start(t, nodetest.SmallCache(keyspace.AllKeysLRU))
	c := n.Dial()
	hot, stale := nodetest.Numbered(50, "hot%d"), nodetest.Numbered(500, "stale%d")
	flood(t, c, append(hot, stale...))
	n.Restart() // the stale keys are now in the store only
	c = n.Dial()
	limit := nodetest.InfoNumber(t, c, "cache_limit_bytes")
	for _, round := range nodetest.Numbered(5, "round%d") {
		require.EqualValues(t, len(hot), c.Do(append([]string{"TOUCH"}, hot...)...).Int())
		require.Zero(t, flood(t, c, nodetest.Numbered(500, round+":%d")))
		require.Less(t, nodetest.InfoNumber(t, c, "cache_used_bytes"), limit+512<<10)
	}
	require.Zero(t, c.Do(append([]string{"EXISTS"}, stale...)...).Int())
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "evicted_keys")+c.Do("DBSIZE").Int() == 550+5*500 })
	require.Greater(t, nodetest.InfoNumber(t, c, "cache_used_bytes"), limit*9/10)
	require.Less(t, nodetest.InfoNumber(t, c, "used_memory_cache"), limit*3/2)
}

func TestFlushAndEvictionLeaveFeedsAlone(t *testing.T) {
	n := nodetest.Start(t, nodetest.SmallCache(keyspace.NoEviction))
	c := n.Dial()
	require.NotZero(t, flood(t, c, nodetest.Numbered(1500, "k%d")))
	nodetest.Script(t, c, `
		FFOLLOW bob alice -> :1
		FPUBLISH alice hello ID 1 -> 1
		CONFIG SET maxmemory-policy allkeys-lru -> +OK`)
	require.Zero(t, flood(t, c, nodetest.Numbered(1500, "more%d")))
	nodetest.Script(t, c, `
		SELECT 1 -> +OK
		FPUBLISH alice again ID 2 -> 2
		FLUSHDB -> +OK
		FLUSHALL -> +OK`)
	n.PowerLoss()
	c = n.Dial()
	c.Expect("DBSIZE", ":0")
	require.Equal(t, "[2 1]", c.Do("FTIMELINE", "bob", "IDS").Items[2].String())
}

func TestKeysAreBoundedByTheCacheSizeAndNotByMemory(t *testing.T) {
	c := nodetest.Start(t, func(o *node.Options) { o.MaxMemory = 32 << 20 }).Dial()
	nodetest.Script(t, c, `
		CONFIG GET cache-size -> [cache-size 33554432]
		CONFIG SET maxmemory 33mb -> +OK
		CONFIG GET cache-size -> [cache-size 34603008]
		CONFIG SET cache-size 1gb -> +OK`)
	keys := nodetest.Numbered(9000, "k%d")
	require.Zero(t, flood(t, c, keys))
	for _, value := range c.Do(append([]string{"MGET"}, keys...)...).Items {
		require.Equal(t, kilobytes, value.Text)
	}
	require.Greater(t, nodetest.InfoNumber(t, c, "cache_used_bytes"), int64(33<<20))
	require.Less(t, nodetest.InfoNumber(t, c, "used_memory_cache"), int64(10<<20))
	c.Expect("CONFIG SET cache-size 0", "+OK")
	c.Expect("SET more 1", outOfMemory)
}

func TestVolatilePoliciesEvictOnlyKeysWithAnExpiry(t *testing.T) {
	for policy, survivor := range map[keyspace.Policy]string{keyspace.VolatileLRU: "used", keyspace.VolatileTTL: "late"} {
		n := nodetest.Start(t, nodetest.SmallCache(policy))
		c, large := n.Dial(), strings.Repeat(kilobytes, 128)
		require.Equal(t, "+OK", c.Do("SETEX", "late", "300", large).String())
		require.Equal(t, "+OK", c.Do("SETEX", "used", "100", large).String())
		require.Equal(t, "+OK", c.Do("SETEX", "other", "200", large).String())
		n.Restart()
		c = n.Dial()
		c.Expect("TOUCH used", ":1")
		const fitting = 1150 // beside one of the three
		require.Zero(t, flood(t, c, nodetest.Numbered(fitting, "k%d")))
		nodetest.Eventually(t, func() bool { return c.Do("DBSIZE").Int() == fitting+1 })
		c.Expect("EXISTS "+survivor, ":1")
		stored := fitting + 500 - flood(t, c, nodetest.Numbered(500, "more%d"))
		c.Expect("SET one more", outOfMemory)
		require.EqualValues(t, stored, c.Do("DBSIZE").Int())
		c.Expect("EXISTS late used other", ":0")
	}
}

func TestAWriteIsAtMostA32ndOfMaxmemory(t *testing.T) {
	const limit = 256 << 20 / 32
	const refused = "-OOM a write or transaction may carry at most 8388608 bytes under this maxmemory, and this one has 8388609"
	c, value := nodetest.Start(t).Dial(), strings.Repeat("v", limit-1)
	require.Equal(t, "+OK", c.Do("SET", "a", value).String())
	require.Equal(t, refused, c.Do("HSET", "h", "f", value).String())
	c.Expect("MULTI", "+OK")
	require.Equal(t, "+QUEUED", c.Do("SET", "b", value).String())
	nodetest.Script(t, c, `
		GET a -> +QUEUED
		DEL a -> `+refused+`
		EXEC -> -EXECABORT Transaction discarded because of previous errors.
		KEYS * -> [a]
		CONFIG SET maxmemory 512mb -> +OK`)
	require.Equal(t, ":1", c.Do("HSET", "h", "f", value).String())
}

// Together the replies are several times the clients' share of memory.
func TestManyClientsReadOneLargeStringAtOnce(t *testing.T) {
	n, value := nodetest.Start(t), strings.Repeat("0123456", 1<<20)
	require.Equal(t, "+OK", n.Dial().Do("SET", "a", value).String())
	var clients []*nodetest.Conn
	for range 16 {
		c := n.Dial()
		c.Send("GET", "a")
		clients = append(clients, c)
	}
	for i, c := range clients {
		require.True(t, c.Receive().Text == value, "client %d", i)
	}
}

func TestEvictionInvalidates(t *testing.T) {
	n := nodetest.Start(t, nodetest.SmallCache(keyspace.AllKeysLRU))
	c, writer := nodetest.TrackingClient(n, ""), n.Dial()
	writer.Expect("SET old 1", "+OK")
	c.Expect("GET old", "1")
	flood(t, writer, nodetest.Numbered(2000, "k%d"))
	nodetest.ExpectNext(t, c, ">[invalidate [old]]")
}
