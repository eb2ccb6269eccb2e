package server

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var (
	commandDuration = prometheus.NewDesc("feedline_command_duration_seconds",
		"Time to run a command. For a write it includes waiting for its commit.", []string{"command"}, nil)
	commandFailures = prometheus.NewDesc("feedline_command_failures_total",
		"Calls that got an error reply.", []string{"command"}, nil)
)

// MetricsHandler serves /metrics for Prometheus, and /healthz, which is 200 while the node answers reads.
func (s *Server) MetricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collector{s},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", s.serveHealth)
	return mux
}

func (s *Server) serveHealth(w http.ResponseWriter, _ *http.Request) {
	if s.draining.Load() {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
	} else if err := s.engine.Readable(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else {
		fmt.Fprintln(w, "ok")
	}
}

// collector reads the counters at each scrape, so that commands update only one set.
type collector struct{ *Server }

// Describe names nothing: the fields are whatever INFO has.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, section := range infoSections {
		for _, field := range c.report(section) {
			if field.kind != textField {
				out <- field.metric(section)
			}
		}
	}
	for _, totals := range c.stats.totals() {
		buckets := map[float64]uint64{}
		var below uint64
		for bucket, calls := range totals.latency[:latencyBuckets-1] {
			below += uint64(calls)
			buckets[bucketBound(bucket).Seconds()] = below
		}
		label := totals.cmd.label
		out <- prometheus.MustNewConstHistogram(commandDuration, uint64(totals.calls), totals.took.Seconds(), buckets, label)
		out <- prometheus.MustNewConstMetric(commandFailures, prometheus.CounterValue, float64(totals.failed), label)
	}
}

func (f infoField) metric(section *infoSection) prometheus.Metric {
	name, kind := f.name, prometheus.GaugeValue
	if f.kind == counterField {
		name, kind = strings.TrimPrefix(name, "total_")+"_total", prometheus.CounterValue
	}
	help := fmt.Sprintf("%s in INFO's %s section.", f.name, section.name)
	return prometheus.MustNewConstMetric(prometheus.NewDesc("feedline_"+name, help, nil, nil), kind, f.number)
}
