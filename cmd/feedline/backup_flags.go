package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"feedline/persist/bucket"
	"feedline/server/node"
)

const (
	defaultBackupEvery = time.Hour
	// minBackupEvery keeps a slip such as 1ms for 1m from flooding the disk or the bucket.
	minBackupEvery = time.Second
)

// backupFlags say where backups go, and when.
type backupFlags struct {
	URL   string         `placeholder:"URL" help:"Upload backups to s3://bucket/prefix or file:///folder, sending only what is new."`
	Every *time.Duration `placeholder:"DURATION" help:"Time between backups, or 0 for SAVE alone. By default 1h with --backup-url, and otherwise 0."`
	Keep  int            `default:"2" help:"Backups to keep. The older ones that this server or cluster made are deleted."`
	Dir   string         `placeholder:"DIR" help:"Where backups go without --backup-url. By default, backups/ in the data folder."`
}

func (f backupFlags) apply(o *node.Options) (err error) {
	o.BackupDir, o.BackupKeep = f.Dir, f.Keep
	if f.Every != nil {
		o.BackupEvery = *f.Every
	} else if f.URL != "" {
		o.BackupEvery = defaultBackupEvery
	}
	switch {
	case f.Keep < 1:
		return errors.New("--backup-keep must be 1 or more")
	case o.BackupEvery != 0 && o.BackupEvery < minBackupEvery:
		return fmt.Errorf("--backup-every must be 0, or %s or more", minBackupEvery)
	case f.URL == "":
		return nil
	case f.Dir != "":
		return errors.New("backups go to --backup-url or to --backup-dir; give only one")
	}
	if o.BackupStore, err = bucket.Open(context.Background(), f.URL); err != nil {
		return fmt.Errorf("--backup-url: %w", err)
	}
	return nil
}
