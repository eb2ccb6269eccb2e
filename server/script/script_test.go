package script_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/scriptstore"
	"feedline/server/nodetest"
)

func eval(c *nodetest.Conn, source string) string { return c.Do("EVAL", source, "0").String() }

const stopped = "-ERR the script was stopped: it passed its budget of "

func TestFeedReadsSeeTheScriptsWritesAndNothingOfTheNode(t *testing.T) {
	c := nodetest.Start(t).Dial()
	c.Do("FTIMELINE", "bob")
	page := eval(c, `redis.call('FFOLLOW', 'bob', 'amy') redis.call('FPUBLISH', 'amy', 'one', 'ID', 'p1')
		redis.call('FPUBLISH', 'amy', 'two', 'ID', 'p2') return redis.call('FTIMELINE', 'bob', 'IDS')[3]`)
	require.Equal(t, "[p2 p1]", page)
	require.Equal(t, page, c.Do("FTIMELINE", "bob", "IDS").Items[2].String())
	cursor := c.Do("FRANK", "bob", "COUNT", "1").Items[0].Text
	require.NotEmpty(t, cursor)
	require.Equal(t, "nil", eval(c, "return redis.call('FRANK', 'bob', 'COUNT', 1)[1]"))
	require.Contains(t, eval(c, "return redis.call('FRANK', 'bob', 'CURSOR', '"+cursor+"')"), "only the first page")
	for _, command := range []string{"'INFO'", "'CLIENT', 'ID'", "'SAVE'", "'FEXPORT', 0", "'LASTSAVE'", "'WATCH', 'k'", "'ACL', 'GENPASS'"} {
		require.Contains(t, eval(c, "return redis.call("+command+")"), "not allowed from script")
	}
	nodetest.Script(t, c, `
		MULTI -> +OK
		FGET p3 -> +QUEUED
		EVAL return(redis.call('FPUBLISH','amy','x','ID','p3')) 0 -> +QUEUED
		EXEC -> [[nil] p3]`)
}

func TestCommandsCountAgainstTheBudget(t *testing.T) {
	c := nodetest.Start(t).Dial()
	nodetest.SetFields(c, "h", 5000)
	c.Do("SET", "long", strings.Repeat("x", 1<<20))
	for _, command := range []string{"'INCR', 'n'", "'HGETALL', 'h'", "'KEYS', 'none*'", "'GET', 'long'", "'FTIMELINE', 'amy'", "'FPUBLISH', 'amy', 'x'"} {
		require.Contains(t, eval(c, "while true do redis.pcall("+command+") end"), stopped, command)
	}
	c.Expect("HLEN h", ":5000")
	const most = "for i = 1, 1500000 do end"
	require.Equal(t, "nil", eval(c, most))
	c.Do("MULTI")
	eval(c, most)
	eval(c, most)
	require.Contains(t, c.Do("EXEC").String(), "[nil "+stopped)
}

func TestAStoppedScriptChangesNothing(t *testing.T) {
	node := nodetest.Start(t)
	c, listener := node.Dial(), node.Dial()
	nodetest.SetFields(c, "h", 5000)
	c.Do("ZADD", "due", "1", "job")
	c.Do("FFOLLOW", "bob", "amy")
	listener.Do("SUBSCRIBE", "news")
	const writes = `redis.call('ZPOPMIN', 'due') redis.call('INCR', 'n') redis.call('HSET', 'h', 'new', 1)
		redis.call('FPUBLISH', 'amy', 'x') redis.call('PUBLISH', 'news', 'undone') redis.call('SWAPDB', 0, 1) redis.call('FLUSHALL') `
	for _, runaway := range []string{"while true do end", "local s = 'x' while true do s = s .. s end"} {
		require.Contains(t, eval(c, writes+runaway), stopped)
		nodetest.Script(t, c, `
			ZRANGE due 0 -1 -> [job]
			GET n -> nil
			HLEN h -> :5000`)
		require.Empty(t, c.Do("FTIMELINE", "bob", "IDS").Items[2].Items)
	}
	c.Do("PUBLISH", "news", "next")
	require.Equal(t, "[message news next]", listener.Receive().String())
}

func TestAScriptIsStoppedWhenItsTransactionHasGoneThroughTooManyElements(t *testing.T) {
	c := nodetest.Start(t).Dial()
	for range 12 {
		c.Do(append([]string{"RPUSH", "long"}, slices.Repeat([]string{strings.Repeat("x", 1000)}, 1000)...)...)
	}
	c.Do("MULTI")
	c.Do("LREM", "long", "1", "absent")
	eval(c, "redis.call('INCR', 'n') redis.call('LREM', 'long', 1, 'absent')")
	require.Contains(t, c.Do("EXEC").String(), "[:0 -ERR the script was stopped: one write or transaction may go through")
	c.Expect("GET n", "nil")
}

func TestALimitThatRedisLacksStopsAScript(t *testing.T) {
	c := nodetest.Start(t, nodetest.SmallCache(keyspace.NoEviction)).Dial()
	nodetest.SetFields(c, "h", keyspace.MaxCopiedRows+1)
	c.Do("RPUSH", "jobs", "job")
	for call, cause := range map[string]string{
		"call('COPY', 'h', 'copy')": "a value that is copied", "pcall('SET', ('k'):rep(70000), 1)": "a key or field is at most",
		"call('SETRANGE', 's', 3e7, 'x')": "command not allowed", "call('SETBIT', 's', 4e9, 1)": "bit offset",
	} {
		require.Contains(t, eval(c, "redis.call('LPOP', 'jobs') redis."+call), "-ERR the script was stopped: "+cause)
		c.Expect("LLEN jobs", ":1")
	}
	require.Contains(t, eval(c, "redis.call('LPOP', 'jobs') redis.call('INCR', 'h')"), "WRONGTYPE")
	c.Expect("LLEN jobs", ":0")
}

func TestWhatSharesACommitWithAStoppedScriptHappensOnce(t *testing.T) {
	node := nodetest.Start(t)
	c, listener := node.Dial(), node.Dial()
	nodetest.SetFields(c, "h", 5000)
	listener.Do("SUBSCRIBE", "news")
	c.Do("MULTI")
	for _, line := range []string{"INCR n", "GET n", "FFOLLOW bob amy cal", "HSET h a 1", "HKEYS h", "FPUBLISH amy x ID p1", "FTIMELINE bob IDS"} {
		c.Do(strings.Fields(line)...)
	}
	eval(c, "redis.call('PUBLISH', 'news', 'once') return redis.call('INCR', 'n')")
	eval(c, "redis.call('INCR', 'n') redis.call('DEL', 'h') while true do end")
	eval(c, "return redis.call('INCR', 'n')")
	c.Do("INCR", "n")
	c.Do("HKEYS", "h")
	replies := c.Do("EXEC").Items
	require.Equal(t, "[:1 1 :2 :1]", fmt.Sprint(replies[:4]))
	require.Len(t, replies[4].Items, 5001)
	require.Equal(t, "[p1]", replies[6].Items[2].String())
	require.Equal(t, ":2", replies[7].String())
	require.Contains(t, replies[8].String(), stopped)
	require.Contains(t, replies[9].String(), stopped)
	require.Equal(t, ":3", replies[10].String())
	require.Equal(t, replies[4], replies[11])
	c.Do("PUBLISH", "news", "next")
	require.Equal(t, "[message news once][message news next]", listener.Receive().String()+listener.Receive().String())
}

func TestAReadCountsWhatItComputesFromLittleData(t *testing.T) {
	c := nodetest.Start(t).Dial()
	c.Do("PFADD", "sketch", "a")
	c.Do("SETBIT", "zeros", "8000000", "1")
	for command, calls := range map[string]int{"'PFCOUNT', 'sketch'": 2000, "'BITCOUNT', 'zeros'": 100} {
		loop := "for i = 1, %d do redis.pcall(" + command + ") end"
		require.Equal(t, "nil", eval(c, fmt.Sprintf(loop, calls/4)), command)
		require.Contains(t, eval(c, fmt.Sprintf(loop, calls)), stopped, command)
	}
}

func TestOldScriptsGiveWayUnlessLoaded(t *testing.T) {
	c := nodetest.Start(t).Dial()
	load := func(source string) string { return c.Do("EVAL", source, "0", source).Text }
	first, pinned := load("return redis.sha1hex(ARGV[1])"), load("return (redis.sha1hex(ARGV[1]))")
	c.Do("SCRIPT", "LOAD", "return (redis.sha1hex(ARGV[1]))")
	for i := range scriptstore.MaxEvaluated - 2 {
		eval(c, fmt.Sprint("return ", i))
	}
	c.Expect("SCRIPT EXISTS "+first+" "+pinned, "[:1 :1]")
	eval(c, "return 'a'")
	eval(c, "return 'b'")
	c.Expect("SCRIPT EXISTS "+first+" "+pinned, "[:0 :1]")
	c.Expect("SCRIPT FLUSH", "+OK")
	c.Expect("EVALSHA "+pinned+" 0", "-NOSCRIPT No matching script. Please use EVAL.")
	c.Do("MULTI")
	var requests strings.Builder
	for i := range scriptstore.MaxLoaded + 1 {
		requests.WriteString(nodetest.Encode("SCRIPT", "LOAD", fmt.Sprint("return ", i)))
	}
	c.SendRaw(requests.String())
	for range scriptstore.MaxLoaded + 1 {
		c.Receive()
	}
	last := c.Do("EXEC").Items[scriptstore.MaxLoaded-1:]
	require.Len(t, last[0].Text, 40)
	require.Equal(t, scriptstore.ErrFull.Error(), last[1].Text)
}

func TestScriptsReachSubscribersAndTrackers(t *testing.T) {
	n := nodetest.Start(t)
	c, listener := n.Dial(), nodetest.TrackingClient(n, "")
	listener.Do("EVAL_RO", "return redis.call('GET', KEYS[1])", "1", "k")
	listener.Do("SUBSCRIBE", "news")
	eval(c, "redis.call('SET', 'k', 1) redis.call('PUBLISH', 'news', 'hello')")
	nodetest.ExpectNext(t, listener, ">[invalidate [k]]", ">[message news hello]")
}

func TestFullCacheRefusesOnlyAScriptsFirstWrite(t *testing.T) {
	c := nodetest.Start(t, nodetest.SmallCache(keyspace.NoEviction)).Dial()
	value := strings.Repeat("x", 1<<20)
	for i := 0; c.Do("SET", fmt.Sprint(i), value).Kind != '-'; i++ {
		require.Less(t, i, 100)
	}
	require.Contains(t, eval(c, "return redis.call('SET', 'k', 1)"), "-OOM")
	require.Equal(t, "+OK", eval(c, "redis.call('PEXPIRE', '0', 1e6) return redis.call('SET', 'k', 1)"))
}

func TestScriptWakesAWaiterAndNeverWaitsItself(t *testing.T) {
	n := nodetest.Start(t)
	c, waiter := n.Dial(), n.Dial()
	require.Equal(t, "nil", eval(c, "return redis.call('BLPOP', 'jobs', 0)"))
	waiter.Send("BLPOP", "jobs", "0")
	nodetest.Eventually(t, func() bool { return strings.Contains(c.Do("CLIENT", "LIST").Text, "flags=b") })
	require.Equal(t, ":1", eval(c, "redis.call('RPUSH', 'jobs', 'a') return redis.call('LLEN', 'jobs')"))
	nodetest.ExpectNext(t, waiter, "[jobs a]")
}

func TestScriptWritesAfterSwappingDatabases(t *testing.T) {
	n := nodetest.Start(t)
	require.Equal(t, "1", eval(n.Dial(), `redis.call('SET', 'before', 1) redis.call('SWAPDB', 0, 1)
		redis.call('SET', 'after', 2) redis.call('SELECT', 1) return redis.call('GET', 'before')`))
	n.PowerLoss()
	nodetest.Script(t, n.Dial(), `
		KEYS * -> [after]
		SELECT 1 -> +OK
		KEYS * -> [before]`)
}

func TestACallWhoseResultIsUnusedStillRunsAndRaises(t *testing.T) {
	c := nodetest.Start(t).Dial()
	require.Contains(t, eval(c, "redis.call('SET', 'k', '') redis.pcall('LPUSH', 'k', 1) redis.call('INCR', 'k') return 1"), "not an integer")
	require.Equal(t, c.Do("ECHO", "").String(), c.Do("GET", "k").String())
}
