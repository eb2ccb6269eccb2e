package arena

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBuffersNeverOverlapEvenIfTheyOutgrowTheirSize(t *testing.T) {
	var a Arena
	random := rand.New(rand.NewPCG(1, 2))
	for commit := range 20 {
		var got, want [][]byte
		for i := range 10 * commit {
			size := []int{0, 1, 100, MaxItemBytes, MaxItemBytes + 1}[random.IntN(5)]
			buffer, text := a.Buffer(size), bytes.Repeat([]byte{byte(i)}, size+random.IntN(2))
			require.Empty(t, buffer)
			require.GreaterOrEqual(t, cap(buffer), size)
			got, want = append(got, append(buffer, text...)), append(want, text)
		}
		require.Equal(t, want, got)
		a.Reset()
	}
}

func TestACommitLikeTheLastAllocatesNothing(t *testing.T) {
	var a Arena
	var kept [100][]byte
	require.Zero(t, testing.AllocsPerRun(10, func() { // which first runs it once more
		for i := range kept {
			kept[i] = a.Buffer(MaxItemBytes)
		}
		a.Reset()
	}))
}

func TestAnArenaKeepsNoLargeItemsAndStopsGrowing(t *testing.T) {
	var a Arena
	a.Buffer(MaxItemBytes + 1)
	a.Reset()
	require.Empty(t, a.block)
	for range 2 * maxBytes / MaxItemBytes {
		a.Buffer(MaxItemBytes)
	}
	a.Reset()
	require.Equal(t, maxBytes, len(a.block))
}

func TestSpliceReplacesARangeAndLeavesTheOriginal(t *testing.T) {
	const text = "abcd"
	var a Arena
	for from := range len(text) + 1 {
		for to := from; to <= len(text); to++ {
			a.Reset()
			old := append(a.Buffer(2*len(text)), text...)
			for _, insert := range []string{"", "xyz"} {
				require.Equal(t, text[:from]+insert+text[to:], string(a.Splice(old, from, to, []byte(insert))))
			}
			require.Equal(t, text, string(old))
		}
	}
}
