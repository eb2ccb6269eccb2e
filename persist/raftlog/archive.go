package raftlog

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"

	"feedline/persist/folders"
)

// tarBlock is the size of a tar header, and what a file is padded to.
const tarBlock = 512

// packed is a folder being read as a tar stream.
type packed struct {
	*io.PipeReader
	release func() error
}

func (p packed) Close() error { return errors.Join(p.PipeReader.Close(), p.release()) }

// pack streams a flat folder, and calls release when the stream is closed. Raft
// needs the size first.
func pack(dir string, release func() error) (stream io.ReadCloser, size int64, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, 0, err
	}
	var headers []*tar.Header
	size = 2 * tarBlock // the end marker
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, 0, err
		}
		headers = append(headers, &tar.Header{Name: info.Name(), Size: info.Size(), Format: tar.FormatGNU})
		size += tarBlock + (info.Size()+tarBlock-1)/tarBlock*tarBlock
	}
	r, w := io.Pipe()
	go func() { w.CloseWithError(writeFiles(tar.NewWriter(w), dir, headers)) }()
	return packed{r, release}, size, nil
}

func writeFiles(archive *tar.Writer, dir string, headers []*tar.Header) error {
	for _, header := range headers {
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		file, err := os.Open(filepath.Join(dir, header.Name))
		if err != nil {
			return err
		}
		_, err = io.Copy(archive, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return archive.Close()
}

// unpacker writes a stream from pack into a folder.
type unpacker struct {
	*io.PipeWriter
	dir    string
	worker errgroup.Group
}

func unpack(dir string) *unpacker {
	r, w := io.Pipe()
	u := &unpacker{PipeWriter: w, dir: dir}
	u.worker.Go(func() error {
		err := readFiles(tar.NewReader(r), dir)
		r.CloseWithError(err)
		return err
	})
	return u
}

// Close returns nil once the files are durable.
func (u *unpacker) Close() error { return errors.Join(u.PipeWriter.Close(), u.worker.Wait()) }

func readFiles(archive *tar.Reader, dir string) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return folders.Sync(vfs.Default, dir)
		}
		if err != nil {
			return err
		}
		if !filepath.IsLocal(header.Name) {
			return fmt.Errorf("the snapshot's file %q is outside its folder", header.Name)
		}
		file, err := os.Create(filepath.Join(dir, header.Name))
		if err != nil {
			return err
		}
		_, err = io.Copy(file, archive)
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
	}
}
