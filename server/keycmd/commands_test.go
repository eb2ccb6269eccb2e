package keycmd_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

const wrongType = "-WRONGTYPE Operation against a key holding the wrong kind of value"

func TestStringCommands(t *testing.T) {
	c := nodetest.Start(t).Dial()
	nodetest.Script(t, c, `
		SET a 1 XX -> nil
		SET a 1 NX GET -> nil
		SET a 2 NX GET -> 1
		SET a 1 NX XX -> -ERR syntax error
		SET a 1 EX 0 -> -ERR invalid expire time in 'set' command
		INCRBY a 41 -> :42
		INCRBY a 9223372036854775807 -> -ERR increment or decrement would overflow
		APPEND a .1 -> :4
		DECR a -> -ERR value is not an integer or out of range
		INCRBYFLOAT a -42 -> 0.1
		INCRBYFLOAT a 0.2 -> 0.3
		SETRANGE a 1 bcd -> :4
		GETRANGE a -3 -2 -> bc
		SETRANGE a 67108864 x -> -ERR string exceeds maximum allowed size (proto-max-bulk-len)
		MSETNX b 1 a 1 -> :0
		MSET b 1 c 2 b 3 -> +OK
		HSET h f v -> :1
		MGET a b nothing h -> [0bcd 3 nil nil]
		GETSET h x -> `+wrongType+`
		GETDEL b -> 3
		EXISTS a a b -> :2
		RENAMENX a c -> :0
		RENAME b c -> -ERR no such key
		KEYS [a-b] -> [a]
		SELECT 1 -> +OK
		DBSIZE -> :0`)
	require.Contains(t, c.Do("SET", strings.Repeat("k", 64<<10+1), "v").Text, "a key or field is at most 65536 bytes")
	require.Equal(t, "+OK", c.Do("SET", strings.Repeat("k", 64<<10), "v").String())
}

func TestLongStringsAreEditedInPlace(t *testing.T) {
	for _, size := range []int{0, 16 << 10, 1 << 20, 1<<20 + 1} {
		n := nodetest.Start(t)
		c, random := n.Dial(), rand.New(rand.NewPCG(uint64(size), 0))
		want := bytes.Repeat([]byte("0123456"), size)[:size]
		c.Do("SET", "old", string(want), "EX", "100")
		for i := range 40 {
			text, offset := strings.Repeat(strconv.Itoa(i%10), 1+random.IntN(40<<10)), len(want)
			if i%2 == 0 {
				c.Send("APPEND", "old", text)
			} else {
				offset = random.IntN(len(want) + 100<<10)
				c.Send("SETRANGE", "old", strconv.Itoa(offset), text)
			}
			want = append(want, make([]byte, max(offset+len(text)-len(want), 0))...)
			copy(want[offset:], text)
			require.EqualValues(t, len(want), c.Receive().Int())
			from := random.IntN(len(want))
			got := c.Do("GETRANGE", "old", strconv.Itoa(from), strconv.Itoa(from+50_000)).Text
			require.True(t, got == string(want[from:min(from+50_001, len(want))]), "size %d, step %d", size, i)
		}
		c.Expect("RENAME old new", "+OK")
		n.PowerLoss()
		c = n.Dial()
		c.Expect("TTL new", ":100")
		require.True(t, c.Do("MGET", "old", "new").Items[1].Text == string(want))
		require.True(t, c.Do("GETDEL", "new").Text == string(want))
		require.Zero(t, nodetest.InfoNumber(t, c, "cache_used_bytes"))
	}
}

func TestHashesOfEverySize(t *testing.T) {
	for _, size := range []int{3, 128, 129, 5000} {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			n := nodetest.Start(t)
			c := n.Dial()
			require.EqualValues(t, size, nodetest.SetFields(c, "old", size).Int())
			nodetest.Script(t, c, `
				HSET old f0 changed f1 1 -> :0
				HINCRBY old f1 2 -> :3
				HINCRBY old f0 2 -> -ERR hash value is not an integer
				HDEL old f2 f2 nothing -> :1
				RENAME old h -> +OK
				HSET old f0 other -> :1`)
			n.PowerLoss()
			c = n.Dial()
			nodetest.Script(t, c, `
				HMGET h f0 f1 f2 -> [changed 3 nil]
				HGETALL old -> [f0 other]
				HLEN h -> :`+strconv.Itoa(size-1)+`
				GET h -> `+wrongType)
			all := map[string]string{}
			for pair := range slices.Chunk(c.Do("HGETALL", "h").Items, 2) {
				all[pair[0].Text] = pair[1].Text
			}
			require.Len(t, all, size-1)
			require.Equal(t, "changed", all["f0"])
			nodetest.Script(t, c, `
				DEL h old -> :2
				HSET h b 1 a 2 -> :2
				HGETALL h -> [b 1 a 2]
				HDEL h a b -> :2
				DBSIZE -> :0`)
			require.Zero(t, nodetest.InfoNumber(t, c, "cache_used_bytes"))
		})
	}
}

func TestExpiryIsExactAndSurvivesPowerLoss(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	nodetest.SetFields(c, "hash", 200)
	nodetest.Script(t, c, `
		SET a 1 PX 10500 -> +OK
		INCR a -> :2
		SET a 3 KEEPTTL -> +OK
		TTL a -> :11
		SETEX renewed 10 x -> +OK
		EXPIRE renewed 5 GT -> :0
		GETEX renewed EX 100 -> x
		SETEX kept 10 x -> +OK
		PERSIST kept -> :1
		EXPIRE hash 10 -> :1
		RENAME hash moved -> +OK`)
	n.PowerLoss()
	c = n.Dial()
	require.Contains(t, c.Do("INFO", "keyspace").Text, "db0:keys=4,expires=3,")
	n.Clock.Advance(10500 * time.Millisecond)
	nodetest.Script(t, c, `
		PTTL a -> :0
		HLEN moved -> :0`)
	n.Clock.Advance(time.Millisecond)
	nodetest.Script(t, c, `
		MGET a renewed kept -> [nil x x]
		TTL a -> :-2
		TTL kept -> :-1
		KEYS a -> []`)
	nodetest.Eventually(t, func() bool { return nodetest.InfoNumber(t, c, "expired_keys") == 2 })
	c.Expect("DBSIZE", ":2")
}

func TestKeysThatNobodyReadsExpire(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	const keys = 2000
	for _, key := range nodetest.Numbered(keys, "k%d") {
		c.Send("SET", key, "v", "EX", "1")
	}
	for range keys {
		c.Receive()
	}
	n.Restart()
	n.Clock.Advance(2 * time.Second)
	c = n.Dial()
	nodetest.Eventually(t, func() bool { return c.Do("DBSIZE").Int() == 0 })
	require.Zero(t, nodetest.InfoNumber(t, c, "cache_used_bytes"))
}

func TestHitsAndMissesAreCounted(t *testing.T) {
	c := nodetest.Start(t).Dial()
	c.Do("SET", "a", "1")
	c.Do("MGET", "a", "b", "a")
	c.Do("HGET", "b", "f")
	require.EqualValues(t, 2, nodetest.InfoNumber(t, c, "keyspace_hits"))
	require.EqualValues(t, 2, nodetest.InfoNumber(t, c, "keyspace_misses"))
}

func TestFlushClearsOneDatabaseOrAll(t *testing.T) {
	n := nodetest.Start(t)
	nodetest.Script(t, n.Dial(), `
		SET a 0 -> +OK
		SELECT 1 -> +OK
		MSET a 1 b 1 -> +OK
		MULTI -> +OK
		SET before 1 -> +QUEUED
		FLUSHDB -> +QUEUED
		SETNX a after -> +QUEUED
		KEYS * -> +QUEUED
		EXEC -> [+OK +OK :1 [a]]
		MGET a b before -> [after nil nil]`)
	n.PowerLoss()
	nodetest.Script(t, n.Dial(), `
		GET a -> 0
		SELECT 1 -> +OK
		MGET a b before -> [after nil nil]
		FLUSHALL -> +OK
		SELECT 0 -> +OK
		GET a -> nil`)
}

func TestScansReturnEveryStableNameOnce(t *testing.T) {
	for _, family := range []struct{ scan, set, remove []string }{
		{[]string{"SCAN"}, []string{"MSET"}, []string{"DEL"}},
		{[]string{"HSCAN", "h"}, []string{"HSET", "h"}, []string{"HDEL", "h"}},
	} {
		n := nodetest.Start(t)
		c := n.Dial()
		c.Do(append(family.set, nodetest.Numbered(1000, "stable%d", "v%d", "gone%d", "v%d")...)...)
		var seen []string
		for page, cursor := 0, "0"; page == 0 || cursor != "0"; page++ {
			reply := c.Do(append(family.scan, cursor, "MATCH", "stable*", "COUNT", "37")...)
			cursor = reply.Items[0].Text
			for i := 0; i < len(reply.Items[1].Items); i += len(family.scan) {
				seen = append(seen, reply.Items[1].Items[i].Text)
			}
			c.Do(append(family.set, fmt.Sprint("new", page), "v")...)
			c.Do(append(family.remove, fmt.Sprint("gone", page))...)
			if page == 20 {
				n.Restart()
				c = n.Dial()
			}
		}
		require.ElementsMatch(t, nodetest.Numbered(1000, "stable%d"), seen)
	}
}

func TestAFieldNamedTwiceIsRemovedOnceFromALargeHash(t *testing.T) {
	c := nodetest.Start(t).Dial()
	nodetest.SetFields(c, "h", 200)
	nodetest.Script(t, c, `
		HDEL h f7 missing f3 f7 -> :2
		HLEN h -> :198
		HMGET h f3 f4 f7 -> [nil v4 nil]`)
}

func TestKeysThatChangeOftenSurvivePowerLossAndGiveBackTheirLog(t *testing.T) {
	n, names, rounds := nodetest.Start(t), nodetest.Numbered(50, "counter%d"), 0
	logged := func() bool { held, _, _ := n.Engine.Cache.Logged(); return held > 0 }
	losePower := func() {
		n.PowerLoss()
		want := slices.Repeat([]int{rounds}, len(names))
		n.Dial().Expect("MGET "+strings.Join(names, " "), fmt.Sprint(want))
	}
	countUntilLogged := func() {
		c := n.Dial()
		nodetest.Eventually(t, func() bool {
			var pipeline strings.Builder
			for _, name := range names {
				pipeline.WriteString(nodetest.Encode("INCR", name))
			}
			c.SendRaw(pipeline.String())
			rounds++
			nodetest.ExpectNext(t, c, slices.Repeat([]string{fmt.Sprint(":", rounds)}, len(names))...)
			return logged()
		})
	}
	countUntilLogged()
	losePower()
	countUntilLogged()
	nodetest.Eventually(t, func() bool { return !logged() })
	n.Dial().Expect("SET synced 1", "+OK")
	losePower()
	require.False(t, logged())
}
