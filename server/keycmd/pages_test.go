package keycmd_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// Each small change to a large collection leaves pages that only memory and the redo log have.
func TestChangedPagesAreCopiedSwappedDroppedAndRecovered(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	for _, kind := range []struct{ add, read, item string }{
		{"SADD", "SMEMBERS %s", "member:%d"}, {"ZADD", "ZRANGE %s 0 -1 WITHSCORES", "%d member:%d"},
		{"HSET", "HGETALL %s", "field:%d value:%d"}, {"RPUSH", "LRANGE %s 0 -1", "element:%d"},
	} {
		read := func(key string) string {
			return c.Do(strings.Fields(strings.Replace(kind.read, "%s", key, 1))...).String()
		}
		next := 10_000
		change := func(key string) string {
			for range 20 {
				next++
				c.Do(append([]string{kind.add, key}, strings.Fields(strings.ReplaceAll(kind.item, "%d", strconv.Itoa(next)))...)...)
			}
			return read(key)
		}
		for key, size := range map[string]int{"key": 2000, "few": 300, "many": 9000} {
			c.Do(append([]string{kind.add, key}, nodetest.Numbered(size, strings.Fields(kind.item)...)...)...)
			change(key)
		}
		want := change("key")
		nodetest.Script(t, c, `
			COPY key copy DB 1 -> :1
			SWAPDB 0 1 -> +OK`)
		require.Equal(t, want, read("copy"))
		wantCopy := change("copy")
		c.Expect("SELECT 1", "+OK")
		require.EqualValues(t, 2, c.Do("DEL", "few", "many").Int())
		require.Equal(t, want, read("key"))
		want = change("key")

		n.PowerLoss()
		c = n.Dial()
		require.Equal(t, wantCopy, read("copy"))
		c.Expect("SELECT 1", "+OK")
		require.Equal(t, want, read("key"))
		change("key")
		c.Expect("FLUSHALL", "+OK")
		n.PowerLoss()
		c = n.Dial()
		c.Expect("DBSIZE", ":0")
	}
}
