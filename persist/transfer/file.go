package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// input is an import's file, which is read once to be checked and again to be
// stored. What comes from a pipe is copied to a temporary file on the way.
type input struct {
	ctx      context.Context
	progress *progress
	source   *os.File
	content  *os.File // source, or the copy of a pipe
	start    int64
	size     int64     // of a regular file
	pipe     io.Reader // what has yet to be copied, or nil for a regular file
}

// openInput gives a file that fails to read once ctx ends.
func openInput(ctx context.Context, path string) (f *input, err error) {
	f = &input{ctx: ctx, source: os.Stdin, size: unknownSize}
	if path != "-" {
		if f.source, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	if info, err := f.source.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		f.start, err = f.source.Seek(0, io.SeekCurrent)
		f.content, f.size = f.source, info.Size()-f.start
		return f, err
	}
	if f.content, err = os.CreateTemp("", "feedline-import-"); err != nil {
		return nil, fmt.Errorf("the input cannot be kept while it is checked; set TMPDIR: %w", errors.Join(err, f.source.Close()))
	}
	pipe, writer := io.Pipe() // lets a read end while source has nothing to give
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, f.source)
		writer.CloseWithError(err)
	}()
	f.pipe = io.TeeReader(pipe, f.content)
	// Without a name it is gone however the process ends.
	return f, os.Remove(f.content.Name())
}

// close has nothing to lose: the source was only read, and the copy has no name.
func (f *input) close() { _, _ = f.source.Close(), f.content.Close() }

// fromStart leaves out what a regular file has gained since it was opened, which would not have been checked.
func (f *input) fromStart() io.Reader {
	if f.pipe == nil {
		return &reading{ctx: f.ctx, source: io.TeeReader(io.NewSectionReader(f.content, f.start, f.size), f.progress)}
	}
	copied, err := f.content.Seek(0, io.SeekCurrent)
	return &reading{f.ctx, io.TeeReader(io.MultiReader(io.NewSectionReader(f.content, 0, copied), f.pipe), f.progress), err}
}

// reading repeats its first error, so that looking ahead loses none.
type reading struct {
	ctx    context.Context
	source io.Reader
	err    error
}

func (r *reading) Read(p []byte) (n int, _ error) {
	if r.err = cmp.Or(r.err, r.ctx.Err()); r.err == nil {
		n, r.err = r.source.Read(p)
	}
	return n, r.err
}
