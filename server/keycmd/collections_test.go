package keycmd_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

func TestListCommands(t *testing.T) {
	nodetest.Script(t, nodetest.Start(t).Dial(), `
		LPUSHX l a -> :0
		LPUSH l b a -> :2
		RPUSH l c a d -> :5
		LINSERT l AFTER c x -> :6
		LINSERT l BEFORE nothing x -> :-1
		LSET l -1 e -> +OK
		LSET l 6 e -> -ERR index out of range
		LRANGE l 0 -1 -> [a b c x a e]
		LPOS l a RANK -1 COUNT 0 -> [:4 :0]
		LPOS l x MAXLEN 3 -> nil
		LREM l -1 a -> :1
		LINDEX l -2 -> x
		RPOPLPUSH l l -> e
		LMOVE l m LEFT RIGHT -> e
		LMPOP 2 nothing l RIGHT COUNT 2 -> [l [x c]]
		LPOP l 0 -> []
		LTRIM l 1 5 -> +OK
		SADD l x -> `+wrongType+`
		RPOP l 5 -> [b]
		LLEN l -> :0
		BLPOP l -1 -> -ERR timeout is negative
		KEYS * -> [m]`)
}

func TestSetCommands(t *testing.T) {
	nodetest.Script(t, nodetest.Start(t).Dial(), `
		SADD a 3 -1 20 3 -> :3
		SADD b 20 4 -> :2
		SMEMBERS a -> [-1 3 20]
		SMISMEMBER a 3 03 -> [:1 :0]
		SUNION a b nothing -> [-1 3 4 20]
		SINTER a b -> [20]
		SINTERCARD 1 a LIMIT 2 -> :2
		SDIFFSTORE a a b -> :2
		SMOVE a c 3 -> :1
		SRANDMEMBER c -3 -> [3 3 3]
		SSCAN b 0 MATCH 2* -> [0 [20]]
		SREM b 4 5 -> :1
		SPOP b -> 20
		SINTERSTORE c a b -> :0
		SCARD a -> :1
		KEYS * -> [a]`)
}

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
