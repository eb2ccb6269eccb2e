package engagement_test

import (
	"fmt"
	"testing"

	"feedline/engine/feed/schema/engagement"
	"feedline/engine/keyspace/keyspacetest"
)

func TestAListEqualsASortedSlice(t *testing.T) {
	for seed := range uint64(engagement.ListSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { engagement.CompareListWithSlice(t, keyspacetest.NewStore(t), seed) })
	}
}
