package transfer

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/gomodule/redigo/redis"
)

// Export writes a dump of the server to a file, which is gzipped if its name ends in .gz.
// If user is not nil, the dump has only that person's own data.
func (j *Job) Export(path string, user *string) (summary string, err error) {
	summary, j.progress = "exported nothing", newProgress(unknownSize)
	defer j.progress.clear()
	err = writeWhole(path, func(out io.Writer) (err error) {
		if strings.EqualFold(filepath.Ext(path), ".gz") {
			packed, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // the level is valid
			defer func() { err = errors.Join(err, packed.Close()) }()
			out = packed
		}
		summary, err = j.writeDump(io.MultiWriter(out, j.progress), user)
		return err
	})
	return summary, err
}

func (j *Job) writeDump(out io.Writer, user *string) (summary string, err error) {
	var options redis.Args
	if user != nil {
		options = options.Add("USER", *user)
	}
	offset, records := 0, 0
	for err == nil {
		var data []byte
		if data, err = redis.Bytes(j.Conn.Do("FEXPORT", append(redis.Args{offset}, options...)...)); errors.Is(err, redis.ErrNil) {
			// The last line only marks the end.
			return fmt.Sprintf("exported %s (%s)", counted(records-1, "record"), humanize.IBytes(uint64(offset))), nil
		} else if err == nil {
			offset, records = offset+len(data), records+bytes.Count(data, []byte("\n"))
			_, err = out.Write(data)
		}
	}
	return "failed after " + counted(records, "record"), err
}

// IsStandardOutput knows it as - and by a name such as /dev/stdout.
func IsStandardOutput(path string) bool {
	named, namedErr := os.Stat(path)
	output, outputErr := os.Stdout.Stat()
	return path == "-" || namedErr == nil && outputErr == nil && os.SameFile(named, output)
}

// writeWhole replaces a file only once its new content is whole and on disk.
func writeWhole(path string, write func(io.Writer) error) error {
	if IsStandardOutput(path) {
		return write(os.Stdout)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// A pipe, a device or a link to no file must be written to, and not replaced.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
