package stats_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/command"
	"feedline/server/stats"
)

func TestShardsAddUp(t *testing.T) {
	table := command.NewTable([]command.Command{{Name: "USED"}, {Name: "UNUSED"}})
	counters := stats.New(table)
	for range 98 {
		counters.NextShard().Count(table.All[0], 3*time.Microsecond, false)
	}
	for range 2 {
		counters.NextShard().Count(table.All[0], 103*time.Microsecond, true)
	}
	sections := []stats.Section{{Name: "Calls", Fill: counters.ReportCommands}, {Name: "Latency", Fill: counters.ReportLatency, OnAsk: true}}
	require.Equal(t, "# Calls\r\ncmdstat_used:calls=100,usec=500,usec_per_call=5.00,rejected_calls=0,failed_calls=2\r\n",
		string(stats.Info(sections, nil)))
	require.Equal(t, "# Latency\r\nlatency_percentiles_usec_used:p50=4,p99=128,p99.9=128\r\n",
		string(stats.Info(sections, [][]byte{[]byte("LATENCY")})))
}
