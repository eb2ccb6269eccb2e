package cache

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShelfMatchesAMapAndStaysCompact(t *testing.T) {
	s, want := newShelf(), map[string]Value{}
	random := rand.New(rand.NewPCG(1, 1))
	for step := range 80_000 {
		key := strconv.Itoa(random.IntN(10_000))
		_, held := s.find(hashOf([]byte(key)), []byte(key))
		if shrinking := step/20_000%2 == 1; random.IntN(10) == 0 || shrinking && random.IntN(10) > 0 {
			s.remove([]byte(key))
		} else {
			size := 1 + random.IntN(200)
			if step%500 == 0 {
				size += random.IntN(2 * maxSharedBytes)
			}
			s.put([]byte(key), bytes.Repeat([]byte{byte(step)}, size), 0)
			require.True(t, bytes.Equal(want[key], held), "a value changed under its reader")
			want[key] = bytes.Repeat([]byte{byte(step)}, size)
			continue
		}
		require.True(t, bytes.Equal(want[key], held))
		delete(want, key)
	}
	require.EqualValues(t, len(want), s.keys)
	live := 0
	s.sample(s.keys, func(at *slot) {
		key, value := s.item(at)
		require.Equal(t, want[string(key)], value)
		live += itemBytes(key, value)
		delete(want, string(key))
	})
	require.Empty(t, want)
	require.EqualValues(t, live, s.liveBytes)
	require.LessOrEqual(t, s.heldBytes, s.liveBytes*5/4+2*segmentBytes)
}

func FuzzStoredValue(f *testing.F) {
	f.Add([]byte(append(newValue(kindString, 1, 0), "text"...)))
	f.Add(appendPair(newValue(kindSmallHash, 0, 0), []byte("field"), []byte("value")))
	f.Add([]byte(append(newValue(kindSmallHash, 0, 0), 0xff, 0xff, 1)))
	f.Add([]byte(parts{1, 2, 3}.value(kindLargeHash, 0)))
	f.Add([]byte(parts{1, 2, 1 << 60}.value(kindLargeString, 0)))
	f.Fuzz(func(t *testing.T, record []byte) {
		value := Value(record)
		if value.check() != nil {
			return
		}
		renewed := (&entry{value: value}).ownValue()
		renewed.putExpiry(value.ExpiresAt())
		require.Equal(t, value, renewed)
		if text, err := openText(0, value, nil); err == nil {
			require.GreaterOrEqual(t, value.cost(nil), uint64(text.Len()))
		} else if hash, _ := openHash(0, value, nil); !hash.isLarge() {
			fields := 0
			_, err := hash.Scan(0, func(field, _ []byte) bool {
				found, err := hash.Get(field)
				require.NoError(t, err)
				require.NotNil(t, found)
				fields++
				return true
			})
			require.NoError(t, err)
			require.Equal(t, hash.Len(), fields)
		}
	})
}
