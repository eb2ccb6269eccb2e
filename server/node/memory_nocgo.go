//go:build !cgo

package node

const storeUsesCgo = false
