package cursor

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/schema"
)

func TestTheLongestCursorFits(t *testing.T) {
	const year9999, seq = 253402300799000, 1 << 55
	want := Page{Gap: schema.Position{Time: year9999, Seq: seq}, Arrival: schema.Position{Time: year9999, Seq: seq}, Saw: seq + math.MaxUint32, Issued: year9999}
	text := want.Append(nil)
	require.LessOrEqual(t, len(text), MaxBytes)
	require.Regexp(t, `^[\w-]+$`, string(text))
	var got Page
	require.NoError(t, got.Parse(text))
	require.Equal(t, want, got)
}

// Whatever parses is in range, and means the same when it is written again.
func FuzzCursor(f *testing.F) {
	f.Add((&Page{Gap: schema.Position{Time: schema.MinTimeMs, Seq: 7}}).Append(nil))
	f.Add((&Page{Gap: schema.Position{Time: schema.MinTimeMs, Seq: 7}, Arrival: schema.Position{Time: schema.MinTimeMs, Seq: 9}, Saw: 11, Issued: schema.MinTimeMs}).Append(nil))
	f.Add(Append(nil, gap, math.MaxUint64, 1))
	f.Add(Append(nil, Rank, 1, 2))
	f.Add([]byte("AQ\n\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var first, second Page
		if err := first.Parse(append([]byte{}, text...)); err != nil {
			require.ErrorIs(t, err, ErrInvalid)
			return
		}
		require.True(t, !first.Gap.Below(schema.Bottom) && first.Gap.Below(schema.Top))
		require.NoError(t, second.Parse(first.Append(nil)))
		require.Equal(t, first.Gap, second.Gap)
		if first.Issued != 0 {
			require.Equal(t, first, second)
		}
	})
}
