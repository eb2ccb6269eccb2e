// Package probe is what the scenarios share: reading pages back to check them, and naming and summing up rows.
package probe

import (
	"fmt"
	"os"

	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
	"feedline/persist/datafile"
)

const (
	// CheckedReaders is how many users' pages a scenario checks.
	CheckedReaders = 2000
	// GatewayTimelines is how many timelines a connection takes when they are shared, as by a WebSocket gateway.
	GatewayTimelines = 100
	// MaxMemoryRatio is how far resident memory may pass --maxmemory.
	MaxMemoryRatio = 1.25
)

// Maxmemory is the server's flag.
func Maxmemory(megabytes int) string { return fmt.Sprintf("--maxmemory=%dmb", megabytes) }

// ReadGraph reads a file of follows.
func ReadGraph(path string) (*workload.Graph, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var graph workload.Builder
	err = datafile.Follows.Read(file, datafile.Options{}, func(edge datafile.Edge) error {
		graph.Add(edge.User, edge.Feed)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return graph.Graph(), nil
}

// Followers makes users 0 to count-1 follow a feed. Those beyond the workload's never read.
func Followers(feed string, count int) rig.Batch {
	return rig.Batch{Label: "followers of " + feed, Count: count, Item: func(b *resp.Buffer, user int) {
		b.Begin("FFOLLOW").Int(user).Str(feed).End()
	}}
}

// CheckReply compares a reply with what it should be, as both print.
func CheckReply(reply any, err error, want any) error {
	if got, want := fmt.Sprint(reply), fmt.Sprint(want); err == nil && got != want {
		return fmt.Errorf("the reply is %.200s, and should be %.200s", got, want)
	}
	return err
}
