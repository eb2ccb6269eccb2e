package engine

import (
	"time"

	"feedline/engine/keyspace"
)

// Limits are the settings that decide what a write does. All members of a cluster use the same.
type Limits struct {
	Cache      keyspace.Limit
	Retention  time.Duration // 0 keeps posts for good
	WriteBytes int64         // the largest write; 0 only in the zero value, which stands for unknown limits
}

// Merge returns the limits that two members share. No member's setting removes
// data that another would keep, since a node can leave keys on disk. But each
// has to hold every write in memory.
func (l Limits) Merge(other Limits) Limits {
	switch {
	case l == Limits{}:
		return other
	case other == Limits{}:
		return l
	}
	merged := Limits{
		Cache:      l.Cache.Merge(other.Cache),
		WriteBytes: min(l.WriteBytes, other.WriteBytes),
	}
	if l.Retention > 0 && other.Retention > 0 {
		merged.Retention = max(l.Retention, other.Retention)
	}
	return merged
}
