// Package datafile reads files of follows, blocks, mutes, posts and reactions as people have them: CSV and
// its kin, databases' text dumps and JSON Lines. It does not guess. Where a file
// could mean two things, reading fails and names the flag that decides. That may
// show only at the end, so read a file through once before acting on its rows.
package datafile

import (
	"errors"
	"fmt"
	"io"
	"time"
)

// Options says how to read a file. The zero value suits most files. Each field
// but the last three is the flag of that name in docs/import.md.
type Options struct {
	Columns, Where, Ignore []string
	NoHeader               bool
	Encoding, Escapes      string
	Null                   *string
	User                   string // also --follower
	Kind                   string
	Private                bool
	Audiences              map[string]string
	Timezone               *time.Location
	DateOrder, TimeUnit    string

	// BadRow is told of each row that cannot be used, and reading goes on.
	// If it is nil, the first such row ends reading.
	BadRow func(error)
	// Note is told how the file was read, and Skip why a row that is no fault is left out. Both may be nil.
	Skip, Note func(string)
}

func (o Options) escaped() bool { return o.Escapes != "" && o.Escapes != "none" }

func tell(listener func(string), text string) {
	if listener != nil {
		listener(text)
	}
}

// badRow is a fault of one row. Any other error ends reading.
type badRow struct{ error }

type lineError struct{ error }

func (e lineError) Unwrap() error { return e.error }

// AtLine names the line that err is about, unless it names one already.
func AtLine(line int, err error) error {
	if _, named := errors.AsType[lineError](err); named {
		return err
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the file is truncated: %w", err)
	}
	return lineError{fmt.Errorf("line %d: %w", line, err)}
}

// doubt is a second way to read a file. Any row may raise it, and any other may resolve it.
type doubt struct {
	err      error
	resolved bool
}

func (d *doubt) raise(line int, format, value string) {
	if d.err == nil && !d.resolved {
		d.err = AtLine(line, fmt.Errorf(format, value))
	}
}

func (d *doubt) resolveIf(shown bool) {
	if shown {
		*d = doubt{resolved: true}
	}
}
