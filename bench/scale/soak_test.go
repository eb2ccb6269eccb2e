package scale

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/bench/report"
)

func TestDriftIgnoresWarmUpAndSeesGrowth(t *testing.T) {
	var warming, leaking report.Line
	for second := range 100 {
		warming.Add(float64(second), float64(min(second, 20)))
		leaking.Add(float64(second), float64(100+second))
	}
	require.Equal(t, "met", drift("", "", warming).Verdict())
	require.Equal(t, "MISSED", drift("", "", leaking).Verdict())
}
