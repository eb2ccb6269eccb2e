package keyspace_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/stringtype"
)

// The other node has read the older half of the keys, which takes several questions to get past.
func TestLRUCountsAnotherNodesReads(t *testing.T) {
	const keys, hot = 1600, 800
	for _, policy := range []keyspace.Policy{keyspace.AllKeysLRU, keyspace.VolatileLRU, keyspace.VolatileTTL} {
		for _, budget := range []int64{0, 1 << 30} {
			t.Run(fmt.Sprint(policy, " in ", budget), func(t *testing.T) {
				evicting, other := newNode(t, budget), newNode(t, 1<<30)
				var names []string
				for i := range keys {
					names = append(names, fmt.Sprint("k", i))
				}
				for _, n := range []node{evicting, other} {
					var ops []keyspace.Op
					for _, key := range names {
						ops = append(ops, &stringtype.Set{Name: name(key), Text: []byte("v"), ExpiresAt: 1 << 40})
					}
					n.Commit(0, ops...)
				}
				other.texts(names[:hot]...)
				asked := false
				evicting.ShareReads(func(keys []keyspace.Name) []uint64 {
					asked = true
					return other.LastReads(keys)
				})
				evicting.ShareLimit(keyspace.Limit{Bytes: evicting.Stats().UsedBytes * 3 / 4, Policy: policy})
				for op := evicting.NextRemoval(0); op != nil; op = evicting.NextRemoval(0) {
					evicting.Commit(0, op)
				}
				require.False(t, evicting.Full())
				if require.Equal(t, policy != keyspace.VolatileTTL, asked); asked {
					require.NotContains(t, evicting.texts(names[:hot]...), "")
				}
			})
		}
	}
}
