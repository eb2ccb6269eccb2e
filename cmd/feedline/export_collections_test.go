package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestDumpRoundTripsListsAndSetsAndCanBeRepeated(t *testing.T) {
	source, target := nodetest.Start(t), nodetest.Start(t)
	from, to := source.Dial(), target.Dial()
	for _, command := range [][]string{
		{"RPUSH", "list", "", "\xff", "", "same", "same"}, nodetest.WithItems("LPUSH list", 700, "element#"), {"EXPIRE", "list", "50"},
		{"SADD", "set", "", "\xff"}, nodetest.WithItems("SADD set", 700, "member#"), {"EXPIRE", "set", "60"},
	} {
		require.NotEqual(t, byte('-'), from.Do(command...).Kind)
	}
	dump := runAgainst(t, source, "", "export", "-").stdout
	for range 2 {
		runAgainst(t, target, dump, "import", "dump", "-").requireOK(t, "imported")
		for _, read := range [][]string{{"LRANGE", "list", "0", "-1"}, {"PTTL", "list"}, {"SMEMBERS", "set"}, {"PTTL", "set"}} {
			require.Equal(t, from.Do(read...), to.Do(read...), "%q", read)
		}
	}
}
