package command_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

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
		refusal := c.Do(nodetest.WithItems(test.start, test.limit+1, test.item)...)
		require.Contains(t, refusal.Text, "the limit for one write or transaction is 20000", test.start)
		require.Equal(t, test.want, c.Do(nodetest.WithItems(test.start, test.limit, test.item)...).String(), test.start)
	}
	record := func(feeds int) string {
		return `{"type":"follows","user":"v","feeds":[` + strings.Join(nodetest.Repeated(feeds, `"f#"`), ",") + "]}"
	}
	require.Contains(t, c.Do("FRESTORE", record(10_001)).Text, "is 20000")
	require.Equal(t, "+OK", c.Do("FRESTORE", record(10_000)).String())
	require.Equal(t, "+OK", c.Do(nodetest.WithItems("WATCH", 20_000, "k#")...).String())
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
			require.Len(t, inTransaction(t, c, nodetest.Repeated(20_001, command)...).Items, 20_001)
			continue
		}
		commands := nodetest.Repeated(limit, command)
		refusal := inTransaction(t, c, append(commands, "SET refused 1")...).Text
		require.Regexp(t, "^EXECABORT .* 20001 units of work, and the limit for one write or transaction is 20000", refusal, command)
		c.Expect("EXISTS refused", ":0")
		require.Len(t, inTransaction(t, c, commands...).Items, limit, command)
	}
}

func TestLargeStoredThingsCountForMore(t *testing.T) {
	const tooLarge = "are so large that it passes the limit of 20000"
	c, megabyte := nodetest.Start(t).Dial(), strings.Repeat("v", 1<<20)
	c.Do(strings.Fields("FPUBLISH a text ID big " + strings.Join(nodetest.Repeated(100, "TO f#"), " "))...)
	require.Contains(t, c.Do(nodetest.WithItems("FDEL", 99, "big")...).Text, tooLarge)
	require.Equal(t, ":1", c.Do(nodetest.WithItems("FDEL", 90, "big")...).String())

	for _, key := range nodetest.Repeated(40, "k#") {
		c.Do("SET", key, megabyte)
	}
	require.Contains(t, inTransaction(t, c, nodetest.Repeated(40, "EXPIRE k# 100")...).Text, tooLarge)
	require.Len(t, inTransaction(t, c, nodetest.Repeated(39, "EXPIRE k# 100")...).Items, 39)
}

func TestAPipelineHasNoLimitAndKeepsItsOrder(t *testing.T) {
	c := nodetest.Start(t).Dial()
	var request strings.Builder
	var want []string
	for round, size := range []int{1500, 1500, 1500, 5000, 1, 5000, 5000, 1500, 5000} {
		request.WriteString(nodetest.Encode(nodetest.WithItems("MSET", size, "k# v")...) + nodetest.Encode("GET") +
			nodetest.Encode("INCR", "n") + nodetest.Encode(nodetest.WithItems("DEL", size, "k#")...))
		want = append(want, "+OK", "-ERR wrong number of arguments for 'get' command", fmt.Sprint(":", round+1), fmt.Sprint(":", size))
	}
	c.SendRaw(request.String())
	nodetest.ExpectNext(t, c, want...)
}
