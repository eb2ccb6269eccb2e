package resp

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDoublesArePrintedAsRedisDoes(t *testing.T) {
	for _, want := range []string{"0", "-0", "-inf", "0.1", "0.00001", "1.5e-7", "100000000000000000", "1e+19", "-1e+300", "1798989475123.456"} {
		f, err := strconv.ParseFloat(want, 64)
		require.NoError(t, err)
		require.Equal(t, want, string(AppendDouble(nil, f)))
	}
}
