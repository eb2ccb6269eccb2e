package keyspace

import (
	"testing"

	"github.com/stretchr/testify/require"
)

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
