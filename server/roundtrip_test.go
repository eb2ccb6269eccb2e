//go:build !race

// The race detector makes pools drop what they hold, which would count as allocation.

package server_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// roundTripper returns a function that sends a pipeline of reads and takes the
// replies, and allocates nothing on the client's side.
func roundTripper(t testing.TB, depth int) func() {
	c := nodetest.Start(t).Dial()
	c.Expect("SET name Ann", "+OK")
	request := []byte(strings.Repeat(nodetest.Encode("GET", "name"), depth))
	replies := make([]byte, depth*len("$3\r\nAnn\r\n"))
	return func() {
		_, err := c.Write(request)
		if err == nil {
			_, err = io.ReadFull(c, replies)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestReadsAllocateNothing(t *testing.T) {
	// The average is rounded down, which leaves out background work and refilling a pool.
	require.Zero(t, testing.AllocsPerRun(2000, roundTripper(t, 4)))
}

// BenchmarkPipelinedRead is the cost of the cheapest read, most of it the protocol layer's.
func BenchmarkPipelinedRead(b *testing.B) {
	const depth = 500
	roundTrip := roundTripper(b, depth)
	for b.Loop() {
		roundTrip()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*depth), "ns/command")
}
