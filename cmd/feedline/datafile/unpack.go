package datafile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// markBytes is how far into a file the marks of archives lie: one tar header.
const markBytes = 512

// archives are the wrappings that are not read, and would otherwise be reported as bad rows.
var archives = []struct {
	offset     int
	mark, name string
}{
	{0, "PK\x03\x04", "a zip archive or an Excel workbook"},
	{0, "\xd0\xcf\x11\xe0", "an Excel workbook"},
	{4, "1AY&SY", "a bzip2 file"},
	{0, "\xfd7zXZ\x00", "an xz file"},
	{0, "\x28\xb5\x2f\xfd", "a zstd file"},
	{257, "ustar\x00", "a tar archive"},
	{257, "ustar  \x00", "a tar archive"},
}

// unpack returns a file's content, from under gzip if it has that.
func unpack(file io.Reader) (io.Reader, error) {
	content := bufio.NewReaderSize(file, headBytes)
	start, err := content.Peek(markBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.HasPrefix(start, []byte("\x1f\x8b")) {
		unpacked, err := gzip.NewReader(content)
		if err != nil {
			return nil, AtLine(1, err)
		}
		content = bufio.NewReader(unpacked)
		start, _ = content.Peek(markBytes) // gzip repeats its error when reading reaches it
	}
	for _, archive := range archives {
		if bytes.HasPrefix(start[min(archive.offset, len(start)):], []byte(archive.mark)) {
			return nil, fmt.Errorf("this is %s; give the text that it holds, plain or gzipped", archive.name)
		}
	}
	return content, nil
}
