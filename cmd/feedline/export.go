package main

import (
	"context"
	"os"

	"feedline/persist/transfer"
)

type exportCommand struct {
	File   string      `arg:"" help:"Where to write: gzipped if it ends in .gz, or - for standard output."`
	Server clientFlags `embed:""`
}

func (c *exportCommand) Run() error {
	job, report := &transfer.Job{}, os.Stdout
	if transfer.IsStandardOutput(c.File) {
		report = os.Stderr
	}
	return c.Server.transfer(job, c.File, report, func(context.Context) (string, error) { return job.Export(c.File) })
}
