package record_test

import (
	"bytes"
	"encoding/hex"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/record"
)

type sample struct {
	flag  bool
	u32   uint32
	u64   uint64
	count uint64
	time  int64
	text  []byte
	ids   []uint32
}

func (s sample) encode() record.Bytes {
	return record.Bytes{}.Bool(s.flag).U32(s.u32).U64(s.u64).Uint(s.count).Int(s.time).Text(s.text).IDs(s.ids)
}

func decodeSample(d *record.Decoder) sample {
	return sample{d.Bool(), d.U32(), d.U64(), d.Uint(), d.Int(), d.Text(), d.IDs(nil)}
}

var extreme = sample{true, math.MaxUint32, math.MaxUint64, math.MaxUint64, math.MinInt64, []byte("\x00\xff"), []uint32{0, 1, math.MaxUint32}}

func TestStoredBytesNeverChange(t *testing.T) {
	s := sample{true, 1, 2, 300, 5, []byte("hi"), []uint32{7, 9}}
	require.Equal(t, "01"+"00000001"+"0000000000000002"+"ac02"+"05"+"026869"+"020702", hex.EncodeToString(s.encode()))
	// SHA-256 of "abc" is a test vector of FIPS 180.
	require.Equal(t, "50"+"ba7816bf8f01cfea414140de5dae2223", hex.EncodeToString(record.Key('P').Digest([]byte("abc"))))
}

func TestValuesComeBack(t *testing.T) {
	for _, want := range []sample{{text: []byte{}}, extreme} {
		d := record.Decode(want.encode())
		require.Equal(t, want, decodeSample(d))
		require.True(t, d.OK())
	}
}

func TestKeysSortAsTheirNumbersDo(t *testing.T) {
	for shift := range 32 {
		n := uint32(1) << shift
		require.Negative(t, bytes.Compare(record.Key('K').U32(n-1), record.Key('K').U32(n)))
		require.Negative(t, bytes.Compare(record.Key('K').U64(uint64(n)<<32-1), record.Key('K').U64(uint64(n)<<32)))
	}
}

func TestAValueOfAnyOtherLengthIsDamaged(t *testing.T) {
	whole := extreme.encode().Byte(0)
	for size := range len(whole) + 1 {
		d := record.Decode(whole[:size])
		decodeSample(d)
		require.Equal(t, size == len(whole)-1, d.OK(), "%d bytes", size)
	}
}

func TestADamagedCountAllocatesNothing(t *testing.T) {
	d := record.Decode(record.Bytes{}.Uint(1 << 60).Byte(1))
	require.Zero(t, cap(d.IDs(nil)))
	require.False(t, d.OK())
}

func TestAppendingToDecodedTextLeavesTheInputAlone(t *testing.T) {
	d := record.Decode(record.Bytes{}.Text([]byte("a")).Byte('b'))
	_ = append(d.Text(), 'x')
	require.EqualValues(t, 'b', d.Byte())
}

func TestRecycleKeepsOnlySmallBuffersAndNoReferences(t *testing.T) {
	const limit = 1024
	buffer := append(make([]*int, 0, limit), new(1))
	kept := record.Recycle(buffer)
	require.Empty(t, kept)
	require.Equal(t, limit, cap(kept))
	require.Nil(t, buffer[0])
	require.Zero(t, cap(record.Recycle(make([]int, 1, limit+1))))
}

func TestNumbersComeBackInBulk(t *testing.T) {
	want, stored := []uint64{0, 127, 128, math.MaxUint64, 1}, record.Bytes{}
	for _, n := range want {
		stored = stored.Uint(n)
	}
	got := make([]uint64, len(want))
	for size := range len(stored) + 1 {
		d := record.Decode(stored[:size])
		d.Uints(got)
		require.Equal(t, size == len(stored), d.OK())
	}
	require.Equal(t, want, got)
}
