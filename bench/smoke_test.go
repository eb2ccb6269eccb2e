//go:build clients

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/bench/report"
	"feedline/server/nodetest"
)

// TestEveryScenarioRuns uses sizes at which the figures mean nothing, and judges none of them.
// It does show that the baseline and Feedline agree, and that no request gets an error.
func TestEveryScenarioRuns(t *testing.T) {
	const small = " --users 300 --follows 30 --posts 4"
	dir := t.TempDir()
	edges := filepath.Join(dir, "edges.csv")
	require.NoError(t, os.WriteFile(edges, []byte("follower,followee\nann,bob\nbob,cy\nann,cy\ncy,cy\n"), 0o644))
	for _, c := range []struct {
		line string
		rows int
	}{
		{"app --likes 2000 --cold-posts 5" + small, 14},
		{"commands --scale 2 --calls 20" + small, 176},
		{"compare --celebrity 60" + small, 16},
		{"compare --rows page --edges " + edges, 1},
		{"memory" + small, 1},
		{"features --subscribers 50 --crowd 2000 --rate 1000" + small, 124},
		{"privacy --replies 500 --crowd 2000" + small, 14},
		{"discovery --span 2000 --hashtags 100 --followers 1000" + small, 26},
		{"cache --keys 100 --appendfsync everysec", 44},
		{"collections --size 5000 --rows queue,schedule,set,zset", 8},
		{"bounded --maxmemory-mb 96 --duration 50ms --rate 1000" + small, 9},
		{"archive --sustain 100ms --post-rate 1000 --pages 10 --delay 1ms" + small, 11},
		{"sizing" + small, 8},
		{"giants --followers 2000 --feeds 500 --rate 1000" + small, 13},
		{"hazards --shrink 100", 103},
		{"import" + small, 2},
		{"wide --celebrities 20 --fans 50 --depth 50 --history 20 --large-users 600 --large-follows 10" + small, 10},
		{"delivery --thresholds 5/50,push,pull --active 10,100" + small, 6},
		{"cluster --sustain 100ms --failovers 1" + small, 6},
		{"versus" + small, 7},
		{"soak --maxmemory-mb 96 --duration 1s --rate 1000 --stalled 2" + small, 3},
	} {
		args, out := strings.Fields(c.line), t.TempDir()
		t.Run(args[0], func(t *testing.T) {
			require.NoError(t, run(t.Context(), append(args, "--feedline", nodetest.Binary(t), "--peers", "redis-server",
				"--out", out, "--keep", dir, "--connections", "4", "--rounds", "1", "--round", "30ms", "--quiet")))
			reports, err := filepath.Glob(filepath.Join(out, "*.json"))
			require.NoError(t, err)
			require.Len(t, reports, 1)
			text, err := os.ReadFile(reports[0])
			require.NoError(t, err)
			var saved report.Report
			require.NoError(t, json.Unmarshal(text, &saved))
			require.Len(t, saved.Rows, c.rows)
		})
	}
}
