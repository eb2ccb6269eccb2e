// Package recordtest checks the encodings of stored records.
package recordtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/record"
)

// Codec is one kind of stored record.
type Codec struct {
	Sample record.Bytes
	// Recode reads one and writes it again.
	Recode func(*record.Decoder) record.Bytes
}

// Fuzz checks that each sample reads back, and then gives every decoder any bytes. None may panic or
// make much more than it was given, and what one accepts must mean the same when written again.
func Fuzz(f *testing.F, codecs map[string]Codec) {
	for kind, c := range codecs {
		d := record.Decode(c.Sample)
		require.Equal(f, c.Sample, c.Recode(d), kind)
		require.True(f, d.OK(), kind)
		d = record.Decode(c.Sample[:1])
		c.Recode(d)
		require.False(f, d.OK(), "a truncated %s", kind)
		f.Add([]byte(c.Sample))
	}
	f.Add([]byte(record.Bytes{}.Uint(1 << 62)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for kind, c := range codecs {
			d := record.Decode(data)
			written := c.Recode(d)
			require.Less(t, len(written), 32*len(data)+64, kind)
			if d.OK() {
				d = record.Decode(written)
				require.Equal(t, written, c.Recode(d), kind)
				require.True(t, d.OK(), kind)
			}
		}
	})
}
