package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
	"github.com/gomodule/redigo/redis"

	"feedline/server/demo"
	"feedline/server/node"
)

type demoCommand struct{}

func (demoCommand) Run() (err error) {
	// A closed terminal too must not leave the folder behind.
	signalled, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer restoreSignals()
	dir, err := os.MkdirTemp("", "feedline-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	options, err := demoOptions(dir)
	if err != nil {
		return err
	}
	n, err := node.Start(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	var conns [2]redis.Conn
	for i := range conns {
		if conns[i], err = (clientFlags{Host: options.Bind, Port: uint16(n.Server.Port())}).connect(context.Background()); err != nil {
			return err
		}
		defer conns[i].Close()
	}

	start := time.Now()
	community, err := demo.Fill(conns[0], start)
	if err != nil {
		return fmt.Errorf("fill the demo: %w", err)
	}
	accounts, posts := community.Size()
	fmt.Printf("Generated %s accounts and %s posts in %.1f s. None of it is real.\n\n",
		humanize.Comma(int64(accounts)), humanize.Comma(int64(posts)), time.Since(start).Seconds())
	fmt.Printf("Open the console, and look at the account %s:\n\n    %s\n\nOr try:\n\n", demo.Reader, n.ConsoleURL())
	for _, example := range demo.Examples {
		fmt.Printf("    redis-cli -p %d %s\n", n.Server.Port(), example)
	}
	fmt.Println("\nCtrl-C stops the demo and deletes its data.")
	return community.Live(signalled, conns[1])
}

// demoOptions starts from the defaults of serve. It reads no variables, which may be those of a real server.
func demoOptions(dir string) (node.Options, error) {
	var serve serveCommand
	parser, err := kong.New(&serve, durations)
	if err == nil {
		_, err = parser.Parse([]string{
			"--port=0", "--dir", dir, "--maxmemory=512mb", "--log-level=warn",
			fmt.Sprint("--queue-threshold=", demo.QueueThreshold), fmt.Sprint("--celebrity-threshold=", demo.CelebrityThreshold),
		})
	}
	if err != nil {
		return node.Options{}, err
	}
	options, err := serve.options()
	options.Console = &node.ConsoleOptions{}
	return options, err
}
