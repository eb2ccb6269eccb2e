package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBadFlagsAreRefusedBeforeAnythingStarts(t *testing.T) {
	for line, reason := range map[string]string{
		"compare --rows page,pgae": `got "pgae"`,
		"compare --skew 1":         "a skew from 0 to below 1",
		"compare --rounds 0":       "must be above 0",
		"features --users 10":      "needs 100 users",
		"app --body-bytes 99":      "bodies of 100 bytes",
		"commands --calls 0":       "--calls",
		"privacy --replies 99":     "100 replies",
		"cache --pipelines 0":      "--pipelines",
		"wide --large-users 0":     "needs 2 users",
		"hazards --shrink 0":       "--shrink",
		"soak --churn 0":           "--churn",
	} {
		_, err := newParser(&commandLine{}).Parse(strings.Fields(line))
		require.ErrorContains(t, err, reason, line)
	}
}
