package datafile

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// headBytes is how much of a file is examined to decide its layout.
	headBytes = 64 << 10
	// maxRowBytes fits the largest body with every byte escaped, and stops an
	// unclosed quote from pulling a whole file into memory.
	maxRowBytes = 8 << 20
)

// archives are the wrappings that are not read, and would otherwise be reported as bad rows.
var archives = []struct {
	offset     int
	mark, name string
}{
	{0, "PK\x03\x04", "a zip archive or an Excel workbook"}, {0, "\xd0\xcf\x11\xe0", "an Excel workbook"},
	{4, "1AY&SY", "a bzip2 file"}, {0, "\xfd7zXZ\x00", "an xz file"}, {0, "\x28\xb5\x2f\xfd", "a zstd file"},
	{257, "ustar\x00", "a tar archive"}, {257, "ustar  \x00", "a tar archive"},
}

// markup matches the start of HTML or XML, whose lines could pass for rows of names.
var markup = regexp.MustCompile(`(?i)^\s*<(!doctype|\?xml|html|head|body)\b`)

// endsInReturn matches Excel's "Macintosh CSV". The first line decides, since a break inside a cell may be of another kind.
// A return before a backslash is inside one of MySQL's fields.
var endsInReturn = regexp.MustCompile(`^[^\r\n]*\r+([^\r\n\\]|$)`)

// Text is a file's lines: unpacked, in UTF-8, and without their endings.
type Text struct {
	lines    *bufio.Scanner
	head     []string // the first lines
	line     int      // how many have been given out
	maxBytes int
}

// peek reads ahead. A failure comes back when reading reaches it, since files, gzip and the decoder repeat their errors.
func peek(source io.Reader) (io.Reader, []byte) {
	buffered := bufio.NewReaderSize(source, headBytes)
	head, _ := buffered.Peek(headBytes)
	return buffered, head
}

// NewText starts reading a file, which may be gzipped. encoding may be empty.
func NewText(file io.Reader, encoding string, maxLineBytes int) (*Text, error) {
	file, head := peek(file)
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		unpacked, err := gzip.NewReader(file)
		if err != nil {
			return nil, AtLine(1, err)
		}
		file, head = peek(unpacked)
	}
	for _, archive := range archives {
		if bytes.HasPrefix(head[min(archive.offset, len(head)):], []byte(archive.mark)) {
			return nil, fmt.Errorf("this is %s; give the text that it holds, plain or gzipped", archive.name)
		}
	}
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		charset, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %q is unknown; try windows-1252 or utf-16le", encoding)
		}
		decoder = charset.NewDecoder()
	}
	file, head = peek(transform.NewReader(file, unicode.BOMOverride(decoder)))
	if markup.Match(head) {
		return nil, errors.New("this is a web page or XML, which a failed download may have left; give CSV, TSV or JSON Lines")
	}
	ending := byte('\n')
	if endsInReturn.Match(head) {
		ending = '\r'
	}
	t := &Text{lines: bufio.NewScanner(file), maxBytes: maxLineBytes}
	for line := range bytes.SplitSeq(head, []byte{ending}) {
		t.head = append(t.head, string(bytes.TrimRight(line, "\r")))
	}
	t.lines.Buffer(make([]byte, headBytes), maxLineBytes+1)
	t.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, ending); end >= 0 {
			return end + 1, data[:end], nil
		}
		return bufio.ScanLines(data, atEOF)
	})
	if len(head) < headBytes && len(bytes.TrimSpace(head)) == 0 {
		_, err := io.Copy(io.Discard, file)
		return nil, AtLine(1, cmp.Or(err, errors.New("the file is empty")))
	}
	return t, nil
}

// lineOf is the number of the first line of the head that has some text.
func (t *Text) lineOf(text string) int { return slices.Index(t.head, text) + 1 }

// NextLine returns the next line and its number. The error is io.EOF at the end; any other names the line.
func (t *Text) NextLine() (string, int, error) {
	t.line++
	more := t.lines.Scan()
	switch err := t.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", t.line, AtLine(t.line, fmt.Errorf("the row is longer than %d MiB", t.maxBytes>>20))
	case err != nil:
		return "", t.line, AtLine(t.line, err)
	case !more:
		return "", t.line, io.EOF
	}
	return string(bytes.TrimRight(t.lines.Bytes(), "\r")), t.line, nil
}
