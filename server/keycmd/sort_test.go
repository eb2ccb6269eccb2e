package keycmd_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

func TestSort(t *testing.T) {
	nodetest.Script(t, nodetest.Start(t).Dial(), `
		RPUSH l 10 2 1 -> :3
		SORT l -> [1 2 10]
		SORT_RO l ALPHA DESC LIMIT 1 5 -> [10 1]
		MSET w1 9 w2 -3 -> +OK
		SORT l BY w* GET # GET w* -> [2 -3 10 nil 1 9]
		ZADD z 1 b 2 a -> :2
		SORT z BY nosort DESC -> [a b]
		SORT z -> -ERR One or more scores can't be converted into double
		SORT z ALPHA STORE l -> :2
		LRANGE l 0 -1 -> [a b]
		COMMAND GETKEYS SORT l STORE b -> [l b]
		SORT nothing STORE l -> :0
		EXISTS l -> :0`)
}

func TestASortHoldsElementsUpToItsLimit(t *testing.T) {
	const limit, each = 8 << 20, 1 << 10
	c := nodetest.Start(t, func(o *node.Options) { o.MaxMemory = 64 << 20 }).Dial()
	element := strings.Repeat("x", each-64)
	for range limit / each / 1024 {
		c.Do(nodetest.WithItems("RPUSH l", 1024, element)...)
	}
	require.Len(t, c.Do("SORT", "l", "ALPHA").Items, limit/each)
	c.Do("RPUSH", "l", "a")
	require.Contains(t, c.Do("SORT", "l", "ALPHA").Text, "OOM a sort may hold at most 8388608 bytes")
	c.Expect("SORT l ALPHA LIMIT 0 1", "[a]")
}
