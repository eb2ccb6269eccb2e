package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/workload"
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

func TestAFifthOfSocietysPostsAreRepostsAndAFifthReplies(t *testing.T) {
	s := society{workload.Spec{Users: 500, Follows: 50, Skew: 0.7, Posts: 8, BodyBytes: 16}.Generate()}
	var b resp.Buffer
	for i := s.Users; i < s.History(); i++ { // the first round has nothing to refer to
		s.post(&b, i)
	}
	for _, word := range []string{"FREPOST", "REPLYTO"} {
		require.InEpsilon(t, b.Commands/5, strings.Count(string(b.Data), word), 0.02, word)
	}
}

func TestDriftIgnoresWarmUpAndSeesGrowth(t *testing.T) {
	var warming, leaking report.Line
	for second := range 100 {
		warming.Add(float64(second), float64(min(second, 20)))
		leaking.Add(float64(second), float64(100+second))
	}
	require.Equal(t, "met", drift("", "", warming).Verdict())
	require.Equal(t, "MISSED", drift("", "", leaking).Verdict())
}
