package keyspace

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzStoredValue(f *testing.F) {
	anything := &Type{Kind: 'a', Valid: func(Value) bool { return true }}
	f.Add([]byte(append(anything.NewValue(1, 0), "text"...)))
	f.Add([]byte(anything.LargeValue(0, Rows{1, 2, 3})))
	f.Add([]byte(anything.LargeValue(0, Rows{1, 2, 3})[:headerBytes+1]))
	f.Fuzz(func(t *testing.T, record []byte) {
		value := Value(record)
		if (Types{anything}).Check(value) != nil {
			return
		}
		renewed := (&Entry{value: value}).ownValue()
		renewed.putExpiry(value.ExpiresAt())
		require.Equal(t, value, renewed)
		require.LessOrEqual(t, len(value.Payload()), len(value)-headerBytes)
		if value.HasRows() {
			require.Equal(t, value.Rows().Bytes+uint64(overheadBytes+len(value)), value.Size(nil))
		}
	})
}
