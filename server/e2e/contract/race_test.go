//go:build race

package contract

// slowdown shortens the seeded histories, which take ten times as long under the race detector.
const slowdown = 6
