package report

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		row  Row
		want string
	}{
		{Row{Value: 3}, ""},
		{Row{Value: 3, Target: AtMost(3)}, "met"},
		{Row{Value: 3.1, Target: AtMost(3)}, "MISSED"},
		{Row{Value: 30, Base: 10, Against: "Redis", Target: AtLeast(3)}, "met"},
		{Row{Value: 29, Base: 10, Against: "Redis", Target: AtLeast(3)}, "MISSED"},
		{Row{Value: 1, Base: 0, Against: "Redis", Target: AtMost(3)}, "MISSED"},
	} {
		require.Equal(t, c.want, c.row.Verdict(), "%+v", c.row)
	}
}

func TestSaveWritesTableJSONAndCharts(t *testing.T) {
	line := Line{Name: "resident"}
	line.Add(0, 10)
	line.Add(1, 11)
	r := Report{
		Rows: []Row{
			{Name: "page", Value: 250_000, Base: 100_000, Against: "Redis", Target: AtLeast(3), Timings: []Timing{{Name: "Redis", PerSecond: 98_765}}},
			{Name: "restart", Value: 0.5},
		},
		Curves: []Curves{{Name: "memory", Lines: []Line{line}}},
	}
	stem := filepath.Join(t.TempDir(), "run")
	require.NoError(t, r.Save(stem))
	for suffix, want := range map[string]string{
		".txt":        `(?s)page +250,000 +100,000 +Redis +2.5 +>= 3 +MISSED.*98,765`,
		".json":       `"ratio": 2.5,\s+"verdict": "MISSED"`,
		".svg":        `: 2.5x<`,
		"-memory.svg": `>resident<`,
	} {
		text, err := os.ReadFile(stem + suffix)
		require.NoError(t, err)
		require.Regexp(t, want, string(text))
	}
}
