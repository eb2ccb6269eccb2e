package feed

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheLongestCursorFits(t *testing.T) {
	const year9999, seq = 253402300799000, 1 << 55
	want := pageCursor{gap: position{year9999, seq}, arrival: position{year9999, seq}, saw: seq + math.MaxUint32, issued: year9999}
	text := want.append(nil)
	require.LessOrEqual(t, len(text), maxCursorBytes)
	require.Regexp(t, `^[\w-]+$`, string(text))
	var got pageCursor
	require.NoError(t, got.parse(text))
	require.Equal(t, want, got)
}

// Whatever parses is in range, and means the same when it is written again.
func FuzzCursor(f *testing.F) {
	f.Add((&pageCursor{gap: position{MinTimeMs, 7}}).append(nil))
	f.Add((&pageCursor{gap: position{MinTimeMs, 7}, arrival: position{MinTimeMs, 9}, saw: 11, issued: MinTimeMs}).append(nil))
	f.Add(appendCursor(nil, cursorGap, math.MaxUint64, 1))
	f.Add(appendCursor(nil, cursorRank, 1, 2))
	f.Add([]byte("AQ\n\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var first, second pageCursor
		if err := first.parse(text); err != nil {
			require.ErrorIs(t, err, errCursor)
			return
		}
		require.True(t, !first.gap.below(bottom) && first.gap.below(top))
		require.NoError(t, second.parse(first.append(nil)))
		require.Equal(t, first.gap, second.gap)
		if first.issued != 0 {
			require.Equal(t, first, second)
		}
	})
}
