package main

import (
	"context"
	"os"

	"feedline/persist/transfer"
)

type exportCommand struct {
	File string `arg:"" help:"Where to write: gzipped if it ends in .gz, or - for standard output."`
	// A variable in the environment must not cut a backup down to one user, nor an empty name widen it to all.
	User   *string     `env:"-" placeholder:"NAME" help:"Write only this person's own data, and no cache keys."`
	Server clientFlags `embed:""`
}

func (c *exportCommand) Run() error {
	job, report := &transfer.Job{}, os.Stdout
	if transfer.IsStandardOutput(c.File) {
		report = os.Stderr
	}
	return c.Server.transfer(job, c.File, report, func(context.Context) (string, error) { return job.Export(c.File, c.User) })
}
