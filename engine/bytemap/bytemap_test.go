package bytemap

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOverwriteSparesALentValueAndOtherwiseTakesNoMemory(t *testing.T) {
	s, key := New(), []byte("key")
	overwrite := func(value string) ([]byte, *Slot) {
		s.Overwrite(Hash(key), key, []byte(value), uint32(value[0]))
		got, slot := s.Get(Hash(key), key)
		require.Equal(t, value, string(got))
		require.EqualValues(t, value[0], slot.Used())
		return got, slot
	}
	held, slot := overwrite("one")
	slot.Lend()
	unlent, _ := overwrite("two")
	overwrite("six")
	require.Equal(t, "one", string(held))
	require.Equal(t, "six", string(unlent))
	overwrite("longer")
	overwrite("a")
}

func TestItMatchesAMapAndStaysCompact(t *testing.T) {
	s, want := New(), map[string][]byte{}
	random := rand.New(rand.NewPCG(1, 1))
	for step := range 80_000 {
		key := strconv.Itoa(random.IntN(10_000))
		held, slot := s.Get(Hash([]byte(key)), []byte(key))
		if slot != nil {
			slot.Lend()
		}
		if shrinking := step/20_000%2 == 1; random.IntN(10) == 0 || shrinking && random.IntN(10) > 0 {
			s.Remove([]byte(key))
		} else {
			size := 1 + random.IntN(200)
			if step%500 == 0 {
				size += random.IntN(2 * MaxSharedBytes)
			}
			s.Overwrite(Hash([]byte(key)), []byte(key), bytes.Repeat([]byte{byte(step)}, size), 0)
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
