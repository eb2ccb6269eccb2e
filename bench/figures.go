package main

import (
	"fmt"
	"slices"
	"time"
)

// pipelines are the depths at which work is timed "pipelined and not".
var pipelines = []int{1, 16}

// piped names a row that was timed at a pipeline depth.
func piped(row string, pipeline int) string {
	if pipeline == 1 {
		return row
	}
	return fmt.Sprintf("%s, pipeline %d", row, pipeline)
}

func millisecondsSince(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// share is a percentage of the users, and at least one of them.
func share(users int, percent uint8) int { return min(max(users*int(percent)/100, 1), users) }
