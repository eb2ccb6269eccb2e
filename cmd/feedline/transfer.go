package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // for --timezone in a container that has no zone files

	"github.com/mattn/go-isatty"
	"github.com/schollz/progressbar/v3"

	"feedline/cmd/feedline/datafile"
	"feedline/cmd/feedline/transfer"
)

type importCommand struct {
	Follows importFollowsCommand `cmd:"" help:"Load an edge list, in which a row \"a b\" means that a follows b."`
	Posts   importPostsCommand   `cmd:"" help:"Load posts from CSV or JSON Lines, in any row order."`
	Dump    importDumpCommand    `cmd:"" help:"Load what export wrote."`
}

// importFile is what every import is given.
type importFile struct {
	File   string      `arg:"" help:"The file, which may be gzipped, or - for standard input."`
	Server clientFlags `embed:""`
}

// tableFlags describe a file that does not describe itself.
type tableFlags struct {
	NoHeader bool   `help:"Read the first row as data, whatever it looks like."`
	Encoding string `placeholder:"NAME" help:"Character set of a file that is not Unicode, such as windows-1252."`
}

type importFollowsCommand struct {
	Input   importFile `embed:""`
	Columns []string   `env:"FEEDLINE_FOLLOW_COLUMNS" placeholder:"FOLLOWER,FOLLOWED" help:"The two columns, by name or by number from 1."`
	Table   tableFlags `embed:""`
}

func (c *importFollowsCommand) Run() error {
	return c.Input.run((*transfer.Job).ImportFollows, datafile.Options{Columns: c.Columns, NoHeader: c.Table.NoHeader, Encoding: c.Table.Encoding})
}

type importPostsCommand struct {
	Input     importFile `embed:""`
	Columns   []string   `env:"FEEDLINE_POST_COLUMNS" placeholder:"ID,AUTHOR,TIME,BODY,REPLY,REPOST" help:"The columns or keys, by name or by number from 1. Those left empty are found by their usual names."`
	Table     tableFlags `embed:""`
	Timezone  string     `default:"UTC" help:"Zone of times that name none, such as Europe/Paris."`
	DateOrder string     `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"Whether the day or the month comes first in dates such as 01/02/2024."`
}

func (c *importPostsCommand) Run() error {
	zone, err := time.LoadLocation(c.Timezone)
	if err != nil {
		return fmt.Errorf("--timezone: %w", err)
	}
	return c.Input.run((*transfer.Job).ImportPosts, datafile.Options{
		Columns: c.Columns, NoHeader: c.Table.NoHeader, Encoding: c.Table.Encoding, Zone: zone, DateOrder: c.DateOrder,
	})
}

type importDumpCommand struct {
	Input importFile `embed:""`
}

func (c *importDumpCommand) Run() error {
	return c.Input.run((*transfer.Job).ImportDump, datafile.Options{})
}

func (f importFile) run(load transfer.Import, format datafile.Options) (err error) {
	file, name := os.Stdin, "standard input"
	if f.File != "-" {
		if file, err = os.Open(f.File); err != nil {
			return err
		}
		defer file.Close()
		name = f.File
	}
	size := int64(unknownSize)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		size = info.Size()
	}
	return f.Server.transfer(name, size, os.Stdout, func(ctx context.Context, job *transfer.Job, progress io.Writer) (string, error) {
		job.Format = format
		return load(job, io.TeeReader(untilDone(ctx, file), progress))
	})
}

// untilDone returns a reader that fails once ctx ends, even while file has nothing to give.
func untilDone(ctx context.Context, file io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, file)
		writer.CloseWithError(err)
	}()
	return reader
}

const (
	unknownSize = -1
	// Progress is redrawn this often on a terminal, and in a log.
	terminalProgress, loggedProgress = 100 * time.Millisecond, 10 * time.Second
	// firstProgress is how long it takes for a rate to mean something.
	firstProgress = time.Second
)

// transfer runs work under a progress bar, and writes its summary to report.
func (f clientFlags) transfer(name string, size int64, report io.Writer, work func(context.Context, *transfer.Job, io.Writer) (string, error)) error {
	// The first signal lets the work remove its temporary files; a second ends it at once.
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	context.AfterFunc(ctx, restoreSignals)
	conn, err := f.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	interval := loggedProgress
	if isatty.IsTerminal(os.Stderr.Fd()) {
		interval = terminalProgress
	}
	bar := progressbar.NewOptions64(size, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionThrottle(interval),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish())
	job := &transfer.Job{Conn: conn, Warn: func(warning string) {
		_ = bar.Clear() // progress is not worth failing for
		fmt.Fprintf(os.Stderr, "%s: %s\n", name, warning)
	}}
	start := time.Now()
	bar.StartWithoutRender()
	summary, err := work(ctx, job, &progress{bar: bar, start: start})
	_ = bar.Clear()
	fmt.Fprintf(report, "%s in %s\n", summary, time.Since(start).Round(time.Millisecond))
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s: interrupted; it is safe to run this again", name)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// progress counts bytes, and does not fail when a file grows while it is read.
type progress struct {
	bar   *progressbar.ProgressBar
	start time.Time
	bytes int64
}

func (p *progress) Write(data []byte) (int, error) {
	if p.bytes += int64(len(data)); time.Since(p.start) >= firstProgress {
		_ = p.bar.Set64(p.bytes)
	}
	return len(data), nil
}
