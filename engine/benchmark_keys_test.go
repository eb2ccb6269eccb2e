//go:build unix

package engine_test

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/listtype"
	"feedline/engine/keyspace/settype"
	"feedline/engine/keyspace/streamtype"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/keyspace/zsettype"
	"feedline/persist"
)

// BenchmarkKeys times writes to cache keys without the wire, in commits of as many as 32 clients make.
// The CPU time includes the store's flushes and compactions.
func BenchmarkKeys(b *testing.B) {
	const members, commit = 100_000, 32
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	key, value := keyspace.Name{Key: []byte("key")}, make([]byte, 100)
	keys, values, names := [][]byte{key.Key}, [][]byte{value}, make([][]byte, members)
	for i := range names {
		names[i] = fmt.Appendf(nil, "element:%012d", i)
	}
	random := func() []byte { return names[rand.IntN(members)] }
	sadd := func() keyspace.Op { return &settype.Add{Name: key, Members: [][]byte{random()}} }
	spop := func() keyspace.Op { return &settype.Pop{Name: key, Count: 1, Seed: rand.Uint64()} }
	push := func() keyspace.Op { return &listtype.Push{Name: key, Elements: values} }
	pop := func() keyspace.Op { return &listtype.Pop{Keys: keys, Count: 1, End: listtype.Right} }
	zadd := func() keyspace.Op {
		return &zsettype.Add{Name: key, Members: []zsettype.Member{{Name: random(), Score: float64(rand.IntN(members))}}}
	}
	zpop := func() keyspace.Op { return &zsettype.Pop{Keys: keys, Count: 1} }
	for name, turns := range map[string][]func() keyspace.Op{
		"Set":  {func() keyspace.Op { return &stringtype.Set{Name: keyspace.Name{Key: random()}, Text: value} }},
		"HSet": {func() keyspace.Op { return &hashtype.SetFields{Name: key, Pairs: [][]byte{random(), value}} }},
		"XAdd": {func() keyspace.Op { return &streamtype.Add{Name: key, Fields: [][]byte{key.Key, value}} }},
		"Push": {push}, "PushPop": {push, pop}, "SAddSPop": {sadd, spop}, "ZAdd": {zadd}, "ZAddZPop": {zadd, zpop},
	} {
		b.Run(name, func(b *testing.B) {
			store, err := persist.Open(persist.Options{Dir: b.TempDir(), Logger: zerolog.Nop(), MemoryBytes: 256 << 20})
			require.NoError(b, err)
			defer store.Close()
			e, err := engine.Open(store, engine.Config{Now: time.Now, Logger: zerolog.Nop(), MemoryBytes: 400 << 20})
			require.NoError(b, err)
			proposal := &engine.Proposal{Now: e.Now(), Ops: make([]engine.Op, commit)}
			apply := func(next func() keyspace.Op) {
				for i := range proposal.Ops {
					proposal.Ops[i].Cache = next()
				}
				if _, err := e.Apply([]*engine.Proposal{proposal}, nil); err != nil {
					b.Fatal(err)
				}
			}
			for range members / 2 / commit {
				apply(turns[0])
			}
			start := cpuTime(b)
			b.ResetTimer()
			for i := range b.N/commit + 1 {
				apply(turns[i%len(turns)])
			}
			b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N), "cpu-ns/op")
		})
	}
}

func cpuTime(b *testing.B) int64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}
