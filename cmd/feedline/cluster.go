package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gomodule/redigo/redis"
)

// promotePause is how often `cluster add` asks whether the new node has caught up.
const promotePause = 100 * time.Millisecond

type clusterCommand struct {
	Status statusCommand `cmd:"" help:"List the members, as any one of them sees them."`
	Add    addCommand    `cmd:"" help:"Add a node that was started with --join."`
	Remove removeCommand `cmd:"" help:"Remove a member for good."`
}

type statusCommand struct {
	clientFlags
}

func (s *statusCommand) Run() error {
	return s.administer(func(redis.Conn) error { return nil })
}

type addCommand struct {
	Member  string        `arg:"" placeholder:"NAME=HOST:PORT" help:"The node's name and peer address, as NAME=HOST:PORT."`
	Replica bool          `help:"Make it a read replica, which serves clients like any node but has no vote."`
	Wait    time.Duration `default:"1h" help:"How long a new voter may take to catch up."`
	clientFlags
}

func (a *addCommand) Run() error {
	name, address, found := strings.Cut(a.Member, "=")
	if !found {
		return fmt.Errorf("%q is not NAME=HOST:PORT", a.Member)
	}
	return a.administer(func(conn redis.Conn) error {
		if _, err := conn.Do("CLUSTER", "ADD", name, address); err != nil || a.Replica {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s is a member, and gets its vote once it has caught up\n", name)
		for start := time.Now(); time.Since(start) < a.Wait; time.Sleep(promotePause) {
			if _, err := conn.Do("CLUSTER", "PROMOTE", name); err == nil || !strings.HasPrefix(err.Error(), "TRYAGAIN") {
				return err
			}
		}
		return fmt.Errorf("%s has not caught up after %s, and is still a replica; run this again to go on waiting", name, a.Wait)
	})
}

type removeCommand struct {
	Name string `arg:"" help:"The member's name."`
	clientFlags
}

func (r *removeCommand) Run() error {
	return r.administer(func(conn redis.Conn) error {
		_, err := conn.Do("CLUSTER", "REMOVE", r.Name)
		return err
	})
}

// administer makes a change through any node, and prints the members after it.
func (f clientFlags) administer(change func(redis.Conn) error) error {
	conn, err := f.connect(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := change(conn); err != nil {
		return err
	}
	members, err := redis.Values(conn.Do("CLUSTER", "MEMBERS"))
	if err != nil {
		return err
	}
	return printMembers(members)
}

// printMembers makes a table of RESP2 maps, with their names as its heading.
func printMembers(members []any) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for i, member := range members {
		pairs, ok := member.([]any)
		if !ok {
			return errors.New("the reply to CLUSTER MEMBERS is malformed")
		}
		var names, values []string
		for ; len(pairs) >= 2; pairs = pairs[2:] {
			value, err := redis.String(pairs[1], nil)
			if err != nil { // a number
				value = fmt.Sprint(pairs[1])
			}
			names, values = append(names, fmt.Sprintf("%s", pairs[0])), append(values, value)
		}
		if i == 0 {
			fmt.Fprintln(table, strings.ToUpper(strings.Join(names, "\t")))
		}
		fmt.Fprintln(table, strings.Join(values, "\t"))
	}
	return table.Flush()
}
