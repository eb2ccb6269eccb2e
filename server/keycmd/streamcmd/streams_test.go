package streamcmd_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace/streamtype"
	"feedline/server/node"
	"feedline/server/nodetest"
)

// addEntries adds the ids 1-0 to count-0.
func addEntries(t *testing.T, c *nodetest.Conn, count int, command string) {
	var requests strings.Builder
	for i := range count {
		requests.WriteString(nodetest.Encode(append(strings.Fields(command), strconv.Itoa(i+1), "event", "completed")...))
	}
	c.SendRaw(requests.String())
	for i := range count {
		require.Equal(t, strconv.Itoa(i+1)+"-0", c.Receive().String())
	}
}

func TestAGroupSurvivesACrashAndIdleEntriesAreClaimed(t *testing.T) {
	clock := nodetest.NewClock()
	n := nodetest.Start(t, func(o *node.Options) { o.Now = clock.Now })
	c := n.Dial()
	addEntries(t, c, 3, "XADD s")
	nodetest.Script(t, c, `
		XGROUP CREATE s g 0 -> +OK
		XACK s g 1 -> :0
		XDEL s 2 -> :1
		XLEN s -> :2`)
	c.Expect("XREADGROUP GROUP g ann STREAMS s >", "[[s [[1-0 [event completed]] [3-0 [event completed]]]]]")
	n.PowerLoss()
	clock.Advance(time.Second)
	now := strconv.FormatInt(clock.Now().UnixMilli(), 10)
	nodetest.Script(t, n.Dial(), `
		XPENDING s g - + 9 -> [[1-0 ann :1000 :1] [3-0 ann :1000 :1]]
		XAUTOCLAIM s g bo 1001 0 -> [0-0 [] []]
		XDEL s 1 -> :1
		XREADGROUP GROUP g ann COUNT 1 STREAMS s 0 -> [[s [[1-0 nil]]]]
		XAUTOCLAIM s g bo 1000 0 JUSTID -> [0-0 [3-0] [1-0]]
		XINFO CONSUMERS s g -> [[name ann pending :0 idle :0 inactive :1000] [name bo pending :1 idle :0 inactive :0]]
		XADD s * a b -> `+now+`-0
		XADD s * a b -> `+now+`-1
		XACK s g 3 3 -> :1`)
}

func TestACappedStreamStaysNearItsCap(t *testing.T) {
	c := nodetest.Start(t).Dial()
	addEntries(t, c, 2099, "XADD s MAXLEN ~ 1000")
	nodetest.Script(t, c, `
		XLEN s -> :1099
		XRANGE s - + COUNT 1 -> [[1001-0 [event completed]]]
		XADD s MAXLEN ~ 1000 2100 a b -> 2100-0
		XLEN s -> :1000
		XTRIM s MINID ~ 2000 LIMIT 250 -> :200
		XTRIM s MINID 2000 -> :699
		XREVRANGE s (2100 - COUNT 2 -> [[2100-0 [a b]] [2099-0 [event completed]]]
		XTRIM s MAXLEN ~ 0 -> :101
		TYPE s -> +stream`)
}

func TestADeliveryEndsAtItsLimitAndTheNextGoesOn(t *testing.T) {
	c := nodetest.Start(t).Dial()
	addEntries(t, c, streamtype.MaxDelivered+1, "XADD s")
	c.Expect("XGROUP CREATE s g 0", "+OK")
	for _, want := range []int{streamtype.MaxDelivered, 1} {
		require.Len(t, c.Do("XREADGROUP", "GROUP", "g", "c", "STREAMS", "s", ">").Items[0].Items[1].Items, want)
	}
	nodetest.Script(t, c, `
		XPENDING s g -> [:2001 1-0 2001-0 [[c 2001]]]
		XGROUP DESTROY s g -> :1
		XGROUP CREATE s g $ -> +OK
		XPENDING s g -> [:0 nil nil nil]`)
}

func TestEveryReaderAndOneConsumerOfEachGroupGetsANewEntry(t *testing.T) {
	n := nodetest.Start(t)
	c := n.Dial()
	c.Expect("XADD s 1 old entry", "1-0")
	c.Expect("XGROUP CREATE s g $", "+OK")
	c.Expect("XGROUP CREATE s h $", "+OK")
	var waiters []*nodetest.Conn
	for i, command := range []string{
		"XREAD BLOCK 0 STREAMS s $", "XREAD BLOCK 0 STREAMS missing s $ 1", "XREADGROUP GROUP h c BLOCK 0 STREAMS s >",
		"XREADGROUP GROUP g first BLOCK 0 STREAMS s >", "XREADGROUP GROUP g second BLOCK 0 STREAMS s >",
	} {
		waiters = append(waiters, n.Dial())
		waiters[i].Send(strings.Fields(command)...)
		nodetest.AwaitWaiters(t, c, i+1)
	}
	c.Expect("XADD s 2 a b", "2-0")
	for _, waiter := range waiters[:4] {
		require.Equal(t, "[[s [[2-0 [a b]]]]]", waiter.Receive().String())
	}
	c.Expect("XPENDING s g", "[:1 2-0 2-0 [[first 1]]]")
	c.Expect("XGROUP DESTROY s g", ":1")
	require.Contains(t, waiters[4].Receive().Text, "NOGROUP")
}

func TestAScriptMovesAJobAndRecordsItsEvent(t *testing.T) {
	c := nodetest.Start(t).Dial()
	c.Expect("ZADD delayed 1.5 job", ":1")
	c.Expect("XGROUP CREATE events g $ MKSTREAM", "+OK")
	reply := c.Do("EVAL", `
		local job = redis.call('ZPOPMIN', KEYS[1])
		redis.call('XADD', KEYS[2], 'MAXLEN', '~', 1000, '7-*', job[1], job[2])
		return {redis.call('XREAD', 'STREAMS', KEYS[2], 0), redis.call('XREADGROUP', 'GROUP', 'g', 'c', 'STREAMS', KEYS[2], '>')}`,
		"2", "delayed", "events")
	require.Equal(t, "[[[events [[7-0 [job 1.5]]]]] [[events [[7-0 [job 1.5]]]]]]", reply.String())
}
