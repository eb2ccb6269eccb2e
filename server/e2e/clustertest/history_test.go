package clustertest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"
)

// never is when a write returns whose client was not told its outcome.
const never = time.Duration(math.MaxInt64)

// operation is a read or a write of a value that only grows, as its client saw it.
type operation struct {
	node           string
	value          int64
	sent, returned time.Duration // since the load began
}

func (o operation) String() string {
	return fmt.Sprintf("%d on node %s (sent at %v, returned at %v)", o.value, o.node, o.sent, o.returned)
}

// withUnknown adds the increments whose outcome is unknown to the acknowledged
// ones. The lowest value that no client was told goes to the earliest, which fits
// if any choice does. Left to the checker, that choice takes exponential time.
func withUnknown(acknowledged, unknown []operation) []operation {
	history, told, highest := slices.Clone(acknowledged), map[int64]bool{}, int64(0)
	for _, op := range history {
		told[op.value], highest = true, max(highest, op.value)
	}
	unknown = slices.SortedFunc(slices.Values(unknown), func(a, b operation) int { return cmp.Compare(a.sent, b.sent) })
	for value := int64(1); value < highest && len(unknown) > 0; value++ {
		if !told[value] {
			history = append(history, operation{unknown[0].node, value, unknown[0].sent, never})
			unknown = unknown[1:]
		}
	}
	return history
}

var counter = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, _, output any) (bool, any) {
		next := state.(int64) + 1
		return output == next, next
	},
}

// linearizable reports whether increments, each applied once at a moment while it ran, give these values.
func linearizable(increments []operation) bool {
	history := make([]porcupine.Operation, len(increments))
	for i, op := range increments {
		history[i] = porcupine.Operation{Call: int64(op.sent), Output: op.value, Return: int64(op.returned)}
	}
	return porcupine.CheckOperations(counter, history)
}

// The ways in which a read can break the promises of docs/cluster.md.
var (
	errLost     = errors.New("it shows a write that was lost")
	errOwnWrite = errors.New("it misses a write that its own node had acknowledged")
	errBackward = errors.New("it goes back before an earlier read on its node")
	errStale    = errors.New("it misses a write acknowledged more than the staleness bound before")
)

// checkReads holds the reads of one value to the writes that are stored in the end.
func checkReads(reads, writes []operation, staleness time.Duration) error {
	stored := map[int64]operation{}
	for _, write := range writes {
		stored[write.value] = write
	}
	anyWrite, ownWrite, ownRead := highestBefore(writes), highestByNode(writes), highestByNode(reads)
	for _, read := range reads {
		// A write that was sent later can have this value only if the one that was read has been undone.
		if write, found := stored[read.value]; read.value > 0 && (!found || write.sent > read.returned) {
			return fmt.Errorf("the read of %v: %w", read, errLost)
		}
		for _, floor := range []struct {
			operation
			broken error
		}{
			{ownWrite[read.node].at(read.sent), errOwnWrite},
			{ownRead[read.node].at(read.sent), errBackward},
			{anyWrite.at(read.sent - staleness), errStale},
		} {
			if read.value < floor.value {
				return fmt.Errorf("the read of %v: %w: %v", read, floor.broken, floor.operation)
			}
		}
	}
	return nil
}

// records are the operations that returned a higher value than any before them, in order of time.
type records []operation

func highestBefore(operations []operation) (r records) {
	for _, op := range slices.SortedFunc(slices.Values(operations), func(a, b operation) int { return cmp.Compare(a.returned, b.returned) }) {
		if len(r) == 0 || op.value > r[len(r)-1].value {
			r = append(r, op)
		}
	}
	return r
}

func highestByNode(operations []operation) map[string]records {
	byNode := map[string]records{}
	for _, op := range operations {
		byNode[op.node] = append(byNode[op.node], op)
	}
	for node, own := range byNode {
		byNode[node] = highestBefore(own)
	}
	return byNode
}

// at is the highest operation that had returned before a time, or the zero one.
func (r records) at(moment time.Duration) operation {
	if count := sort.Search(len(r), func(i int) bool { return r[i].returned >= moment }); count > 0 {
		return r[count-1]
	}
	return operation{}
}

func TestTheCheckerFindsEachBrokenPromise(t *testing.T) {
	const staleness = 100
	first, second := operation{"a", 1, 10, 20}, operation{"a", 2, 30, 40}
	for _, test := range []struct {
		reads []operation
		want  error
	}{
		{[]operation{{"a", 1, 35, 45}, {"b", 2, 31, 33}, {"c", 1, 140, 141}}, nil},
		{[]operation{{"b", 3, 50, 51}}, errLost},
		{[]operation{{"b", 2, 21, 29}}, errLost},
		{[]operation{{"a", 1, 41, 42}}, errOwnWrite},
		{[]operation{{"b", 2, 50, 51}, {"b", 1, 52, 53}}, errBackward},
		{[]operation{{"b", 1, 141, 142}}, errStale},
	} {
		require.ErrorIs(t, checkReads(test.reads, []operation{first, second}, staleness), test.want, test.reads)
	}

	skipping := []operation{first, {"b", 3, 30, 40}}
	require.True(t, linearizable(withUnknown(skipping, []operation{{sent: 50}, {sent: 25}})))
	require.False(t, linearizable(withUnknown(skipping, []operation{{sent: 50}})), "one was applied twice")
	require.False(t, linearizable([]operation{first, {"b", 1, 30, 40}}), "one was lost")
}
