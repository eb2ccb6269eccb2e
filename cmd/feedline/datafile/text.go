// Package datafile reads edge lists and post files as people have them. It
// settles a file's layout from its first lines and then streams the rest, and
// where a file could mean two things it stops and says which option decides.
package datafile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// headBytes is how much of a file is examined to settle its layout.
	headBytes = 64 << 10
	// maxRowBytes fits the largest body with every byte escaped, and stops an
	// unclosed quote from pulling a whole file into memory.
	maxRowBytes = 8 << 20
)

func errLongRow(limit int) error { return fmt.Errorf("the row is longer than %d MiB", limit>>20) }

// Options says how to read a file. The zero value suits most files.
type Options struct {
	// Columns picks columns by header name or by number, from 1.
	Columns []string
	// NoHeader says that the first row is data, whatever it looks like.
	NoHeader bool
	// Encoding names the character set of a file that is not UTF-8 and has no byte-order mark.
	Encoding string
	// Zone is the time zone of times that name none. Nil is UTC.
	Zone *time.Location
	// DateOrder is "dmy" or "mdy", for dates such as 01/02/2024.
	DateOrder string
	// BadRow is told of each row that cannot be used, and reading goes on.
	// If it is nil, the first such row ends reading.
	BadRow func(error)
	// Note is told what was assumed about the file. It may be nil.
	Note func(string)
}

func (o Options) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// reject returns the error that ends reading, if a bad row does.
func (o Options) reject(line int, err error) error {
	if o.BadRow == nil {
		return AtLine(line, err)
	}
	o.BadRow(AtLine(line, err))
	return nil
}

// AtLine names the line that err is about.
func AtLine(line int, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("line %d: the file is truncated: %w", line, err)
	}
	return fmt.Errorf("line %d: %w", line, err)
}

// Text is a file's text: unpacked, in UTF-8, and with lines that end in \n.
type Text struct {
	// MaxLineBytes bounds NextLine. It starts at what a post needs.
	MaxLineBytes int

	reader *bufio.Reader
	head   []byte // the first whole lines, valid until the first read
	line   int    // lines given out by NextLine
	long   []byte
}

// NewText starts reading a file, which may be gzipped. encoding may be empty.
func NewText(file io.Reader, encoding string) (*Text, error) {
	unpacked, err := unpack(file)
	if err != nil {
		return nil, err
	}
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		charset, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %q is unknown; try windows-1252 or utf-16le", encoding)
		}
		decoder = charset.NewDecoder()
	}
	t := &Text{MaxLineBytes: maxRowBytes}
	t.start(transform.NewReader(unpacked, unicode.BOMOverride(decoder)))
	// The first line says how lines end, since a break inside a cell may be of another kind.
	switch end := t.head[max(0, bytes.IndexAny(t.head, "\r\n")):]; {
	case bytes.HasPrefix(end, []byte("\r\r\n")): // from Python's csv on Windows
		t.start(returnReplacer{t.reader, nil})
	case bytes.HasPrefix(end, []byte("\r")) && !bytes.HasPrefix(end, []byte("\r\n")): // Excel's "Macintosh CSV"
		t.start(returnReplacer{t.reader, []byte("\n")})
	}
	if len(bytes.TrimSpace(t.head)) == 0 {
		if _, err := t.reader.Peek(len(t.head) + 1); errors.Is(err, io.EOF) {
			return nil, errors.New("the file is empty")
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, AtLine(1, err)
		}
	}
	return t, nil
}

// start reads ahead. A failure comes back when reading reaches it, since both
// gzip and the decoder repeat their errors.
func (t *Text) start(source io.Reader) {
	t.reader = bufio.NewReaderSize(source, headBytes)
	head, err := t.reader.Peek(headBytes)
	if end := bytes.LastIndexByte(head, '\n'); end >= 0 && !errors.Is(err, io.EOF) {
		head = head[:end+1]
	}
	t.head = head
}

// returnReplacer replaces each \r with at most one byte.
type returnReplacer struct {
	reader io.Reader
	with   []byte
}

func (r returnReplacer) Read(p []byte) (int, error) {
	n, err := r.reader.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), r.with)), err
}

// startsWith looks at the first text that is not white space, before any is read.
func (t *Text) startsWith(prefix string) bool {
	return bytes.HasPrefix(bytes.TrimSpace(t.head), []byte(prefix))
}

// NextLine returns the next line, valid until the next call, and its number.
// The error is io.EOF at the end; any other names the line.
func (t *Text) NextLine() ([]byte, int, error) {
	t.line++
	line, err := t.reader.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		t.long = append(t.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			if len(t.long) > t.MaxLineBytes {
				return nil, t.line, AtLine(t.line, errLongRow(t.MaxLineBytes))
			}
			line, err = t.reader.ReadSlice('\n')
			t.long = append(t.long, line...)
		}
		line = t.long
	}
	switch {
	case errors.Is(err, io.EOF) && len(line) == 0:
		return nil, t.line, io.EOF
	case err != nil && !errors.Is(err, io.EOF):
		return nil, t.line, AtLine(t.line, err)
	}
	return bytes.TrimRight(line, "\r\n"), t.line, nil
}
