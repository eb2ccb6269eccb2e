package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/object"
)

// The bucket's keys.
const (
	markerKey       = "archive.json"
	segmentsPrefix  = "segments/"
	pinsPrefix      = "pins/"
	collectedPrefix = "collected/"

	objectLayout = segmentsPrefix + "%02x/%d-%016x-%d"
)

func keyOf(o bodies.Object) string {
	return fmt.Sprintf(objectLayout, o.Shard, o.Segment, o.Lineage, o.Turn)
}

// objectAt reports false for a key that no archiver wrote.
func objectAt(key string) (o bodies.Object, ours bool) {
	_, err := fmt.Sscanf(key, objectLayout, &o.Shard, &o.Segment, &o.Lineage, &o.Turn)
	return o, err == nil && keyOf(o) == key
}

// noteTimeout is for one request about a small object.
const noteTimeout = 10 * time.Second

// note is the small objects, which are JSON.
type note interface{ marker | pin | collected }

// envelope has a checksum, since a wrong digit in a pin would cost data.
type envelope[T note] struct {
	Note     T      `json:"note"`
	Checksum uint64 `json:"checksum"`
}

func seal[T note](n T) envelope[T] {
	text, _ := json.Marshal(n) // these types always encode
	return envelope[T]{n, schema.DigestOf(text)}
}

func readNote[T note](ctx context.Context, bucket object.Store, key string) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, noteTimeout)
	defer cancel()
	var e envelope[T]
	data, err := bucket.Get(ctx, key)
	if err == nil && (json.Unmarshal(data, &e) != nil || seal(e.Note).Checksum != e.Checksum) {
		err = fmt.Errorf("the object %s is damaged", key)
	}
	return e.Note, err
}

func writeNote[T note](ctx context.Context, put func(context.Context, string, []byte) error, key string, n T) error {
	ctx, cancel := context.WithTimeout(ctx, noteTimeout)
	defer cancel()
	data, _ := json.Marshal(seal(n))
	return put(ctx, key, data)
}

// marker says which store a bucket belongs to.
type marker struct {
	ID string `json:"id"`
}

// ErrWrongArchive says that a bucket is not the one that the store's data points to.
var ErrWrongArchive = errors.New("wrong archive")

// checkMarker reports whether the bucket has one. The header may be nil.
func checkMarker(ctx context.Context, bucket object.Store, h *schema.ArchiveHeader) (marked bool, _ error) {
	m, err := readNote[marker](ctx, bucket, markerKey)
	switch missing := errors.Is(err, object.ErrNotFound); {
	case missing && h != nil && h.Segments > 0:
		return false, fmt.Errorf("%w: %s is empty, and %d posts of this store have their bodies in archive %s", ErrWrongArchive, bucket, h.Posts, h.ID)
	case missing:
		return false, nil
	case err == nil && (h == nil || h.ID != m.ID):
		return true, fmt.Errorf("%w: %s belongs to another store; give each store a folder or prefix of its own", ErrWrongArchive, bucket)
	}
	return err == nil, err
}

// Check refuses to start a store without the archive that it points to, or with another store's. The bucket may be nil.
// One that does not answer passes, since only some reads need it, and so does any for a member that has yet to learn its
// cluster's data. Each turn checks again.
func Check(bucket object.Store, h *schema.ArchiveHeader, member bool) error {
	switch {
	case bucket == nil && h != nil && h.Posts > 0:
		return fmt.Errorf("%d posts have their bodies in archive %s; give its URL with --archive", h.Posts, h.ID)
	case bucket == nil, member && h == nil:
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), defaultFetchTimeout)
	defer cancel()
	if _, err := checkMarker(ctx, bucket, h); errors.Is(err, ErrWrongArchive) || errors.Is(err, object.ErrNoBucket) {
		return err
	}
	return nil
}
