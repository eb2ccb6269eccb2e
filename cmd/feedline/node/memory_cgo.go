//go:build cgo

package node

// With cgo, Pebble takes its memory from malloc, where the Go collector cannot see it.
const storeUsesCgo = true
