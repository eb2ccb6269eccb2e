// Package transfer moves data between files and a live server, over the wire.
// An import checks the whole file before it writes anything. It is made of
// steps that change nothing when they are repeated, so one that stopped
// halfway is finished by running it again.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/gomodule/redigo/redis"

	"feedline/persist/datafile"
)

// maxNamedRows is how many bad rows are named, so that a wrong option does not print a whole file.
const maxNamedRows = 100

// Job is one import or export.
type Job struct {
	// Conn is one connection, on which commands apply in the order that they are sent.
	Conn   redis.Conn
	Format datafile.Options
	// Warn is told of bad rows, and of what was assumed about the file.
	Warn func(string)
	// AllowBadRows imports the good rows of a file, however many are bad.
	AllowBadRows bool
	// DryRun, if set, is shown the first rows. The file is only checked, and Conn is not used.
	DryRun io.Writer

	progress *progress
	lock     sync.Mutex
	badRows  int
	unfit    int // cache keys
}

// Import reads a file, or - for standard input, into the server. The summary holds even if there is an error.
type Import func(j *Job, ctx context.Context, path string) (summary string, err error)

func (j *Job) warn(warning string) {
	j.progress.clear()
	j.Warn(warning)
}

// badRow names a row that was left out. The import goes on, and fails at its end.
func (j *Job) badRow(err error) { j.leaveOut(&j.badRows, err) }

func (j *Job) leaveOut(counter *int, err error) {
	j.lock.Lock()
	defer j.lock.Unlock()
	if *counter++; *counter <= maxNamedRows {
		j.warn(err.Error())
	}
}

// outcome is the error of an import that has ended.
func (j *Job) outcome(err error) error {
	if err != nil {
		return err
	}
	if j.unfit > 0 {
		err = fmt.Errorf("%s did not fit; give the server a larger --cache-size or --maxmemory, and import the file again", counted(j.unfit, "cache key"))
	}
	return errors.Join(err, j.badRowsError())
}

func (j *Job) badRowsError() error {
	switch {
	case j.badRows == 0:
		return nil
	case j.badRows == 1:
		return fmt.Errorf("1 bad row was left out; %s", runAgain)
	case j.badRows <= maxNamedRows:
		return fmt.Errorf("%d bad rows were left out; %s", j.badRows, runAgain)
	}
	return fmt.Errorf("%s bad rows were left out, of which %d are named above; %s", count(j.badRows), maxNamedRows, runAgain)
}

const runAgain = "it is safe to correct the file and import it again"

// skippedAsDeleted tells of rows whose post the app has deleted since an earlier import. They are no fault of the file.
func skippedAsDeleted(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(", and skipped %s for posts that have been deleted", count(n))
}

// counted is "1 reply" or "2 replies".
func counted(n int, noun string) string { return count(n) + " " + english.PluralWord(n, noun, "") }

func count(n int) string { return humanize.Comma(int64(n)) }
