package server

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// Bucket i of a latency histogram counts calls shorter than 2^i microseconds.
	// The last, from about 4 s, has no upper bound.
	latencyBuckets = 24
	// shardsPerCore makes it unlikely that two running connections share a shard.
	shardsPerCore = 4
)

// stats counts what the server has done since it started.
type stats struct {
	connections atomic.Int64 // also the last client id
	rejected    atomic.Int64 // turned away on arrival
	dropped     atomic.Int64 // closed for holding too much, or for too long

	shards []*statsShard
	dealt  atomic.Uint32
}

// statsShard holds the counters that every command touches. A shard goes with
// a workspace, and the pool keeps those on one core, so its cache lines stay there.
type statsShard struct {
	bytesIn, bytesOut atomic.Int64
	commands          []commandCounters // by command.index
	_                 [88]byte          // fills two cache lines
}

type commandCounters struct {
	nanoseconds, failed atomic.Int64
	latency             [latencyBuckets]atomic.Int64
}

func (s *stats) init() {
	for range shardsPerCore * runtime.GOMAXPROCS(0) {
		s.shards = append(s.shards, &statsShard{commands: make([]commandCounters, len(commands.all))})
	}
}

func (s *stats) nextShard() *statsShard { return s.shards[s.dealt.Add(1)%uint32(len(s.shards))] }

// call is what is remembered of a request: never a value, a body or a password.
type call struct {
	cmd       *command
	key       []byte // the first, if the command has keys
	arguments int
}

func newCall(cmd *command, args [][]byte) call {
	c := call{cmd: cmd, arguments: len(args)}
	if first := cmd.keys.first; first > 0 && first < len(args) {
		c.key = args[first]
	}
	return c
}

// record counts a finished command.
func (c *conn) record(call call, took time.Duration, err error) {
	counters := &c.work.stats.commands[call.cmd.index]
	counters.nanoseconds.Add(int64(took))
	counters.latency[min(bits.Len64(uint64(took/time.Microsecond)), latencyBuckets-1)].Add(1)
	if err != nil {
		counters.failed.Add(1)
	}
	if log := &c.server.slowlog; log.wants(took) {
		log.add(c, call, took)
	}
}
