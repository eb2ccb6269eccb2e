package storage

import (
	"io"
	"testing"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/engine/kv/kvtest"
)

func TestANumberIsEightBytesOrWasNeverSet(t *testing.T) {
	rows := kvtest.Rows{"set": "\x00\x00\x00\x00\x00\x00\x01\x02", "empty": "", "short": "1234567", "long": "123456789"}
	for key, want := range map[string]uint64{"set": 258, "unset": 0} {
		n, err := ReadUint64(rows, []byte(key))
		require.NoError(t, err)
		require.Equal(t, want, n)
	}
	for _, key := range []string{"empty", "short", "long"} {
		_, err := ReadUint64(rows, []byte(key))
		require.ErrorContains(t, err, key)
	}
	_, err := ReadUint64(kvtest.Broken{Err: io.ErrUnexpectedEOF}, AppliedKey)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestEverySpaceButTheStoresOwnIsReplicated(t *testing.T) {
	replicated := func(key ...byte) bool {
		return string(Replicated.Lower) <= string(key) && string(key) < string(Replicated.Upper)
	}
	require.False(t, replicated(kv.SpaceStore, 0xff))
	require.True(t, replicated(AppliedKey...))
	for _, space := range []byte{kv.SpaceCache, kv.SpaceScripts, kv.SpaceRedo, kv.SpaceRowEdits, kv.SpaceFeeds, 0xfe} {
		require.True(t, replicated(space) && replicated(space, 0xff, 0xff), space)
	}
}

func TestAnEntryIsLargeOnlyPastTheLimit(t *testing.T) {
	require.False(t, IsLarge(&raft.Log{Data: make([]byte, LargeEntryBytes)}))
	require.True(t, IsLarge(&raft.Log{Data: make([]byte, LargeEntryBytes+1)}))
}
