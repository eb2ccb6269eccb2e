// Package bucket opens object stores by URL, with gocloud.dev/blob: a folder, or
// any service that speaks S3. It brings in the AWS SDK, which is slow to compile
// and link, so only the program imports it. Other code takes an object.Store.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"feedline/engine/object"
)

// callTimeout ends a call to a store that has stopped answering. It lets 8 MiB through at 30 KB/s.
const callTimeout = 5 * time.Minute

const urlForms = "write s3://bucket/prefix or file:///folder"

// Open takes s3://bucket/prefix?options or file:///folder. It neither contacts
// the store nor creates anything, and its errors never repeat a secret.
func Open(ctx context.Context, address string) (object.Store, error) {
	parsed, err := url.Parse(address)
	switch {
	case err != nil: // whose text has the whole URL
		return nil, errors.New("it is not a URL; " + urlForms)
	case parsed.User != nil:
		return nil, errors.New("a URL must hold no keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	case parsed.Fragment != "":
		return nil, errors.New("write a # in a URL as %23")
	case parsed.Scheme == "file":
		return openFolder(parsed)
	case parsed.Scheme == "s3":
		return openS3(ctx, parsed)
	}
	return nil, errors.New("it names no known kind of store; " + urlForms)
}

// blobs is what the two kinds of store share.
type blobs struct {
	bucket *blob.Bucket
	name   string
}

func (b blobs) String() string { return b.name }

func (b blobs) Get(ctx context.Context, key string) ([]byte, error) {
	return b.read(ctx, key, 0, -1)
}

func (b blobs) GetRange(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	return b.read(ctx, key, offset, length)
}

// read takes a negative length for the whole object.
func (b blobs) read(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reader, err := b.bucket.NewRangeReader(ctx, key, offset, length, nil)
	if err != nil {
		return nil, b.explain("read", key, err)
	}
	defer reader.Close()
	if length < 0 {
		length = reader.Size()
	}
	if offset+length > reader.Size() {
		return nil, b.explain("read", key, object.ErrTruncated)
	}
	data := make([]byte, length)
	if _, err := io.ReadFull(reader, data); err != nil {
		return nil, b.explain("read", key, err)
	}
	return data, nil
}

func (b blobs) Delete(ctx context.Context, key string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := b.explain("delete", key, b.bucket.Delete(ctx, key)); !errors.Is(err, object.ErrNotFound) {
		return err
	}
	return nil
}

// writerOptions names a content type, without which the writer holds bytes back to guess one.
func writerOptions(ifAbsent bool) *blob.WriterOptions {
	return &blob.WriterOptions{ContentType: "application/octet-stream", IfNotExist: ifAbsent}
}

// explain says which call failed, and turns the library's codes into the errors of package object.
func (b blobs) explain(verb, key string, err error) error {
	switch code := serviceCode(err); {
	case err == nil:
		return nil
	case code == "NoSuchBucket": // which the library takes for a missing key
		err = object.ErrNoBucket
	case code == "InvalidRange":
		err = object.ErrTruncated
	case gcerrors.Code(err) == gcerrors.NotFound && verb != "write" && verb != "list":
		err = object.ErrNotFound
	case gcerrors.Code(err) == gcerrors.FailedPrecondition && verb == "write":
		err = object.ErrExists
	}
	return fmt.Errorf("cannot %s %s/%s: %w", verb, b.name, key, err)
}
