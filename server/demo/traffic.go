package demo

import (
	"context"
	"math"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	// activeReaders is the part of the crowd that reads, and so has inboxes.
	activeReaders = 600
	subscribers   = 50 // of those, who get live updates
	tick          = 100 * time.Millisecond
	// The reads in a tick rise and fall around this many, once in a wave.
	readsPerTick = 20
	wave         = 40 * time.Second
)

// Live keeps up about 200 reads and 20 writes a second, until the context ends or the connection fails.
// It never acts as one of the cast, so their badges stay as the scenes left them.
// Live updates come on a second connection, until the caller closes that.
func (c *Community) Live(ctx context.Context, second redis.Conn) error {
	updates := redis.PubSubConn{Conn: second}
	for _, reader := range c.names[:subscribers] {
		if err := updates.Subscribe("timeline:" + reader); err != nil {
			return err
		}
	}
	go func() {
		for second.Err() == nil {
			updates.ReceiveWithTimeout(0)
		}
	}()
	c.tolerant = true
	ticks := time.NewTicker(tick)
	defer ticks.Stop()
	for start := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
		c.act(1 + 0.4*math.Sin(2*math.Pi*float64(time.Since(start))/float64(wave)))
		if err := c.flush(); err != nil {
			return err
		}
	}
}

// act is one tick's traffic. A pace of 1 is the average.
func (c *Community) act(pace float64) {
	for range int(pace * readsPerTick) {
		c.read(pick(c.random, c.names[:activeReaders]))
	}
	c.react()
	if c.chance(int(pace * 40)) {
		c.publish()
	}
	if reader := pick(c.random, c.names[:activeReaders]); c.chance(30) {
		c.send("FVIEWED", reader, c.target().id)
		c.send("FSEEN", reader)
	}
}

func (c *Community) read(reader string) {
	switch kind := c.random.IntN(100); {
	case kind < 50:
		c.send("FTIMELINE", reader, "WITHCOUNTS", "EXPAND", "PROFILES", "user:")
	case kind < 72:
		c.send("FUNREAD", reader)
	case kind < 82:
		c.send("FNOTIFICATIONS", reader)
	case kind < 90:
		c.send("GET", "user:"+c.anyone())
	case kind < 95:
		c.send("FTHREAD", c.target().id, "AS", reader)
	case kind < 96:
		c.send("FTOP", pick(c.random, topics).tag, "AS", reader)
	case kind < 97:
		c.send("FTRENDS", "#")
	case kind < 98:
		c.send("FSUGGEST", reader)
	default:
		c.send("FRANK", reader, "UNVIEWED", "WINDOW", "100")
	}
}
