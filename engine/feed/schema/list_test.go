package schema_test

import (
	"fmt"
	"testing"

	"feedline/engine/feed/schema"
	"feedline/engine/keyspace/keyspacetest"
)

func TestAListEqualsASortedSlice(t *testing.T) {
	for seed := range uint64(schema.ListSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { schema.CompareListWithSlice(t, keyspacetest.NewStore(t), seed) })
	}
}
