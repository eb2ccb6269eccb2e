package kv

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFamilyIsASpaceOrOneKindOfADatabasesRows(t *testing.T) {
	for key, family := range map[string]string{
		"": "", "\x02": "\x02", "Pkey": "P", "\x09\x00\x01": "\x09",
		"\x02\x00": "\x02\x00", "\x02\x00kname": "\x02\x00k", "\x02\x0fnpage": "\x02\x0fn", "\x02d\x01\x02": "\x02d", "\x02s": "\x02s",
	} {
		require.Equal(t, family, string(Family([]byte(key))), "%q", key)
	}
}
