//go:build cgo

package node

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
static void returnLargeBlocks(void) { mallopt(M_MMAP_THRESHOLD, 1 << 20); }
#else
static void returnLargeBlocks(void) {}
#endif
*/
import "C"

// With cgo, Pebble takes its memory from malloc, where the Go collector cannot see it.
const storeUsesCgo = true

// Left to itself, glibc learns to keep freed blocks of up to 32 MiB, so each large value would stay resident.
func init() { C.returnLargeBlocks() }
