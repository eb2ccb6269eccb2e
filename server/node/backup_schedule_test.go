package node

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWhenABackupIsDue(t *testing.T) {
	now := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	const never, year = 100 * 365 * 24 * time.Hour, 365 * 24 * time.Hour
	for name, c := range map[string]struct {
		sinceBackup, sinceAttempt time.Duration
		due                       bool
	}{
		"the first":                     {never, never, true},
		"soon after a restart":          {time.Hour - 1, never, false},
		"on the hour":                   {time.Hour, time.Hour, true},
		"soon after a failure":          {2 * time.Hour, backupRetry - 1, false},
		"a while after a failure":       {2 * time.Hour, backupRetry, true},
		"when the clock steps back":     {-year, -year, true},
		"soon after that one":           {-year, time.Hour - 1, false},
		"and then on the hour as usual": {-year, time.Hour, true},
	} {
		s := schedule{every: time.Hour, attempted: now.Add(-c.sinceAttempt)}
		assert.Equal(t, c.due, s.isDue(now, now.Add(-c.sinceBackup)), name)
	}
}
