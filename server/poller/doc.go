// Package poller watches parked connections for input. Go's own poller can wake only a goroutine, and they have none.
// It exists only on Linux. Elsewhere each connection keeps its goroutine.
package poller
