// Package object is the interface to an object store, such as an S3 bucket.
// It imports nothing heavy: persist/bucket has the real stores.
package object

import (
	"context"
	"errors"
	"iter"
	"time"
)

var (
	// ErrNotFound says that the store answered, and has no such key.
	ErrNotFound = errors.New("no such object")
	// ErrNoBucket says that the service answered, and has no such bucket.
	ErrNoBucket = errors.New("the bucket does not exist")
	// ErrExists is PutIfAbsent's answer when the key is taken.
	ErrExists = errors.New("the object exists")
	// ErrTruncated says that an object ends before the range that was asked for.
	ErrTruncated = errors.New("the object is too short")
)

// Store holds objects by key, and is safe for concurrent use. A key is a path
// of letters, digits, '.', '-' and '_', and is never the folder of another key.
//
// An object appears whole or not at all, and is durable once its write returns.
// A write that fails with any error but ErrExists may still have happened.
// Objects pass through memory, so keep them to some megabytes. Nothing here
// checks their bytes: that takes the caller's checksum.
type Store interface {
	// Put writes or replaces an object. It does not keep data.
	Put(ctx context.Context, key string, data []byte) error
	// PutIfAbsent fails with ErrExists if the key is taken, be it by its own retried request.
	PutIfAbsent(ctx context.Context, key string, data []byte) error
	// Get reads a whole object.
	Get(ctx context.Context, key string) ([]byte, error)
	// GetRange reads exactly length bytes, at least one.
	GetRange(ctx context.Context, key string, offset, length int64) ([]byte, error)
	// List yields the objects whose keys start with prefix, in no fixed order.
	// An error ends it. The loop's body may use the store.
	List(ctx context.Context, prefix string) iter.Seq2[Info, error]
	// Delete succeeds for a missing key too.
	Delete(ctx context.Context, key string) error
	// String says where the store is, without credentials or options.
	String() string
}

// Info describes an object.
type Info struct {
	Key      string
	Bytes    int64
	Modified time.Time // by the store's clock
}
