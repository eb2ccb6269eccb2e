package bytemap

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestItMatchesAMapAndStaysCompact(t *testing.T) {
	s, want := New(), map[string][]byte{}
	random := rand.New(rand.NewPCG(1, 1))
	for step := range 80_000 {
		key := strconv.Itoa(random.IntN(10_000))
		_, held := s.find(Hash([]byte(key)), []byte(key))
		if shrinking := step/20_000%2 == 1; random.IntN(10) == 0 || shrinking && random.IntN(10) > 0 {
			s.Remove([]byte(key))
		} else {
			size := 1 + random.IntN(200)
			if step%500 == 0 {
				size += random.IntN(2 * MaxSharedBytes)
			}
			s.Put([]byte(key), bytes.Repeat([]byte{byte(step)}, size), 0)
			require.True(t, bytes.Equal(want[key], held), "a value changed under its reader")
			want[key] = bytes.Repeat([]byte{byte(step)}, size)
			continue
		}
		require.True(t, bytes.Equal(want[key], held))
		delete(want, key)
	}
	require.EqualValues(t, len(want), s.keys)
	live := 0
	s.Sample(s.keys, func(at *Slot) {
		key, value := s.Item(at)
		require.Equal(t, want[string(key)], value)
		live += itemBytes(key, value)
		delete(want, string(key))
	})
	require.Empty(t, want)
	require.EqualValues(t, live, s.liveBytes)
	require.LessOrEqual(t, s.heldBytes, s.liveBytes*5/4+2*segmentBytes)
}
