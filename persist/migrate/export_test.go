package migrate

import "testing"

// SetBatchBytes cuts a small store into many batches, for one test.
func SetBatchBytes(t *testing.T, size int) {
	usual := maxBatchBytes
	maxBatchBytes = size
	t.Cleanup(func() { maxBatchBytes = usual })
}
