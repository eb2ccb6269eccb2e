package keycmd_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/server/nodetest"
)

func TestSwappedDatabasesKeepTheirRowsExpiriesAndWatches(t *testing.T) {
	n := nodetest.Start(t)
	c, watcher := n.Dial(), n.Dial()
	nodetest.SetFields(c, "large", 300)
	nodetest.Script(t, c, `
		SET k zero -> +OK
		SETEX brief 1 v -> +OK
		SELECT 1 -> +OK
		SET k one -> +OK`)
	watcher.Expect("WATCH k", "+OK")
	nodetest.Script(t, c, `
		MULTI -> +OK
		GET k -> +QUEUED
		SWAPDB 0 1 -> +QUEUED
		GET k -> +QUEUED
		HSET large new v -> +QUEUED
		HGET large f7 -> +QUEUED
		EXEC -> [one +OK zero :1 v7]`)
	watcher.Expect("MULTI", "+OK")
	require.True(t, watcher.Do("EXEC").Null)
	n.PowerLoss()
	c = n.Dial()
	n.Clock.Advance(2 * time.Second)
	nodetest.Script(t, c, `
		GET k -> one
		FLUSHDB -> +OK
		SELECT 1 -> +OK
		HLEN large -> :301
		HGET large new -> v`)
	nodetest.Eventually(t, func() bool { return c.Do("DBSIZE").Int() == 2 })
	var dump bytes.Buffer
	require.NoError(t, n.Engine.Export(&dump, nil))
	require.Contains(t, dump.String(), `"db":1,"key":"large","field":"f7","value":"v7"`)
}

func TestCopyIsApartFromItsSourceAndHasALimit(t *testing.T) {
	c := nodetest.Start(t).Dial()
	nodetest.SetFields(c, "h", keyspace.MaxCopiedRows)
	nodetest.Script(t, c, `
		HEXPIRE h 100 FIELDS 1 f1 -> [:1]
		COPY h twin -> :1
		HSET h f1 changed extra v -> :1
		HGET twin f1 -> v1
		HTTL twin FIELDS 2 f1 extra -> [:100 :-2]
		OBJECT ENCODING twin -> hashtable
		MOVE twin 1 -> :1`)
	require.Contains(t, c.Do("MOVE", "h", "1").Text, "at most 16000 fields")
	nodetest.Script(t, c, `
		DEL h -> :1
		SELECT 1 -> +OK
		HGET twin f15999 -> v15999`)
	require.Equal(t, nodetest.InfoNumber(t, c, "cache_used_bytes"), c.Do("MEMORY", "USAGE", "twin").Int())
}

func TestFieldsExpireAndTakeTheirKeyWithThem(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	const fields = 1025 // one more than a step of expiry removes
	nodetest.SetFields(c, "h", fields+1)
	c.Do(nodetest.WithItems("HEXPIRE h 1 FIELDS 1025", fields, "f#")...)
	c.Expect("HEXPIRE h 10 FIELDS 1 f1025", "[:1]")
	n.PowerLoss()
	c = n.Dial()
	var dump bytes.Buffer
	require.NoError(t, n.Engine.Export(&dump, nil))
	require.Equal(t, fields+1, strings.Count(dump.String(), "field_expires"))
	n.Clock.Advance(2 * time.Second)
	nodetest.Script(t, c, `
		HGETALL h -> [f1025 v1025]
		HRANDFIELD h -3 -> [f1025 f1025 f1025]
		HEXISTS h f0 -> :0
		HINCRBY h f1 5 -> :5
		HTTL h FIELDS 3 f0 f1 f1025 -> [:-2 :-1 :8]
		HDEL h f1 f2 -> :1`)
	nodetest.Eventually(t, func() bool { return c.Do("HLEN", "h").Int() == 1 })
	n.Clock.Advance(10 * time.Second)
	nodetest.Eventually(t, func() bool { return c.Do("DBSIZE").Int() == 0 })
	require.Zero(t, nodetest.InfoNumber(t, c, "cache_used_bytes"))
}

func TestRandomPicksAreMembersAndDistinctWhenAsked(t *testing.T) {
	c := nodetest.Start(t).Dial()
	for _, size := range []int{3, 256, 257} {
		nodetest.SetFields(c, "h", size)
		var picked []string
		for _, field := range c.Do("HRANDFIELD", "h", "1000").Items {
			picked = append(picked, field.Text)
		}
		require.ElementsMatch(t, nodetest.Numbered(size, "f%d"), picked)
	}
	c.Expect("MSET a 1 b 2", "+OK")
	seen := map[string]bool{}
	for range 200 {
		seen[c.Do("RANDOMKEY").Text] = true
	}
	require.Equal(t, map[string]bool{"a": true, "b": true, "h": true}, seen)
}

func TestBitsAndSketches(t *testing.T) {
	c := nodetest.Start(t).Dial()
	nodetest.Script(t, c, `
		SETBIT a 536870912 1 -> -ERR bit offset is not an integer or out of range
		SETBIT a 536870911 1 -> :0
		BITPOS a 1 -2 -> :536870911
		BITOP NOT b a -> -ERR BITOP takes strings of at most 8388608 bytes each and 33554432 in all
		BITFIELD b SET u8 131068 255 OVERFLOW SAT INCRBY i8 131068 -200 -> [:0 :-128]
		BITOP XOR c b missing -> :16385
		BITCOUNT c -> :1
		PFADD few x y z x -> :1
		PFADD few y -> :0
		PFCOUNT few b -> -WRONGTYPE Key is not a valid HyperLogLog string value.
		PFCOUNT few -> :3
		MSET x ohmytext y mynewtext -> +OK
		LCS x y -> mytext
		LCS a b -> -ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len`)
	c.Do(nodetest.WithItems("PFADD many", 20_000, "e#")...)
	c.Expect("PFMERGE few many", "+OK")
	require.InEpsilon(t, 20_003, c.Do("PFCOUNT", "few").Int(), 0.03)
}

func TestLargeCollectionsSurviveCopyMoveAndSwap(t *testing.T) {
	for _, kind := range []struct{ add, item, list string }{
		{"RPUSH", "element#", "LRANGE # 0 -1"}, {"SADD", "member#", "SMEMBERS #"}, {"ZADD", "# member#", "ZRANGE # 0 -1"},
	} {
		c := nodetest.Start(t).Dial()
		list := func(key string) nodetest.Reply {
			return c.Do(strings.Fields(strings.Replace(kind.list, "#", key, 1))...)
		}
		c.Do(nodetest.WithItems(kind.add+" source", 3000, kind.item)...)
		want := list("source")
		require.Len(t, want.Items, 3000, kind.add)
		nodetest.Script(t, c, `
			COPY source twin -> :1
			DEL source -> :1
			MOVE twin 3 -> :1
			SWAPDB 0 3 -> +OK`)
		require.Equal(t, want, list("twin"), kind.add)
		c.Do(nodetest.WithItems(kind.add+" twin", 3001, kind.item)...)
		require.Greater(t, len(list("twin").Items), 3000, kind.add)
	}
}
