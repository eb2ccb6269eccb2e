package node_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/engine/cluster"
	"feedline/server/node"
	"feedline/server/nodetest"
)

var (
	documentedMetric = regexp.MustCompile(`\b(feedline_[a-z0-9_]+)`)
	documentedField  = regexp.MustCompile("`([a-z][a-z0-9]*(?:_[a-z0-9]+)+)`")
	queriedMetric    = regexp.MustCompile(`\b([a-z]+(?:_[a-z0-9]+)+)\b[^(]`) // any name with an underscore, but a function's
	servedMetric     = regexp.MustCompile(`(?m)^(?:# TYPE )?(\w+)[ {]`)
	servedField      = regexp.MustCompile(`(\w+)[:=]`)
)

// notFields are the names in the docs that only look like fields of INFO.
var notFields = []string{"io_submit", "redis_exporter", "reposts_only", "max_deleted", "replyto_author", "migration_batch_size", "field_expires"}

func namesIn(text string, pattern *regexp.Regexp) (names []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// served returns the names of the fields of INFO and of the metrics.
func served(t *testing.T) (fields, metrics []string) {
	dir := t.TempDir()
	// A cluster member has all that a single node has, and more.
	n := nodetest.Start(t, func(o *node.Options) {
		o.Dir, o.FS, o.Now = dir, nil, time.Now
		o.Cluster = &node.ClusterOptions{Config: cluster.Config{
			Name: "a", Members: map[string]string{"a": fmt.Sprint("127.0.0.1:", nodetest.FreePort(t))},
			MaxStaleness: 5 * time.Second, LogBytes: 1 << 20,
		}}
	})
	conn := n.Dial()
	require.Eventually(t, func() bool { return conn.Do("SET", "key", "value").Kind == '+' }, nodetest.Patience, 5*time.Millisecond)
	scrape := httptest.NewRecorder()
	n.Admin.MetricsHandler().ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return namesIn(conn.Do("INFO", "all").Text, servedField), namesIn(scrape.Body.String(), servedMetric)
}

func TestEveryMetricInTheDashboardAndAlertsIsServed(t *testing.T) {
	_, metrics := served(t)
	for _, file := range []string{"dashboard.json", "alerts.yml"} {
		text, err := os.ReadFile("../../docs/monitoring/" + file)
		require.NoError(t, err)
		names := namesIn(string(text), queriedMetric)
		require.NotEmpty(t, names)
		for _, name := range names {
			assert.True(t, slices.Contains(metrics, name), "%s names %s, which /metrics lacks", file, name)
		}
	}
}

func TestTheChartsHaveEveryBacklogAndUseOfMemory(t *testing.T) {
	c := nodetest.Start(t).Dial()
	names := append(namesIn(c.Do("INFO", "all").Text, regexp.MustCompile(`(\w+_backlog):`)),
		namesIn(c.Do("INFO", "feeds").Text, regexp.MustCompile(`(\w+_bytes):`))...)
	require.Subset(t, names, []string{"sweep_backlog", "inbox_bytes"})
	for _, file := range []string{"../../docs/monitoring/dashboard.json", "../console/web/views/overview.js"} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, name := range names {
			assert.True(t, strings.Contains(string(text), name), "%s lacks %s", file, name)
		}
	}
}

func TestEveryMetricAndFieldInTheDocsIsServed(t *testing.T) {
	fields, metrics := served(t)
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, name := range namesIn(string(text), documentedMetric) {
			assert.True(t, slices.Contains(metrics, name), "%s names %s, which /metrics lacks", page, name)
		}
		if filepath.Base(page) == "import.md" {
			continue // its names are columns of files
		}
		for _, name := range namesIn(string(text), documentedField) {
			known := slices.Contains(fields, name) || slices.Contains(notFields, name) || strings.HasPrefix(name, "feedline_")
			assert.True(t, known, "%s names %s, which INFO lacks; if it is no field, list it in notFields", page, name)
		}
	}
}
