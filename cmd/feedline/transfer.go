package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // for --timezone in a container that has no zone files

	"feedline/persist/datafile"
	"feedline/persist/transfer"
)

type importCommand struct {
	Follows   importFollowsCommand   `cmd:"" help:"Load an edge list, in which a row \"a b\" means that a follows b."`
	Posts     importPostsCommand     `cmd:"" help:"Load posts from CSV or JSON Lines, in any row order."`
	Reactions importReactionsCommand `cmd:"" help:"Load likes, bookmarks and other reactions to posts that the server has."`
	Blocks    importBlocksCommand    `cmd:"" help:"Load an edge list, in which a row \"a b\" means that a blocks b."`
	Mutes     importMutesCommand     `cmd:"" help:"Load an edge list, in which a row \"a b\" means that a mutes b."`
	Dump      importDumpCommand      `cmd:"" help:"Load what export wrote."`
}

// importFile is what every import is given.
type importFile struct {
	File   string      `arg:"" help:"The file, which may be gzipped, or - for standard input."`
	DryRun bool        `help:"Check the file and show how its first rows are read. Store nothing, and need no server."`
	Server clientFlags `embed:""`
}

// tableFlags describe a file that does not describe itself.
type tableFlags struct {
	NoHeader     bool     `help:"Read the first row as data, whatever it looks like."`
	Encoding     string   `placeholder:"NAME" help:"Character set of a file that is not Unicode, such as windows-1252."`
	Escapes      string   `enum:",none,postgres,mysql,mysql-quoted" default:"" placeholder:"KIND" help:"What backslashes mean: none as in CSV, postgres for a text COPY, mysql for an OUTFILE, or mysql-quoted for one with ENCLOSED BY."`
	Where        []string `sep:"none" placeholder:"COLUMN=VALUE" help:"Import only the rows that have this value. Repeat it for more values or columns."`
	Ignore       []string `placeholder:"COLUMN" help:"Columns to leave out, though their names are known or speak of privacy or deletion."`
	AllowBadRows bool     `help:"Import the good rows, however many are bad."`
}

// job describes the import of a table, with the options that are particular to its kind.
func (f tableFlags) job(format datafile.Options) *transfer.Job {
	format.NoHeader, format.Encoding, format.Escapes, format.Where, format.Ignore = f.NoHeader, f.Encoding, f.Escapes, f.Where, f.Ignore
	return &transfer.Job{Format: format, AllowBadRows: f.AllowBadRows}
}

func (f tableFlags) Validate() error {
	if slices.ContainsFunc(f.Where, func(condition string) bool { return !strings.Contains(condition, "=") }) {
		return errors.New("--where takes COLUMN=VALUE")
	}
	return nil
}

// timeFlags describe a file's times.
type timeFlags struct {
	Timezone  string `default:"UTC" help:"Zone of times that name none, such as Europe/Paris."`
	DateOrder string `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"Whether the day or the month comes first in dates such as 01/02/2024."`
	TimeUnit  string `enum:",s,ms,us,ns,date" default:"" placeholder:"s|ms|us|ns|date" help:"What a time that is a number counts since 1970, or date for 202403251200."`
}

func (f timeFlags) apply(format datafile.Options) (_ datafile.Options, err error) {
	format.DateOrder, format.TimeUnit = f.DateOrder, f.TimeUnit
	if format.Timezone, err = time.LoadLocation(f.Timezone); err != nil {
		err = fmt.Errorf("--timezone: %w", err)
	}
	return format, err
}

type importFollowsCommand struct {
	Input    importFile `embed:""`
	Columns  []string   `env:"FEEDLINE_FOLLOW_COLUMNS" placeholder:"FOLLOWER,FOLLOWED" help:"The two columns, by name or by number from 1."`
	Follower string     `placeholder:"NAME" help:"Who follows, for a file that lists only the followed, such as Mastodon's following_accounts.csv."`
	Table    tableFlags `embed:""`
}

func (c *importFollowsCommand) Run() error {
	return c.Input.run((*transfer.Job).ImportFollows, c.Table.job(datafile.Options{Columns: c.Columns, User: c.Follower}))
}

type importPostsCommand struct {
	Input     importFile        `embed:""`
	Columns   []string          `env:"FEEDLINE_POST_COLUMNS" placeholder:"ID,AUTHOR,TIME,BODY" help:"The columns or keys, by name or by number from 1, for id, author, time, body, reply, repost, to, only, audience, list, mentions, labels, quote, language and sensitive: in that order, or as author=owner. The rest are found by their usual names."`
	Table     tableFlags        `embed:""`
	Audiences map[string]string `env:"-" mapsep:"," placeholder:"VALUE=AUDIENCE" help:"What the audience column's values mean, as in 0=public,1=followers,2=mentioned,friends=list:close."`
	Null      *string           `placeholder:"VALUE" help:"What stands for no parent, such as 0."`
	Times     timeFlags         `embed:""`
}

func (c *importPostsCommand) Run() error {
	format, err := c.Times.apply(datafile.Options{Columns: c.Columns, Null: c.Null, Audiences: c.Audiences})
	if err != nil {
		return err
	}
	return c.Input.run((*transfer.Job).ImportPosts, c.Table.job(format))
}

type importReactionsCommand struct {
	Input   importFile `embed:""`
	Columns []string   `env:"FEEDLINE_REACTION_COLUMNS" placeholder:"USER,POST,KIND" help:"The columns or keys, by name or by number from 1, for user, post, kind and private: in that order, or as post=item."`
	Kind    string     `env:"-" placeholder:"KIND" help:"The kind of the rows that name none, such as like or bookmark."`
	Private bool       `env:"-" help:"Show these reactions only to those who gave them."`
	Table   tableFlags `embed:""`
}

func (c *importReactionsCommand) Run() error {
	return c.Input.run((*transfer.Job).ImportReactions, c.Table.job(datafile.Options{Columns: c.Columns, Kind: c.Kind, Private: c.Private}))
}

type importBlocksCommand struct {
	Input   importFile `embed:""`
	Columns []string   `env:"FEEDLINE_BLOCK_COLUMNS" placeholder:"BLOCKER,BLOCKED" help:"The two columns, by name or by number from 1."`
	User    string     `env:"-" placeholder:"NAME" help:"Who blocks, for a file that lists only the blocked, such as Mastodon's blocked_accounts.csv."`
	Table   tableFlags `embed:""`
}

func (c *importBlocksCommand) Run() error {
	return c.Input.run((*transfer.Job).ImportBlocks, c.Table.job(datafile.Options{Columns: c.Columns, User: c.User}))
}

type importMutesCommand struct {
	Input   importFile `embed:""`
	Columns []string   `env:"FEEDLINE_MUTE_COLUMNS" placeholder:"MUTER,MUTED" help:"The columns or keys, by name or by number from 1, for muter, muted, expires, reposts and notifications: in that order, or as expires=ends."`
	User    string     `env:"-" placeholder:"NAME" help:"Who mutes, for a file that lists only the muted, such as Mastodon's muted_accounts.csv."`
	Table   tableFlags `embed:""`
	Times   timeFlags  `embed:""`
}

func (c *importMutesCommand) Run() error {
	format, err := c.Times.apply(datafile.Options{Columns: c.Columns, User: c.User})
	if err != nil {
		return err
	}
	return c.Input.run((*transfer.Job).ImportMutes, c.Table.job(format))
}

type importDumpCommand struct {
	Input importFile `embed:""`
}

func (c *importDumpCommand) Run() error {
	return c.Input.run((*transfer.Job).ImportDump, &transfer.Job{})
}

func (f importFile) run(load transfer.Import, job *transfer.Job) error {
	name := f.File
	if name == "-" {
		name = "standard input"
	}
	if f.DryRun {
		job.DryRun = os.Stdout
	}
	job.Warn = func(warning string) { fmt.Fprintf(os.Stderr, "%s: %s\n", name, warning) }
	return f.Server.transfer(job, name, os.Stdout, func(ctx context.Context) (string, error) { return load(job, ctx, f.File) })
}

// transfer connects a job, runs its work until that ends or a signal comes, and writes the summary to report.
func (f clientFlags) transfer(job *transfer.Job, name string, report io.Writer, work func(context.Context) (string, error)) error {
	// The first signal lets the work remove its temporary files; a second ends it at once.
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	context.AfterFunc(ctx, restoreSignals)
	if job.DryRun == nil {
		conn, err := f.connect(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		job.Conn = conn
	}
	start := time.Now()
	summary, err := work(ctx)
	fmt.Fprintf(report, "%s in %s\n", summary, time.Since(start).Round(time.Millisecond))
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s: interrupted; it is safe to run this again", name)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
