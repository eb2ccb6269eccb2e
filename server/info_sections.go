package server

import (
	"math"
	"os"
	"runtime"
	"runtime/metrics"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/process"
)

func init() {
	registerInfo("Server", reportServer)
	registerInfo("Clients", reportClients)
	registerInfo("Memory", reportMemory)
	registerInfo("Persistence", reportPersistence)
	registerInfo("Stats", reportStats)
	registerInfo("Replication", reportReplication)
	registerInfo("CPU", reportCPU)
	registerInfo("Feeds", reportFeeds)
	registerInfo("Commandstats", reportCommands)
	registerInfo("Latencystats", reportLatency)
}

func reportServer(s *Server, r *report) {
	r.text("redis_version", redisVersion)
	r.text("feedline_version", "%s", s.config.Version)
	r.text("redis_mode", "%s", s.mode())
	r.text("os", "%s %s", runtime.GOOS, runtime.GOARCH)
	r.text("arch_bits", "%d", strconv.IntSize)
	r.text("go_version", "%s", runtime.Version())
	r.text("process_id", "%d", os.Getpid())
	r.text("run_id", "%020x%020x", s.started.UnixNano(), os.Getpid())
	r.text("tcp_port", "%d", s.port())
	r.gauge("uptime_in_seconds", int64(s.uptime()/time.Second))
	r.text("uptime_in_days", "%d", s.uptime()/(24*time.Hour))
	r.gauge("goroutines", int64(runtime.NumGoroutine()))
}

func reportClients(s *Server, r *report) {
	s.lock.Lock()
	connected := len(s.conns)
	s.lock.Unlock()
	r.gauge("connected_clients", int64(connected))
	r.gauge("maxclients", min(int64(s.config.MaxClients), s.connectionLimit()))
	r.gauge("clients_waiting_for_memory", s.transfers.waiting())
	r.text("blocked_clients", "0") // no command blocks
}

func self() *process.Process { return &process.Process{Pid: int32(os.Getpid())} }

// reportMemory gives resident memory as used_memory, since that is what maxmemory bounds.
func reportMemory(s *Server, r *report) {
	if memory, err := self().MemoryInfo(); err == nil {
		r.gauge("used_memory", int64(memory.RSS))
		r.text("used_memory_human", "%s", humanize.IBytes(memory.RSS))
		r.text("used_memory_rss", "%d", memory.RSS)
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	r.gauge("used_memory_heap", int64(heap[0].Value.Uint64()))
	r.gauge("used_memory_cache", s.engine.Cache.MemoryBytes())
	r.gauge("mem_clients_normal", s.heldBytes())
	if limit, err := strconv.ParseInt(s.settings.value("maxmemory"), 10, 64); err == nil {
		r.gauge("maxmemory", limit)
		r.text("maxmemory_human", "%s", humanize.IBytes(uint64(limit)))
	}
	r.text("maxmemory_policy", "%s", s.settings.value("maxmemory-policy"))
}

func reportPersistence(s *Server, r *report) {
	var loading, refused, deletesRefused int64
	if s.engine.Writable() != nil {
		refused = 1
	}
	if s.engine.Deletable() != nil {
		deletesRefused = 1
	}
	if s.engine.Readable() != nil {
		loading = 1
	}
	r.gauge("loading", loading)
	r.gauge("writes_refused", refused)
	r.gauge("deletes_refused", deletesRefused)
	r.text("aof_enabled", "1")
	r.text("aof_rewrite_in_progress", "0")
	r.text("appendfsync", "%s", s.settings.value("appendfsync"))
}

func reportStats(s *Server, r *report) {
	var calls, failed, bytesIn, bytesOut int64
	for _, totals := range s.stats.totals() {
		calls, failed = calls+totals.calls, failed+totals.failed
	}
	for _, shard := range s.stats.shards {
		bytesIn, bytesOut = bytesIn+shard.bytesIn.Load(), bytesOut+shard.bytesOut.Load()
	}
	r.counter("total_connections_received", s.stats.connections.Load())
	r.counter("total_commands_processed", calls)
	r.counter("total_commands_failed", failed)
	r.counter("total_net_input_bytes", bytesIn)
	r.counter("total_net_output_bytes", bytesOut)
	r.counter("rejected_connections", s.stats.rejected.Load())
	r.counter("evicted_clients", s.stats.dropped.Load())
	r.gauge("pubsub_channels", s.hub.count(channelTopic))
	r.gauge("pubsub_patterns", s.hub.count(patternTopic))
}

// reportReplication describes Redis's own kind of replication, which is never in use.
func reportReplication(_ *Server, r *report) {
	r.text("role", "master")
	r.text("connected_slaves", "0")
}

func reportCPU(_ *Server, r *report) {
	if times, err := self().Times(); err == nil {
		r.text("used_cpu_sys", "%f", times.System)
		r.text("used_cpu_user", "%f", times.User)
	}
}

func reportFeeds(s *Server, r *report) {
	stats := s.engine.Feeds.Stats(s.engine.Now())
	r.gauge("active_readers", stats.ActiveReaders)
	r.counter("inbox_hits", stats.InboxHits)
	r.counter("inbox_misses", stats.InboxMisses)
	rate := float64(stats.InboxHits) / float64(max(stats.InboxHits+stats.InboxMisses, 1))
	r.number(gaugeField, "inbox_hit_rate", math.Round(rate*1e4)/1e4)
	r.counter("posts_pushed", stats.PostsPushed)
	r.counter("posts_queued", stats.PostsQueued)
	r.counter("posts_pulled", stats.PostsPulled)
	r.gauge("queue_depth", stats.QueueDepth)
	r.number(gaugeField, "queue_lag_seconds", stats.QueueLag.Seconds())
	r.gauge("sweep_backlog", stats.SweepBacklog)
	r.gauge("feed_subscriptions", stats.Subscriptions)
	r.gauge("live_update_backlog", stats.LiveBacklog)
	r.number(gaugeField, "live_update_lag_seconds", stats.LiveLag.Seconds())
	r.gauge("inbox_bytes", stats.InboxBytes)
	r.gauge("feed_bytes", stats.FeedBytes)
	r.gauge("account_bytes", stats.AccountBytes)
	r.gauge("post_bytes", stats.PostBytes)
	r.gauge("body_bytes", stats.BodyBytes)
	r.gauge("rank_bytes", stats.RankBytes)
	r.gauge("subscriber_bytes", stats.SubscriberBytes)
}

func reportCommands(s *Server, r *report) {
	for _, t := range s.stats.totals() {
		r.text("cmdstat_"+t.cmd.label, "calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=0,failed_calls=%d",
			t.calls, t.took.Microseconds(), t.took.Seconds()*1e6/float64(t.calls), t.failed)
	}
}

func reportLatency(s *Server, r *report) {
	for _, t := range s.stats.totals() {
		r.text("latency_percentiles_usec_"+t.cmd.label, "p50=%d,p99=%d,p99.9=%d",
			t.percentile(50).Microseconds(), t.percentile(99).Microseconds(), t.percentile(99.9).Microseconds())
	}
}
