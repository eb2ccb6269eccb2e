package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"feedline/engine/object"
	"feedline/persist"
	"feedline/persist/bucket"
	"feedline/persist/offsite"
	"feedline/persist/transfer"
)

// The server's variables must not choose what is restored, or where to.
type restoreCommand struct {
	URL    string `arg:"" help:"The server's --backup-url."`
	Dir    string `env:"-" xor:"dir" placeholder:"DIR" help:"The data folder to make. It must be new or empty. Without it, the backups are listed."`
	Backup string `env:"-" xor:"backup" placeholder:"NAME" help:"A name from the list, or the half before or after its slash. By default, the newest."`
	List   bool   `env:"-" xor:"dir,backup" help:"List the backups, newest first."`
}

func (c *restoreCommand) Run() error {
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	context.AfterFunc(ctx, restoreSignals) // a second signal ends the process at once
	if c.Dir == "" && c.Backup != "" {
		return errors.New("--backup needs --dir")
	}
	store, err := bucket.Open(ctx, c.URL)
	if err != nil {
		return fmt.Errorf("the backups' URL: %w", err)
	}
	if c.Dir != "" {
		if err := persist.CheckVacant(c.Dir); err != nil {
			return err
		}
	}
	backups, err := offsite.List(ctx, store)
	switch {
	case err != nil:
		return err
	case len(backups) == 0:
		return fmt.Errorf("there are no backups at %s; give the URL that the server had as --backup-url", store)
	case c.Dir == "":
		return listBackups(os.Stdout, backups)
	}
	backup, err := offsite.Pick(backups, c.Backup)
	if err != nil {
		return cmp.Or(listBackups(os.Stderr, backups), fmt.Errorf("%w; choose one of these with --backup NAME", err))
	}
	return c.restore(ctx, store, backup)
}

func (c *restoreCommand) restore(ctx context.Context, store object.Store, backup offsite.Backup) error {
	fmt.Fprintf(os.Stderr, "restoring %s, %s, made %s\n", backup.Name(), humanize.IBytes(uint64(backup.Bytes)), humanize.Time(backup.Time))
	progress, clearProgress := transfer.ShowProgress(backup.Bytes)
	err := offsite.Restore(ctx, store, backup, c.Dir, progress)
	clearProgress()
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted; nothing was restored")
	case err != nil:
		return fmt.Errorf("cannot restore %s: %w", backup.Name(), err)
	}
	_, err = fmt.Printf("restored %s to %s, and checked every file\n", backup.Name(), c.Dir)
	return err
}

func listBackups(out io.Writer, backups []offsite.Backup) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tMADE\tSIZE\tSTATE")
	for _, backup := range backups {
		state := "whole"
		if backup.Fault != nil {
			state = backup.Fault.Error()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", backup.Name(), humanize.Time(backup.Time), humanize.IBytes(uint64(backup.Bytes)), state)
	}
	return table.Flush()
}
