package transfer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
)

// File is an import's input, which is read once to be checked and again to be
// stored. What comes from a pipe is copied to a temporary file on the way.
type File struct {
	ctx      context.Context
	progress io.Writer
	content  *os.File
	size     int64 // of a regular file
	start    int64
	pipe     io.Reader // what has yet to be copied, or nil for a regular file
}

// NewFile leaves source for the caller to close. Reading fails once ctx ends, and progress is given every byte of every reading.
func NewFile(ctx context.Context, source *os.File, progress io.Writer) (*File, error) {
	f := &File{progress: progress, ctx: ctx, content: source}
	info, err := source.Stat()
	if err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		f.start, err = source.Seek(0, io.SeekCurrent)
		f.size = info.Size() - f.start
		return f, err
	}
	if f.content, err = os.CreateTemp("", "feedline-import-"); err != nil {
		return nil, fmt.Errorf("the input cannot be kept while it is checked; set TMPDIR: %w", err)
	}
	pipe, writer := io.Pipe() // lets a read end while source has nothing to give
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, source)
		writer.CloseWithError(err)
	}()
	f.pipe = io.TeeReader(pipe, f.content)
	// Without a name it is gone however the process ends.
	return f, os.Remove(f.content.Name())
}

// Close frees the copy of a pipe.
func (f *File) Close() error {
	if f.pipe == nil {
		return nil
	}
	return f.content.Close()
}

// fromStart leaves out what a regular file has gained since it was opened, which would not have been checked.
func (f *File) fromStart() io.Reader {
	if f.pipe == nil {
		return &reading{File: f, source: io.NewSectionReader(f.content, f.start, f.size)}
	}
	copied, err := f.content.Seek(0, io.SeekCurrent)
	return &reading{File: f, source: io.MultiReader(io.NewSectionReader(f.content, 0, copied), f.pipe), err: err}
}

// reading repeats its first error, so that looking ahead loses none.
type reading struct {
	*File
	source io.Reader
	err    error
}

func (r *reading) Read(p []byte) (n int, _ error) {
	if r.err = cmp.Or(r.err, r.ctx.Err()); r.err == nil {
		n, r.err = r.source.Read(p)
		_, _ = r.progress.Write(p[:n]) // progress is not worth failing for
	}
	return n, r.err
}
