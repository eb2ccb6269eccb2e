// Package demo generates a community in an empty server, and keeps it gently busy.
//
// It is an ordinary client. A crowd of random accounts (crowd.go) gives it size, and a small cast
// around one reader (scenes.go) shows each feature once. All the text is generated, and says so.
package demo

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/gomodule/redigo/redis"
)

// Reader is the account to look at first.
const Reader = "demo-reader"

// Fan-out thresholds for the server, low enough that a community of this size has every kind of fan-out.
const (
	QueueThreshold     = 10
	CelebrityThreshold = 50
)

// Examples are commands to try once the server is filled, as they are typed in a shell.
var Examples = []string{
	"FTIMELINE " + Reader + " COUNT 3 WITHCOUNTS",
	"FEXPLAIN " + Reader + " spoiler",
	"FRANK " + Reader + " COUNT 3 SCORE 'engagement / (1 + age / 3600)'",
}

// pipelineDepth is how many commands share a round trip, and so a sync of the disk.
const pipelineDepth = 1000

// Community is the generated accounts, and a connection that acts for them. One goroutine at a time uses it.
type Community struct {
	conn    redis.Conn
	pending [][]string
	err     error // the first failure, after which nothing more is sent
	// tolerant is set once people can have changed the data, so that a refusal is no fault of the demo's.
	tolerant bool

	random *rand.Rand
	names  []string // of the crowd, most followed first
	recent []*post  // what the crowd may answer, oldest first
	posts  int
}

// Fill writes the same community each time, with a history that ends now.
func Fill(conn redis.Conn, now time.Time) (*Community, error) {
	c := &Community{conn: conn, random: rand.New(rand.NewPCG(1, 2))}
	c.introduceCast()
	c.gatherCrowd()
	c.writeHistory(now)
	c.playScenes(now)
	for _, name := range c.names[:activeReaders] {
		c.send("FTIMELINE", name, "IDS")
	}
	return c, c.flush()
}

// Size is how many accounts the crowd has, and how many posts it has made.
func (c *Community) Size() (accounts, posts int) { return len(c.names), c.posts }

func (c *Community) send(command ...string) {
	if c.pending = append(c.pending, command); len(c.pending) == pipelineDepth {
		_ = c.flush() // the next flush tells it again
	}
}

func (c *Community) flush() error {
	if c.err == nil && len(c.pending) > 0 {
		c.err = c.exchange(c.pending)
	}
	c.pending = c.pending[:0]
	return c.err
}

func (c *Community) exchange(commands [][]string) error {
	for _, command := range commands {
		if err := c.conn.Send(command[0], redis.Args{}.AddFlat(command[1:])...); err != nil {
			return err
		}
	}
	replies, err := redis.Values(c.conn.Do(""))
	for i, reply := range replies {
		if refused, is := reply.(redis.Error); is && !c.tolerant {
			return fmt.Errorf("%q: %w", commands[i], refused)
		}
	}
	return err
}

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

func pick[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }

func (c *Community) chance(percent int) bool { return c.random.IntN(100) < percent }
