package strtod

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNumbersAreReadAndThoseOutOfRangeRounded(t *testing.T) {
	for wantInRange, cases := range map[bool]map[string]float64{
		true:  {"+.5": 0.5, "1e3": 1000, "0e-999": 0, "0x1e": 30, "0x1p2": 4, "-inf": math.Inf(-1)},
		false: {"1e999": math.Inf(1), "1e-999": 0, "0xap-9999": 0},
	} {
		for text, want := range cases {
			f, inRange, ok := Parse(text)
			require.True(t, ok, text)
			require.Equal(t, want, f, text)
			require.Equal(t, wantInRange, inRange, text)
		}
	}
	for _, text := range []string{"", "1 ", "abc", "1e", "1_0", "0x1_0"} {
		_, _, ok := Parse(text)
		require.False(t, ok, text)
	}
}
