package bucket

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"path"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"feedline/engine/object"
)

// pageObjects is the most that S3 lists in one reply.
const pageObjects = 1000

// idleConnections spares a page's parallel fetches their handshakes. The SDK would keep 10.
const idleConnections = 128

type service struct{ blobs }

func openS3(ctx context.Context, address *url.URL) (object.Store, error) {
	if address.Host == "" || address.Port() != "" {
		return nil, errors.New("write s3://bucket/prefix, and a service's own address as ?endpoint=https://host:port")
	}
	query, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return nil, errors.New("its options are not of the form ?name=value&name=value")
	}
	if query.Has("endpoint") {
		if err := suitOtherServices(query); err != nil {
			return nil, err
		}
	}
	opener := new(s3blob.URLOpener)
	opened, err := opener.OpenBucketURL(ctx, &url.URL{Scheme: "s3", Host: address.Host, RawQuery: query.Encode()})
	if err != nil {
		// The outer error has the whole URL.
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return nil, err
	}
	defer opened.Close()
	var client *s3.Client
	opened.As(&client)
	if client.Options().Region == "" {
		return nil, errors.New("it needs a region; add ?region=NAME or set AWS_REGION")
	}
	// The URL has no option for the SDK's log, which gets a line for each ranged read.
	client = s3.New(client.Options(), func(options *s3.Options) {
		options.Logger = logging.Nop{}
		if pooled, ok := options.HTTPClient.(*awshttp.BuildableClient); ok {
			options.HTTPClient = pooled.WithTransportOptions(func(t *http.Transport) { t.MaxIdleConns, t.MaxIdleConnsPerHost = idleConnections, idleConnections })
		}
	})
	bucket, err := s3blob.OpenBucket(ctx, client, address.Host, &opener.Options)
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimPrefix(path.Clean("/"+address.Path), "/")
	if prefix != "" {
		bucket = blob.PrefixedBucket(bucket, prefix+"/")
	}
	return service{blobs{bucket, "s3://" + path.Join(address.Host, prefix)}}, nil
}

// suitOtherServices checks an endpoint, and puts the bucket's name in the path
// unless told otherwise: few services but Amazon's have a host name for each bucket.
func suitOtherServices(query url.Values) error {
	endpoint, err := url.Parse(query.Get("endpoint"))
	if err != nil || endpoint.Host == "" || endpoint.User != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return errors.New("its endpoint must be of the form https://host:port or http://host:port")
	}
	if !query.Has("use_path_style") && !query.Has("s3ForcePathStyle") {
		query.Set("use_path_style", "true")
	}
	return nil
}

func (s service) Put(ctx context.Context, key string, data []byte) error {
	return s.write(ctx, key, data, false)
}

func (s service) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	return s.write(ctx, key, data, true)
}

func (s service) write(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.explain("write", key, s.bucket.Upload(ctx, key, bytes.NewReader(data), writerOptions(ifAbsent)))
}

func (s service) List(ctx context.Context, prefix string) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		for token := blob.FirstPageToken; len(token) > 0; {
			pageCtx, cancel := context.WithTimeout(ctx, callTimeout)
			page, next, err := s.bucket.ListPage(pageCtx, token, pageObjects, &blob.ListOptions{Prefix: prefix})
			cancel()
			if err != nil {
				yield(object.Info{}, s.explain("list", prefix, err))
				return
			}
			for _, found := range page {
				// Some services and consoles show a folder as a key that ends in a slash.
				if !strings.HasSuffix(found.Key, "/") && !yield(object.Info{Key: found.Key, Bytes: found.Size, Modified: found.ModTime}, nil) {
					return
				}
			}
			token = next
		}
	}
}

// serviceCode is S3's name for an error, or "".
func serviceCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}
