package probe

import (
	"fmt"
	"slices"
	"time"
)

// Pipelines are the depths at which work is timed "pipelined and not".
var Pipelines = []int{1, 16}

// Piped names a row that was timed at a pipeline depth.
func Piped(row string, pipeline int) string {
	if pipeline == 1 {
		return row
	}
	return fmt.Sprintf("%s, pipeline %d", row, pipeline)
}

func MillisecondsSince(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

func Median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Share is a percentage of the users, and at least one of them.
func Share(users int, percent uint8) int { return min(max(users*int(percent)/100, 1), users) }
