package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestDumpRoundTripsSortedSetsAndStreamsAndCanBeRepeated(t *testing.T) {
	source, target := nodetest.Start(t), nodetest.Start(t)
	from, to := source.Dial(), target.Dial()
	for _, command := range [][]string{
		{"ZADD", "z", "-inf", "", "0.1", "\xff", "inf", "top", "0", "zero"}, append([]string{"ZADD", "z"}, nodetest.Numbered(300, "-%d", "m%d")...),
		{"XADD", "s", "1", "", "\xff"}, {"XADD", "s", "2", "f", "v"}, {"XADD", "s", "3", "f", "v"}, {"XGROUP", "CREATE", "s", "g", "0"},
		{"XREADGROUP", "GROUP", "g", "c", "COUNT", "2", "STREAMS", "s", ">"}, {"XDEL", "s", "2"}, {"XGROUP", "CREATECONSUMER", "s", "g", ""},
		{"XGROUP", "CREATE", "empty", "g", "$", "MKSTREAM"}, {"EXPIRE", "z", "50"}, {"EXPIRE", "s", "60"},
	} {
		require.NotEqual(t, byte('-'), from.Do(command...).Kind)
	}
	dump := runAgainst(t, source, "", "export", "-").stdout
	for range 2 {
		runAgainst(t, target, dump, "import", "dump", "-").requireOK(t, "imported")
		for _, read := range []string{"ZRANGE z 0 -1 WITHSCORES", "PTTL z", "XINFO STREAM s FULL", "PTTL s", "XINFO STREAM empty FULL"} {
			require.Equal(t, from.Do(strings.Fields(read)...), to.Do(strings.Fields(read)...), read)
		}
	}
}
