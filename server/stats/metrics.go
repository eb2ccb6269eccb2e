package stats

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

// MetricsHandler serves /metrics for Prometheus, and /healthz, which is 200 while health returns nil.
func (s *Counters) MetricsHandler(sections []Section, health func() error) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collector{s, sections},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}

// collector reads the counters at each scrape, so that commands update only one set.
type collector struct {
	counters *Counters
	sections []Section
}

// Describe names nothing: the fields are whatever INFO has.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, section := range c.sections {
		for _, field := range section.fields() {
			if field.kind != textField {
				out <- field.metric(section)
			}
		}
	}
	for _, totals := range c.counters.totals() {
		buckets := map[float64]uint64{}
		var below uint64
		for bucket, calls := range totals.latency[:latencyBuckets-1] {
			below += uint64(calls)
			buckets[bucketBound(bucket).Seconds()] = below
		}
		label := totals.cmd.Label
		out <- prometheus.MustNewConstHistogram(commandDuration, uint64(totals.calls), totals.took.Seconds(), buckets, label)
		out <- prometheus.MustNewConstMetric(commandFailures, prometheus.CounterValue, float64(totals.failed), label)
	}
}

func (f field) metric(section Section) prometheus.Metric {
	name, kind := f.name, prometheus.GaugeValue
	if f.kind == counterField {
		name, kind = strings.TrimPrefix(name, "total_")+"_total", prometheus.CounterValue
	}
	help := fmt.Sprintf("%s in INFO's %s section.", f.name, section.Name)
	return prometheus.MustNewConstMetric(prometheus.NewDesc("feedline_"+name, help, nil, nil), kind, f.number)
}
