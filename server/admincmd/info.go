package admincmd

import (
	"errors"
	"math"
	"net/http"
	"os"
	"runtime"
	"runtime/metrics"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/process"

	"feedline/server/command"
	"feedline/server/stats"
)

func (a *Admin) infoCommands() []command.Command {
	return command.Group("server", 0, []command.Command{{
		Name: "INFO", Syntax: "[section ...]", Arity: -1, Read: a.info,
		Summary: "Reports the server's state. `all` adds `commandstats` and `latencystats`.", Cost: "O(1)",
	}, {
		Name: "TIME", Arity: 1, Flags: command.Fast | command.Stateless, Read: serverTime,
		Summary: "Replies with the Unix time in seconds and microseconds, to the millisecond.", Cost: "O(1)",
	}, {
		Name: "ROLE", Arity: 1, Flags: command.Fast, Read: role,
		Summary: "Replies `master`, since every node takes writes.", Cost: "O(1)",
	}})
}

func serverTime(c *command.Call, _ [][]byte) error {
	c.BulkStrings(strconv.FormatInt(c.Now/1000, 10), strconv.FormatInt(c.Now%1000*1000, 10))
	return nil
}

func role(c *command.Call, _ [][]byte) error {
	c.Array(3)
	c.BulkString("master")
	c.Integer(0)
	c.Array(0)
	return nil
}

func (a *Admin) info(c *command.Call, args [][]byte) error {
	c.Verbatim(stats.Info(a.sections(), args[1:]))
	return nil
}

// MetricsHandler serves /metrics, and /healthz, which is 200 while the node answers reads. The server must have started.
func (a *Admin) MetricsHandler() http.Handler {
	return a.Server.Counters.MetricsHandler(a.sections(), func() error {
		if a.Server.Draining() {
			return errors.New("shutting down")
		}
		return a.Server.Engine.Readable()
	})
}

// sections is in the order of INFO.
func (a *Admin) sections() []stats.Section {
	return append([]stats.Section{
		{Name: "Server", Fill: a.reportServer},
		{Name: "Clients", Fill: a.Server.ReportClients},
		{Name: "Memory", Fill: a.reportMemory},
		{Name: "Persistence", Fill: a.reportPersistence},
		{Name: "Stats", Fill: a.reportStats},
		{Name: "Replication", Fill: reportReplication},
		{Name: "CPU", Fill: reportCPU},
		{Name: "Feeds", Fill: a.reportFeeds},
		{Name: "Commandstats", Fill: a.Server.Counters.ReportCommands, OnAsk: true},
		{Name: "Latencystats", Fill: a.Server.Counters.ReportLatency, OnAsk: true},
		{Name: "Cluster", Fill: a.reportCluster},
		{Name: "Keyspace", Fill: a.reportKeyspace},
	}, a.Sections...)
}

func (a *Admin) reportServer(r *stats.Report) {
	r.Text("redis_version", redisVersion)
	r.Text("feedline_version", "%s", a.Version)
	r.Text("redis_mode", "%s", a.mode())
	r.Text("os", "%s %s", runtime.GOOS, runtime.GOARCH)
	r.Text("arch_bits", "%d", strconv.IntSize)
	r.Text("go_version", "%s", runtime.Version())
	r.Text("process_id", "%d", os.Getpid())
	r.Text("run_id", "%020x%020x", a.Server.Started.UnixNano(), os.Getpid())
	r.Text("tcp_port", "%d", a.Server.Port())
	r.Gauge("uptime_in_seconds", int64(a.Server.Uptime()/time.Second))
	r.Text("uptime_in_days", "%d", a.Server.Uptime()/(24*time.Hour))
	r.Gauge("goroutines", int64(runtime.NumGoroutine()))
}

func self() *process.Process { return &process.Process{Pid: int32(os.Getpid())} }

// reportMemory gives resident memory as used_memory, since that is what maxmemory bounds.
func (a *Admin) reportMemory(r *stats.Report) {
	keys := a.Server.Engine.Cache.Stats()
	r.Gauge("cache_used_bytes", keys.UsedBytes)
	r.Gauge("cache_limit_bytes", keys.LimitBytes)
	if memory, err := self().MemoryInfo(); err == nil {
		r.Gauge("used_memory", int64(memory.RSS))
		r.Text("used_memory_human", "%s", humanize.IBytes(memory.RSS))
		r.Text("used_memory_rss", "%d", memory.RSS)
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	r.Gauge("used_memory_heap", int64(heap[0].Value.Uint64()))
	r.Gauge("used_memory_cache", a.Server.Engine.Cache.MemoryBytes())
	r.Gauge("mem_clients_normal", a.Server.HeldBytes())
	if limit, err := strconv.ParseInt(a.settingValue("maxmemory"), 10, 64); err == nil {
		r.Gauge("maxmemory", limit)
		r.Text("maxmemory_human", "%s", humanize.IBytes(uint64(limit)))
	}
	r.Text("maxmemory_policy", "%s", a.settingValue("maxmemory-policy"))
}

func (a *Admin) reportPersistence(r *stats.Report) {
	a.reportBackups(r)
	r.Flag("loading", a.Server.Engine.Readable() != nil)
	r.Flag("writes_refused", a.Server.Engine.Writable() != nil)
	r.Flag("deletes_refused", a.Server.Engine.Deletable() != nil)
	r.Text("aof_enabled", "1")
	r.Text("aof_rewrite_in_progress", "0")
	r.Text("appendfsync", "%s", a.settingValue("appendfsync"))
}

// reportReplication describes Redis's own kind of replication, which is never in use.
func reportReplication(r *stats.Report) {
	r.Text("role", "master")
	r.Text("connected_slaves", "0")
}

func reportCPU(r *stats.Report) {
	if times, err := self().Times(); err == nil {
		r.Text("used_cpu_sys", "%f", times.System)
		r.Text("used_cpu_user", "%f", times.User)
	}
}

func (a *Admin) reportFeeds(r *stats.Report) {
	now := a.Server.Engine.Feeds.Stats(a.Server.Engine.Now())
	r.Gauge("active_readers", now.ActiveReaders)
	r.Counter("inbox_hits", now.InboxHits)
	r.Counter("inbox_misses", now.InboxMisses)
	rate := float64(now.InboxHits) / float64(max(now.InboxHits+now.InboxMisses, 1))
	r.Fraction("inbox_hit_rate", math.Round(rate*1e4)/1e4)
	r.Counter("posts_pushed", now.PostsPushed)
	r.Counter("posts_queued", now.PostsQueued)
	r.Counter("posts_pulled", now.PostsPulled)
	r.Gauge("queue_depth", now.QueueDepth)
	r.Fraction("queue_lag_seconds", now.QueueLag.Seconds())
	held, ops := a.Server.Engine.WriterLoad()
	r.Seconds("writer_lock_seconds", held)
	r.Counter("writer_operations", ops)
	r.Gauge("sweep_backlog", now.SweepBacklog)
	r.Gauge("feed_subscriptions", now.Subscriptions)
	r.Gauge("live_update_backlog", now.LiveBacklog)
	r.Fraction("live_update_lag_seconds", now.LiveLag.Seconds())
	r.Gauge("inbox_bytes", now.InboxBytes)
	r.Gauge("feed_bytes", now.FeedBytes)
	r.Gauge("account_bytes", now.AccountBytes)
	r.Gauge("post_bytes", now.PostBytes)
	r.Gauge("body_bytes", now.BodyBytes)
	r.Gauge("rank_bytes", now.RankBytes)
	r.Gauge("discovery_bytes", now.DiscoveryBytes)
	r.Gauge("subscriber_bytes", now.SubscriberBytes)
}

func (a *Admin) reportStats(r *stats.Report) {
	now := a.Server.Engine.Cache.Stats()
	r.Counter("keyspace_hits", now.Hits)
	r.Counter("keyspace_misses", now.Misses)
	r.Counter("expired_keys", now.Expired)
	r.Counter("evicted_keys", now.Evicted)
	var keys int64
	for _, d := range now.Databases {
		keys += d.Keys
	}
	r.Gauge("cache_keys", keys)
	a.Server.Counters.ReportTotals(r)
	a.Server.Hub.ReportTopics(r)
}

func (a *Admin) reportKeyspace(r *stats.Report) {
	for db, d := range a.Server.Engine.Cache.Stats().Databases {
		if d.Keys > 0 {
			// Tools expect avg_ttl. Redis too gives 0 when it has no estimate.
			r.Text("db"+strconv.Itoa(db), "keys=%d,expires=%d,avg_ttl=0", d.Keys, d.Expiring)
		}
	}
}
