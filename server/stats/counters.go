// Package stats counts what a server does, remembers its slow commands, and
// presents the same figures as INFO text and as Prometheus metrics.
//
// Counting takes no lock and allocates nothing. Of a request, only its command and
// first key are ever kept: never a value, a body or a password.
package stats

import (
	"fmt"
	"math/bits"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"feedline/server/command"
)

const (
	// Bucket i of a latency histogram counts calls shorter than 2^i microseconds.
	// The last, from about 4 s, has no upper bound.
	latencyBuckets = 24
	// shardsPerCore makes it unlikely that two running connections share a shard.
	shardsPerCore = 4
)

// Counters is what a server has done since it started.
type Counters struct {
	Connections atomic.Int64 // also the last client id
	Rejected    atomic.Int64 // refused on arrival
	Dropped     atomic.Int64 // closed for holding too much, or for too long

	table  *command.Table
	shards []*Shard
	dealt  atomic.Uint32
}

// New returns counters for a table's commands.
func New(table *command.Table) *Counters {
	s := &Counters{table: table}
	for range shardsPerCore * runtime.GOMAXPROCS(0) {
		s.shards = append(s.shards, &Shard{commands: make([]commandCounters, len(table.All))})
	}
	return s
}

// NextShard deals the shards in turn.
func (s *Counters) NextShard() *Shard { return s.shards[s.dealt.Add(1)%uint32(len(s.shards))] }

// Shard holds the counters that every command touches. A shard goes with
// a workspace, and the pool keeps those on one core, so its cache lines stay there.
type Shard struct {
	BytesIn, BytesOut atomic.Int64
	commands          []commandCounters // by Command.Index
	_                 [88]byte          // fills two cache lines
}

type commandCounters struct {
	nanoseconds, failed atomic.Int64
	latency             [latencyBuckets]atomic.Int64
}

// Count adds a finished command.
func (s *Shard) Count(cmd *command.Command, took time.Duration, failed bool) {
	counters := &s.commands[cmd.Index]
	counters.nanoseconds.Add(int64(took))
	counters.latency[min(bits.Len64(uint64(took/time.Microsecond)), latencyBuckets-1)].Add(1)
	if failed {
		counters.failed.Add(1)
	}
}

// commandTotals is one command's counters, summed over the shards.
type commandTotals struct {
	cmd           *command.Command
	calls, failed int64
	took          time.Duration
	latency       histogram
}

// totals covers the commands that have been called.
func (s *Counters) totals() []commandTotals {
	var all []commandTotals
	for i, cmd := range s.table.All {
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

// ReportTotals fills INFO's Stats.
func (s *Counters) ReportTotals(r *Report) {
	var calls, failed, bytesIn, bytesOut int64
	for _, totals := range s.totals() {
		calls, failed = calls+totals.calls, failed+totals.failed
	}
	for _, shard := range s.shards {
		bytesIn, bytesOut = bytesIn+shard.BytesIn.Load(), bytesOut+shard.BytesOut.Load()
	}
	r.Counter("total_connections_received", s.Connections.Load())
	r.Counter("total_commands_processed", calls)
	r.Counter("total_commands_failed", failed)
	r.Counter("total_net_input_bytes", bytesIn)
	r.Counter("total_net_output_bytes", bytesOut)
	r.Counter("rejected_connections", s.Rejected.Load())
	r.Counter("evicted_clients", s.Dropped.Load())
}

// ReportCommands fills INFO's Commandstats.
func (s *Counters) ReportCommands(r *Report) {
	for _, t := range s.totals() {
		r.Text("cmdstat_"+t.cmd.Label, "calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=0,failed_calls=%d",
			t.calls, t.took.Microseconds(), t.took.Seconds()*1e6/float64(t.calls), t.failed)
	}
}

// ReportLatency fills INFO's Latencystats. The percentiles are since the start, so it adds
// histograms of all reads and all writes, whose growth gives those of any span.
func (s *Counters) ReportLatency(r *Report) {
	var reads, writes histogram
	for _, t := range s.totals() {
		r.Text("latency_percentiles_usec_"+t.cmd.Label, "p50=%d,p99=%d,p99.9=%d",
			t.percentile(50).Microseconds(), t.percentile(99).Microseconds(), t.percentile(99.9).Microseconds())
		switch {
		case t.cmd.Write != nil:
			writes.add(&t.latency)
		case t.cmd.Has(command.ReadsData):
			reads.add(&t.latency)
		}
	}
	reads.report(r, "read_latency_usec")
	writes.report(r, "write_latency_usec")
}

// histogram counts calls by bucket.
type histogram [latencyBuckets]int64

func (h *histogram) add(other *histogram) {
	for bucket, calls := range other {
		h[bucket] += calls
	}
}

// report gives bound=calls for each bucket that has any.
func (h *histogram) report(r *Report, name string) {
	var parts []string
	for bucket, calls := range h {
		if calls > 0 {
			parts = append(parts, fmt.Sprintf("%d=%d", bucketBound(bucket).Microseconds(), calls))
		}
	}
	if parts != nil {
		r.Text(name, "%s", strings.Join(parts, ","))
	}
}
