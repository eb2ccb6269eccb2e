//go:build cgo

package node

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>

// Left to itself, glibc holds more than twice what Pebble uses: it keeps an arena
// for each thread, and learns to keep freed blocks of up to 32 MiB. This runs before any thread starts.
__attribute__((constructor)) static void holdLittle(void) {
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
}
#endif
*/
import "C"

// With cgo, Pebble takes its memory from malloc, where the Go collector cannot see it.
const storeUsesCgo = true
