package hyperloglog

import (
	"crypto/sha1"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace/stringtype"
)

// sketchOf has counted the elements numbered [from, to).
func sketchOf(from, to int) *Sketch {
	s := &Sketch{}
	for i := from; i < to; i++ {
		s.add(fmt.Append(nil, "element:", i))
	}
	return s
}

func merge(t *testing.T, s *Sketch, encoded []byte) error {
	text, err := stringtype.Open(0, append(stringtype.Type.NewValue(0, len(encoded)), encoded...), nil)
	require.NoError(t, err)
	return s.Merge(text)
}

// The values are those of PFCOUNT and GET in Redis 7.4.7.
func TestCountsAndBytesAreAsInRedis(t *testing.T) {
	var abc Sketch
	require.Zero(t, abc.Count())
	require.True(t, abc.add([]byte("a")) && abc.add([]byte("b")) && abc.add([]byte("c")))
	require.False(t, abc.add([]byte("a")))
	require.Equal(t, "48594c4c01000000000000000000008060f38050b1844bfb80425a", fmt.Sprintf("%x", abc.encode()))
	for _, want := range []struct {
		elements  int
		count     int64
		encoding  byte
		registers string // their SHA-1
	}{
		{1, 1, sparse, "adcba163fea19bb455ce1ff722e0a4657769138e"},
		{100, 99, sparse, "a854417f40f0ac58d50bed17ce7b31030e530139"},
		{1000, 997, sparse, "a997aa82a94eec671e0ed75561526346d5d673a4"},
		{5000, 5005, dense, "9696fbbc210503e4bf9b50b52fdc26b89c7341dc"},
		{100_000, 100_039, dense, "4202c4ac74587d21b9bdf91b60bad36b93b06422"},
	} {
		s := sketchOf(0, want.elements)
		encoded := s.encode()
		require.Equal(t, want.count, s.Count())
		require.Equal(t, want.encoding, encoded[len(magic)], want.elements)
		require.Equal(t, want.registers, fmt.Sprintf("%x", sha1.Sum(encoded[headerBytes:])), want.elements)
	}
}

func TestMergingEitherLayoutGivesTheSketchOfTheUnion(t *testing.T) {
	for _, size := range []int{0, 10, 1000, 20_000} {
		s := sketchOf(size/2, size+50)
		require.NoError(t, merge(t, s, sketchOf(0, size).encode()))
		require.NoError(t, s.Merge(stringtype.Text{}))
		require.True(t, s.ranks == sketchOf(0, size+50).ranks, size)
	}
}

func TestARankThatNoRunHoldsMakesASketchDenseForGood(t *testing.T) {
	for rank, encoding := range map[uint8]byte{maxSparseRank: sparse, maxSparseRank + 1: dense, rankBits + 1: dense} {
		var s, read Sketch
		copy(s.ranks[registers-5:], []uint8{rank, rank, rank, rank, rank})
		require.NoError(t, merge(t, &read, s.encode()))
		require.True(t, s.ranks == read.ranks, rank)
		clear(read.ranks[:])
		require.Equal(t, encoding, read.encode()[len(magic)], rank)
	}
}

func TestAMalformedStringIsRefused(t *testing.T) {
	header := func(encoding byte) string { return magic + string(rune(encoding)) + strings.Repeat("\x00", 11) }
	const allZeros = "\x7f\xff"
	require.NoError(t, merge(t, &Sketch{}, []byte(header(sparse)+allZeros)))
	for name, bad := range map[string]struct {
		text string
		want error
	}{
		"empty":             {"", errNotSketch},
		"short header":      {header(sparse)[:headerBytes-1], errNotSketch},
		"other magic":       {"h" + header(sparse)[1:] + allZeros, errNotSketch},
		"unknown encoding":  {header(2) + strings.Repeat("\x00", denseBytes-headerBytes), errNotSketch},
		"short dense":       {header(dense) + allZeros, errNotSketch},
		"too few registers": {header(sparse) + "\x7f\xfe", errCorrupt},
		"too many zeros":    {header(sparse) + allZeros + "\x00", errCorrupt},
		"too many values":   {header(sparse) + "\x7f\xfe\x81", errCorrupt},
		"half a run":        {header(sparse) + "\x7f", errCorrupt},
	} {
		require.ErrorIs(t, merge(t, &Sketch{}, []byte(bad.text)), bad.want, name)
	}
}
