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

// commandTotals is one command's counters, summed over the shards.
type commandTotals struct {
	cmd           *command
	calls, failed int64
	took          time.Duration
	latency       [latencyBuckets]int64
}

// totals covers the commands that have been called.
func (s *stats) totals() []commandTotals {
	var all []commandTotals
	for i, cmd := range commands.all {
		t := commandTotals{cmd: cmd}
		for _, shard := range s.shards {
			counters := &shard.commands[i]
			t.took += time.Duration(counters.nanoseconds.Load())
			t.failed += counters.failed.Load()
			for bucket := range counters.latency {
				calls := counters.latency[bucket].Load()
				t.latency[bucket] += calls
				t.calls += calls
			}
		}
		if t.calls > 0 {
			all = append(all, t)
		}
	}
	return all
}

func bucketBound(bucket int) time.Duration { return time.Microsecond << bucket }

// percentile is the upper bound of the bucket that holds it.
func (t *commandTotals) percentile(percent float64) time.Duration {
	bucket, seen := 0, t.latency[0]
	for float64(seen) < float64(t.calls)*percent/100 {
		bucket++
		seen += t.latency[bucket]
	}
	return bucketBound(bucket)
}
