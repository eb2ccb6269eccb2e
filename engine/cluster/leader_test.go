package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAMemberIsArrivingUntilEveryLiveOneHasReportedSince(t *testing.T) {
	since := time.Now().Add(time.Hour) // so that no report grows old during the test
	serving, before := Report{Readable: true}, since.Add(-time.Millisecond)
	member := heard{serving, since, since}
	l := leaderService{heard: map[string]heard{"new": member, "down": {Report: serving}, "loading": {at: before}, "other": {Report: serving, at: before}}}
	require.True(t, l.arrivingLocked(member))
	l.heard["other"] = heard{Report: serving, at: since.Add(time.Millisecond)}
	require.False(t, l.arrivingLocked(member))
}
