package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// repeated repeats a pattern, with 0, 1 and so on in place of its #.
func repeated(count int, pattern string) []string {
	list := make([]string, count)
	for i := range list {
		list[i] = strings.ReplaceAll(pattern, "#", fmt.Sprint(i))
	}
	return list
}

func withItems(start string, count int, item string) []string {
	return strings.Fields(start + " " + strings.Join(repeated(count, item), " "))
}

func TestAWriteNamesALimitedNumberOfThings(t *testing.T) {
	c := nodetest.Start(t).Dial()
	c.Expect("FPUBLISH a text ID p0", "p0")
	// Each count shows too that the refused command changed nothing.
	for _, test := range []struct {
		start, item string
		limit       int
		want        string
	}{
		{"MSETNX", "k# v", 20_000, ":1"},
		{"MSET", "k# v", 20_000, "+OK"},
		{"DEL", "k#", 20_000, ":20000"},
		{"HSET h", "f# v", 20_000, ":20000"},
		{"HDEL h", "f#", 20_000, ":20000"},
		{"FFOLLOW u", "f#", 10_000, ":10000"},
		{"FUNFOLLOW u", "f#", 10_000, ":10000"},
		{"FLISTADD u l", "f#", 10_000, ":10000"},
		{"FLISTREM u l", "f#", 10_000, ":10000"},
		{"FDEL", "p#", 2000, ":1"},
	} {
		refusal := c.Do(withItems(test.start, test.limit+1, test.item)...)
		require.Contains(t, refusal.Text, "the limit for one write or transaction is 20000", test.start)
		require.Equal(t, test.want, c.Do(withItems(test.start, test.limit, test.item)...).String(), test.start)
	}
	record := func(feeds int) string {
		return `{"type":"follows","user":"v","feeds":[` + strings.Join(repeated(feeds, `"f#"`), ",") + "]}"
	}
	require.Contains(t, c.Do("FRESTORE", record(10_001)).Text, "is 20000")
	require.Equal(t, "+OK", c.Do("FRESTORE", record(10_000)).String())
	require.Equal(t, "+OK", c.Do(withItems("WATCH", 20_000, "k#")...).String())
	c.Expect("WATCH k0", "+OK")
	c.Expect("WATCH another", "-ERR a connection may watch at most 20000 keys")
}

func TestATransactionsWritesCountTogether(t *testing.T) {
	c := nodetest.Start(t).Dial()
	for command, limit := range map[string]int{
		"SET k# v": 20_000, "HSET h a# v b# v": 10_000, "FPUBLISH a text": 5000, "APPEND a v": 2000,
		"FEDIT p# text": 2000, "FERASE u#": 1000, "SELECT 0": 0, "FLUSHDB": 200,
	} {
		if limit == 0 { // what does not write does not count
			require.Len(t, inTransaction(t, c, repeated(20_001, command)...).Items, 20_001)
			continue
		}
		commands := repeated(limit, command)
		refusal := inTransaction(t, c, append(commands, "SET refused 1")...).Text
		require.Regexp(t, "^EXECABORT .* 20001 units of work, and the limit for one write or transaction is 20000", refusal, command)
		c.Expect("EXISTS refused", ":0")
		require.Len(t, inTransaction(t, c, commands...).Items, limit, command)
	}
}

func TestLargeStoredThingsCountForMore(t *testing.T) {
	const tooLarge = "are so large that it passes the limit of 20000"
	c, megabyte := nodetest.Start(t).Dial(), strings.Repeat("v", 1<<20)
	c.Do("FPUBLISH", "a", megabyte, "ID", "big")
	require.Contains(t, inTransaction(t, c, repeated(157, "FREACT u# big like")...).Text, tooLarge)
	require.Len(t, inTransaction(t, c, repeated(156, "FREACT u# big like")...).Items, 156)
	require.Contains(t, c.Do(withItems("FDEL", 151, "big")...).Text, tooLarge)
	require.Equal(t, ":1", c.Do(withItems("FDEL", 150, "big")...).String())

	for _, key := range repeated(40, "k#") {
		c.Do("SET", key, megabyte)
	}
	require.Contains(t, inTransaction(t, c, repeated(40, "EXPIRE k# 100")...).Text, tooLarge)
	require.Len(t, inTransaction(t, c, repeated(39, "EXPIRE k# 100")...).Items, 39)
}

func TestAPipelineHasNoLimitAndKeepsItsOrder(t *testing.T) {
	c := nodetest.Start(t).Dial()
	var request strings.Builder
	var want []string
	for round, size := range []int{1500, 1500, 1500, 5000, 1, 5000, 5000, 1500, 5000} {
		request.WriteString(nodetest.Encode(withItems("MSET", size, "k# v")...) + nodetest.Encode("GET") +
			nodetest.Encode("INCR", "n") + nodetest.Encode(withItems("DEL", size, "k#")...))
		want = append(want, "+OK", "-ERR wrong number of arguments for 'get' command", fmt.Sprint(":", round+1), fmt.Sprint(":", size))
	}
	c.SendRaw(request.String())
	expectNext(t, c, want...)
}

func TestTooManyInvalidationsBecomeOne(t *testing.T) {
	const clients, keys = 10, 10_000
	n := nodetest.Start(t)
	var watchers []*nodetest.Conn
	for range clients {
		watchers = append(watchers, trackingClient(n, "BCAST PREFIX k"))
	}
	invalidationsAfter := func(keys int) (list []string) {
		n.Dial().Do(withItems("MSET", keys, "k# v")...)
		n.Dial().Expect("SET klast v", "+OK")
		for !slices.Contains(list[max(len(list)-1, 0):], ">[invalidate [klast]]") {
			list = append(list, watchers[0].Receive().String())
		}
		return list[:len(list)-1]
	}
	require.Equal(t, repeated(keys, ">[invalidate [k#]]"), invalidationsAfter(keys))
	require.Equal(t, append(repeated(keys+1, ">[invalidate [k#]]"), ">[invalidate nil]"), invalidationsAfter(2*keys))
}

func TestPatternsAreFoundByTheirStart(t *testing.T) {
	n := nodetest.Start(t)
	c, publisher := n.Dial(), n.Dial()
	for _, pattern := range []string{"*", "n*", "news", "news*", "ne?s", "[mn]ews", `n\ews`, "newsy*", "other*"} {
		c.Do("PSUBSCRIBE", pattern)
	}
	require.Contains(t, c.Do("PSUBSCRIBE", strings.Repeat("x", 1025)).Text, "a pattern is at most 1024 bytes")
	require.Len(t, c.Do("PSUBSCRIBE", strings.Repeat("x", 1024)).Items, 3)
	c.Do("PUNSUBSCRIBE", "news")
	publisher.Expect("PUBLISH news text", ":6")
}

func TestAFieldNamedTwiceIsRemovedOnceFromALargeHash(t *testing.T) {
	c := nodetest.Start(t).Dial()
	setFields(c, "h", 200)
	script(t, c, `
		HDEL h f7 missing f3 f7 -> :2
		HLEN h -> :198
		HMGET h f3 f4 f7 -> [nil v4 nil]`)
}
