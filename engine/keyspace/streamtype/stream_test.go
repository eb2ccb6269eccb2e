package streamtype

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/dump"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/kv"
)

var key = keyspace.Name{Key: []byte("key")}

func event(valueBytes int, trimming Trimming) *Add {
	return &Add{Name: key, Fields: [][]byte{[]byte("event"), bytes.Repeat([]byte{'v'}, valueBytes)}, Trimming: trimming}
}

type countedBatch struct {
	kv.Batch
	sets int
}

func (b *countedBatch) Set(key, value []byte) {
	b.sets++
	b.Batch.Set(key, value)
}

func TestACappedStreamWritesFewRowsAndKeepsNoGarbage(t *testing.T) {
	n := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type)
	const entries = 20_000
	ops := make([]keyspace.Op, entries)
	for i := range ops {
		ops[i] = event(30, Trimming{ByLength: true, MaxLength: 5000, Approximate: true})
	}
	batch := &countedBatch{Batch: n.Store.NewBatch()}
	defer batch.Close()
	_, err := n.Decide(batch, 1, ops...)
	require.NoError(t, err)
	require.NoError(t, batch.Commit())
	require.Less(t, batch.sets, entries/5)
	require.Less(t, len(n.Stored()), 5000/15)
}

type countedStore struct {
	kv.Store
	gets int
}

func (s *countedStore) Get(key, dst []byte) ([]byte, bool, error) {
	s.gets++
	return s.Store.Get(key, dst)
}

func TestDeletingMissingIDsReadsEachLargeEntryOnce(t *testing.T) {
	store := &countedStore{Store: keyspacetest.NewStore(t)}
	n, op := keyspacetest.NewCaching(t, store, Type), &Delete{Name: key}
	for now := range int64(3) {
		n.Commit(1+now, event(100<<10, Trimming{}))
	}
	for i := range uint64(100) {
		op.IDs = append(op.IDs, ID{Time: 1 + i%2, Sequence: 1 + i})
	}
	store.gets = 0
	result, err := n.Do(op)
	require.NoError(t, err)
	require.Zero(t, result.Count)
	require.Equal(t, 2, store.gets)
}

func records(t *testing.T, n keyspacetest.Node) (all []dump.Record) {
	require.NoError(t, Read(n.Reader(), 0, key.Key, 0, func(s *Stream) error {
		all = slices.Collect(s.Records(dump.Record{}))
		return nil
	}))
	return all
}

func TestRecordsRestoreAStreamAndCanBeRepeated(t *testing.T) {
	n, group := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type), []byte("group")
	for i := range 100 {
		n.Commit(5, event(i*i, Trimming{}))
	}
	n.Commit(7,
		&ManageGroup{Name: key, Group: Group{Name: group, Read: Unknown}},
		&ManageGroup{Name: key, Group: Group{Name: []byte("idle"), Read: Unknown}, AtEnd: true},
		&ManageGroup{Name: key, Group: Group{Name: group}, Action: CreateConsumer, Consumer: []byte("new")},
		&Deliver{Sources: []Source{{Key: key.Key}}, Group: group, Consumer: []byte("busy"), Count: 60},
		&Delete{Name: key, IDs: []ID{{5, 3}, {5, 99}}})
	want := records(t, n)
	require.Len(t, want, 1+98+2+2+60)
	restored := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type)
	for _, r := range slices.Concat(want, want) {
		op, err := RestoreOf(key, r)
		require.NoError(t, err)
		_, err = restored.Do(op)
		require.NoError(t, err)
	}
	require.Equal(t, want, records(t, restored))

	op, err := RestoreOf(key, want[1])
	require.NoError(t, err)
	_, err = restored.Do(op)
	require.ErrorIs(t, err, errOutOfOrder)
}
