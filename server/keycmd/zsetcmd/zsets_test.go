package zsetcmd_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

const wrongType = "-WRONGTYPE Operation against a key holding the wrong kind of value"

func addScored(c *nodetest.Conn, key string, count int) nodetest.Reply {
	return c.Do(append([]string{"ZADD", key}, nodetest.Numbered(count, "%d", "m%d")...)...)
}

func TestSortedSetCommands(t *testing.T) {
	nodetest.Script(t, nodetest.Start(t).Dial(), `
		ZADD z 1 a 2.5 b -inf c 1e-7 d -> :4
		ZADD z GT CH 0 a 3 b -> :1
		ZINCRBY z inf c -> -ERR resulting score is not a number (NaN)
		ZRANGE z 0 -1 WITHSCORES -> [c -inf d 1e-7 a 1 b 3]
		ZRANGE z +inf (1e-7 BYSCORE REV LIMIT 1 5 -> [a]
		ZREVRANK z a WITHSCORE -> [:1 1]
		SADD s a x -> :2
		ZINTERSTORE both 2 z s WEIGHTS 2 5 -> :1
		ZUNION 2 both s AGGREGATE MAX WITHSCORES -> [x 1 a 7]
		ZDIFF 2 s z -> [x]
		ZRANDMEMBER both -2 -> [a a]
		ZMPOP 2 missing z MAX COUNT 2 -> [z [[b 3] [a 1]]]
		ZREMRANGEBYSCORE z -inf +inf -> :2
		EXISTS z -> :0
		ZCARD s -> `+wrongType)
}

func TestMembersOfALargeRemovedRangeAreGoneAtOnceAndCanComeBack(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	require.EqualValues(t, 20_000, addScored(c, "z", 20_000).Int())
	c.Expect("ZREMRANGEBYRANK z 1 -2", ":19998")
	n.PowerLoss()
	c = n.Dial()
	nodetest.Script(t, c, `
		ZMSCORE z m0 m1 m9000 m19999 -> [0 nil nil 19999]
		ZADD z 9000 m9000 5 m9001 -> :2
		ZREM z m9002 -> :0`)
	require.Len(t, c.Do("ZSCAN", "z", "0", "COUNT", "100000").Items[1].Items, 8)
	for range 2 { // these writes collect the garbage
		require.EqualValues(t, 8000, c.Do(append([]string{"ZADD", "z"}, nodetest.Numbered(8000, "1.%d", "other%d")...)...).Int())
		c.Expect("ZREMRANGEBYSCORE z 1 2", ":8000")
	}
	c.Expect("ZMSCORE z m9000 m9001 m9002", "[9000 5 nil]")
	c.Expect("ZRANGE z 0 -1", "[m0 m9001 m9000 m19999]")
}

func TestRandomScoredMembersAreDistinct(t *testing.T) {
	c := nodetest.Start(t).Dial()
	addScored(c, "z", 500)
	for _, count := range []int{1, 250, 500} {
		seen := map[string]bool{}
		for _, member := range c.Do("ZRANDMEMBER", "z", strconv.Itoa(count)).Items {
			seen[member.Text] = true
		}
		require.Len(t, seen, count)
	}
}

func TestWaitersGetScoredMembersInOrder(t *testing.T) {
	n := nodetest.Start(t)
	c, first, second := n.Dial(), n.Dial(), n.Dial()
	first.Send("BZPOPMIN", "other", "z", "0")
	nodetest.AwaitWaiters(t, c, 1)
	second.Send("BZMPOP", "0", "1", "z", "MIN")
	nodetest.AwaitWaiters(t, c, 2)
	c.Expect("ZADD z 1 a 2 b 3 c", ":3")
	require.Equal(t, "[z a 1]", first.Receive().String())
	require.Equal(t, "[z [[b 2]]]", second.Receive().String())
	c.Expect("ZRANGE z 0 -1", "[c]")
}
