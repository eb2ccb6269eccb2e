package rig

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/bench/report"
)

func TestRowsAreSetAgainstTheBestOfTheOthers(t *testing.T) {
	timings := []report.Timing{
		{Name: "Feedline", PerCPUSecond: 400, Latency: report.Latency{P99: 1}},
		{Name: "quick", PerCPUSecond: 200, Latency: report.Latency{P99: 8}},
		{Name: "steady", PerCPUSecond: 100, Latency: report.Latency{P99: 4}},
	}
	speed, tail := Speed.Row("", report.AtLeast(2), timings...), P99.Row("", report.AtMost(0.2), timings...)
	require.Equal(t, []string{"quick", "met", "steady", "MISSED"}, []string{speed.Against, speed.Verdict(), tail.Against, tail.Verdict()})
	require.Empty(t, Speed.Row("", report.AtLeast(2), timings[0]).Verdict(), "a ratio's target says nothing of a lone figure")
}

func TestARatioOfRatesIsTheLowerOne(t *testing.T) {
	peer := report.Timing{PerCPUSecond: 100, PerSecond: 50}
	require.Equal(t, 2.0, RatesRow("", report.Target{}, report.Timing{PerCPUSecond: 400, PerSecond: 100}, peer).Ratio())
	require.Equal(t, 3.0, RatesRow("", report.Target{}, report.Timing{PerCPUSecond: 300, PerSecond: 250}, peer).Ratio())
}

func TestCollectorTimeSumsEveryPhase(t *testing.T) {
	const line = "gc 7 @0.5s 1%: 0.1+90+0.2 ms clock, 0.5+1/2/4+0.5 ms cpu, 4->4->1 MB, 4 MB goal, 1 P\n"
	require.Equal(t, 16*time.Millisecond, collectorTime(line+`{"level":"info"}`+"\n"+line))
}
