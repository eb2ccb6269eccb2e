package bucket

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"golang.org/x/sync/semaphore"

	"feedline/engine/object"
	"feedline/persist/folders"
)

// unfinished matches the name that fileblob gives a file while it writes it.
var unfinished = regexp.MustCompile(`\.[0-9a-f]{16}\.tmp$`)

// abandonedAfter is when an unfinished file must be a crash's: far longer than any write takes.
const abandonedAfter = time.Hour

// maxFolderReads bounds the threads that a mount which has stopped answering can hold. Further reads wait their turn.
const maxFolderReads = 256

// folder adds what fileblob lacks: syncs, private files, reads that end with their context,
// a PutIfAbsent that holds between processes, and a listing that reports errors.
type folder struct {
	blobs
	root  string
	reads *semaphore.Weighted
}

func openFolder(address *url.URL) (object.Store, error) {
	root := filepath.Clean(address.Path)
	switch {
	case address.Host != "" || !filepath.IsAbs(root) || root == "/":
		return nil, errors.New("write file:///folder, with three slashes and the folder's whole path")
	case address.RawQuery != "":
		return nil, errors.New("a file URL takes no options")
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, errors.New(root + " is not a folder")
	}
	// fileblob wants its folder to exist, which this one need not before the first write.
	bucket, err := fileblob.OpenBucket("/", &fileblob.Options{NoTempDir: true, DirFileMode: 0o700, Metadata: fileblob.MetadataDontWrite})
	if err != nil {
		return nil, err
	}
	return folder{blobs{blob.PrefixedBucket(bucket, root[1:]+"/"), "file://" + root}, root, semaphore.NewWeighted(maxFolderReads)}, nil
}

func (f folder) Get(ctx context.Context, key string) ([]byte, error) {
	return f.GetRange(ctx, key, 0, -1)
}

// GetRange reads on another goroutine, since nothing interrupts a call to the file system.
func (f folder) GetRange(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	if err := f.reads.Acquire(ctx, 1); err != nil {
		return nil, f.explain("read", key, err)
	}
	var data []byte
	done := make(chan error, 1)
	go func() {
		defer f.reads.Release(1)
		var err error
		data, err = f.read(ctx, key, offset, length)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, f.explain("read", key, ctx.Err())
	}
}

func (f folder) Put(ctx context.Context, key string, data []byte) error {
	return f.explain("write", key, f.write(ctx, key, data, false))
}

func (f folder) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	return f.explain("write", key, f.write(ctx, key, data, true))
}

func (f folder) write(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	path := filepath.Join(f.root, key)
	if err := folders.Make(vfs.Default, filepath.Dir(path)); err != nil {
		return err
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	var file *os.File
	options := writerOptions(false)
	options.BeforeWrite = func(as func(any) bool) error {
		as(&file)
		return file.Chmod(0o600)
	}
	writer, err := f.bucket.NewWriter(ctx, key, options)
	if err != nil {
		return err
	}
	if _, err = writer.Write(data); err == nil {
		err = errors.Join(file.Sync(), ctx.Err())
	}
	if err == nil && ifAbsent {
		// Unlike the rename that closing does, a link fails if the name is taken.
		if err = os.Link(file.Name(), path); errors.Is(err, fs.ErrExist) {
			err = object.ErrExists
		}
	}
	if err != nil || ifAbsent {
		abandon()
		_ = writer.Close() // removes the unfinished file, and only says that it did
	} else {
		err = writer.Close()
	}
	if err != nil {
		return err
	}
	return folders.Sync(vfs.Default, filepath.Dir(path))
}

func (f folder) Delete(ctx context.Context, key string) error {
	if err := f.blobs.Delete(ctx, key); err != nil {
		return err
	}
	if err := folders.Sync(vfs.Default, filepath.Dir(filepath.Join(f.root, key))); !errors.Is(err, fs.ErrNotExist) {
		return f.explain("delete", key, err)
	}
	return nil
}

// List also removes the unfinished files that crashes left, which no caller could name.
func (f folder) List(ctx context.Context, prefix string) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		start := filepath.Join(f.root, prefix[:strings.LastIndexByte(prefix, '/')+1])
		// The slash makes the walk follow a folder that is a symbolic link.
		err := filepath.WalkDir(start+"/", func(path string, entry fs.DirEntry, err error) error {
			key := strings.TrimPrefix(path, f.root+"/")
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			switch {
			case errors.Is(err, fs.ErrNotExist): // not yet made, or deleted meanwhile
			case err != nil:
				return err
			case info.IsDir() || !strings.HasPrefix(key, prefix):
			case unfinished.MatchString(key):
				if time.Since(info.ModTime()) > abandonedAfter {
					_ = os.Remove(path) // a reader may lack the right, and the next writer has it
				}
			case !yield(object.Info{Key: key, Bytes: info.Size(), Modified: info.ModTime()}, nil):
				return fs.SkipAll
			}
			return ctx.Err()
		})
		if err != nil {
			yield(object.Info{}, f.explain("list", prefix, err))
		}
	}
}
