package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"feedline/engine/archive"
	"feedline/persist/bucket"
)

type archiveFlags struct {
	Archive      string        `placeholder:"URL" help:"Move old posts' bodies to s3://bucket/prefix or file:///folder. Every node of a cluster takes the same one."`
	ArchiveAfter time.Duration `default:"30d" help:"The age at which a body moves."`
}

// options returns nil without --archive.
func (f *archiveFlags) options() (*archive.Options, error) {
	if f.ArchiveAfter <= 0 {
		return nil, errors.New("--archive-after must be above 0")
	} else if f.Archive == "" {
		return nil, nil
	}
	store, err := bucket.Open(context.Background(), f.Archive)
	if err != nil {
		return nil, fmt.Errorf("--archive: %w", err)
	}
	return &archive.Options{Bucket: store, After: f.ArchiveAfter}, nil
}
