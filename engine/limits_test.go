package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/keyspace"
)

func TestMergedLimitsRemoveNothingThatAMemberWouldKeep(t *testing.T) {
	small := engine.Limits{Cache: keyspace.Limit{Bytes: 1, Policy: keyspace.AllKeysLRU}, Retention: time.Hour, WriteBytes: 1}
	large := engine.Limits{Cache: keyspace.Limit{Bytes: 9, Policy: keyspace.VolatileLRU}, Retention: 9 * time.Hour, WriteBytes: 9}
	want := engine.Limits{Cache: large.Cache, Retention: large.Retention, WriteBytes: 1}
	require.Equal(t, want, small.Merge(large))
	require.Equal(t, want, large.Merge(small))
	require.Equal(t, small, small.Merge(engine.Limits{}))
	require.Equal(t, small, engine.Limits{}.Merge(small))
	large.Retention = 0
	require.Zero(t, small.Merge(large).Retention)
}
