package main

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"feedline/persist/transfer"
)

type exportCommand struct {
	File   string      `arg:"" help:"Where to write: gzipped if it ends in .gz, or - for standard output."`
	Server clientFlags `embed:""`
}

func (c *exportCommand) Run() error {
	report, write := os.Stdout, writeWhole
	if isStandardOutput(c.File) {
		report, write = os.Stderr, func(_ string, fill func(io.Writer) error) error { return fill(os.Stdout) }
	}
	job := &transfer.Job{}
	return c.Server.transfer(job, c.File, unknownSize, report, func(_ context.Context, progress io.Writer) (string, error) {
		summary := "exported nothing"
		err := write(c.File, func(out io.Writer) (err error) {
			if strings.EqualFold(filepath.Ext(c.File), ".gz") {
				packed, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // the level is valid
				defer func() { err = errors.Join(err, packed.Close()) }()
				out = packed
			}
			summary, err = job.Export(io.MultiWriter(out, progress))
			return err
		})
		return summary, err
	})
}

// isStandardOutput also knows it by a name such as /dev/stdout.
func isStandardOutput(path string) bool {
	named, namedErr := os.Stat(path)
	output, outputErr := os.Stdout.Stat()
	return path == "-" || namedErr == nil && outputErr == nil && os.SameFile(named, output)
}

// writeWhole replaces a file only once its new content is whole and on disk.
func writeWhole(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// A pipe, a device or a link to no file must be written to, and not replaced.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
