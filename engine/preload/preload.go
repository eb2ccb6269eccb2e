// Package preload has what feeds and cache keys share for bringing memory into the processor's cache.
//
// A warm read spends most of its time waiting for memory, one miss after another. The processor
// can wait for many at once, if they come in a short loop in which none depends on the last.
// What such a loop reads means nothing, but must be kept so that the compiler keeps the reads.
package preload

import "unsafe"

const (
	// Max is about how many cache misses a processor can wait for at once.
	Max = 16
	// LineBytes is the size of a cache line.
	LineBytes = 64
)

// Touch reads a byte of each cache line of a value, which another goroutine may be changing.
//
//go:norace
func Touch[T any](value *T) (touched byte) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
	for i := 0; i < len(bytes); i += LineBytes {
		touched += bytes[i]
	}
	return touched + bytes[len(bytes)-1]
}
