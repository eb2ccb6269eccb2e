//go:build !linux

package pace

import "time"

// awaitPoll sleeps for long enough that the processor runs out of work and polls.
func awaitPoll() { time.Sleep(5 * time.Microsecond) }
