package segment

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
)

func TestEachBlockHoldsTheEntriesFromItsFirstOn(t *testing.T) {
	var entries []Entry
	for i, size := range []int{1, BlockBytes - 10, 10, schema.MaxBodyBytes, 300, BlockBytes - 400, schema.MaxBodyBytes, 5} {
		entries = append(entries, Entry{uint32(1 + i/3), uint64(100 - i/3*10 + i), bytes.Repeat([]byte{byte(i)}, size)})
	}
	data, s := Encode(entries, func() {})
	require.Len(t, s.Blocks, 4)
	var found []Entry
	offset := int64(0)
	for _, b := range s.Blocks {
		block, err := Open(data, offset, int64(b.Bytes))
		require.NoError(t, err)
		held := slices.Collect(block.Each)
		require.Equal(t, bodies.Block{Author: held[0].Author, Seq: held[0].Seq, Bytes: b.Bytes}, b)
		found, offset = append(found, held...), offset+int64(b.Bytes)
	}
	require.Equal(t, entries, found)
	require.Len(t, data, int(offset))
}

func TestNoDamageGivesAWrongBody(t *testing.T) {
	body := fmt.Appendf(nil, "%0100d", 7)
	data, _ := Encode([]Entry{{1, 2, body}}, func() {})
	read := func(data []byte, length int, digest uint64) ([]byte, error) {
		block, err := Open(data, 0, int64(length))
		if err != nil {
			return nil, err
		}
		return block.Body(2, digest)
	}
	for bit := range 8 * len(data) {
		damaged := bytes.Clone(data)
		damaged[bit/8] ^= 1 << (bit % 8)
		if got, err := read(damaged, len(data), schema.DigestOf(body)); err == nil {
			require.Equal(t, body, got)
		}
		_, err := read(data[:bit/8], len(data), schema.DigestOf(body))
		require.ErrorIs(t, err, ErrDamaged)
	}
	_, err := read(data, len(data), schema.DigestOf([]byte("an earlier body")))
	require.ErrorIs(t, err, ErrDamaged)
}
