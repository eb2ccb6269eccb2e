package kv_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/engine/kv/kvtest"
)

func TestEndIsJustAboveEveryKeyWithThePrefix(t *testing.T) {
	for prefix, want := range map[string]string{"a": "b", "a\x00": "a\x01", "a\xfe": "a\xff", "a\xff\xff": "b", "\xffa": "\xffb"} {
		given := []byte(prefix)
		require.Equal(t, want, string(kv.End(given)))
		require.Equal(t, prefix, string(given))
	}
	require.Nil(t, kv.End(nil))
	require.Nil(t, kv.End([]byte{0xff, 0xff}))
}

var rows = kvtest.Rows{"a": strings.Repeat("x", 320), "b": "", "c": ""}

// The members of a cluster must stop a script at the same read, so the costs are pinned.
func TestAMeterChargesForSeeksMovesAndBytesFound(t *testing.T) {
	var m kv.Meter
	r := m.Reader(rows)
	it, err := r.Scan(nil, nil)
	require.NoError(t, err)
	finds := func(key string) bool {
		_, found, err := r.Get([]byte(key), make([]byte, 640)) // what dst holds already is free
		return found && err == nil
	}
	for i, read := range []struct {
		do    func() bool
		steps int
	}{
		{func() bool { return finds("a") }, 110},
		{func() bool { return !finds("missing") }, 100},
		{it.Last, 100}, {it.Prev, 10}, {it.First, 100}, {it.Next, 10},
		{func() bool { return it.SeekGE([]byte("c")) }, 100},
		{func() bool { return it.SeekLT([]byte("b")) }, 100},
		{func() bool { value, _ := it.ValueAndErr(); return len(value) == 320 }, 10},
	} {
		m.Steps = 0
		require.True(t, read.do(), i)
		require.Equal(t, read.steps, m.Steps, i)
	}
	require.NoError(t, it.Close())
}

func TestAScanPastTheLimitFailsAndDoesNotJustEnd(t *testing.T) {
	m := kv.Meter{Limit: 110}
	it, err := m.Reader(rows).Scan(nil, nil)
	require.NoError(t, err)
	require.True(t, it.First() && it.Next())
	require.NoError(t, it.Error())
	require.False(t, it.Next())
	require.ErrorIs(t, it.Error(), kv.ErrOverBudget)
	require.ErrorIs(t, it.Close(), kv.ErrOverBudget)
	require.NoError(t, m.Failure)
}

func TestAMeteredBatchChargesOnlyForReads(t *testing.T) {
	m := kv.Meter{Limit: 100}
	b := m.Batch(kvtest.New().NewBatch())
	b.Set([]byte("k"), []byte("v"))
	value, _, err := b.Get([]byte("k"), nil)
	require.NoError(t, err)
	require.Equal(t, "v", string(value))
	_, _, err = b.Get([]byte("k"), nil)
	require.ErrorIs(t, err, kv.ErrOverBudget)
}

func TestAMeterKeepsTheStoresFirstFailure(t *testing.T) {
	var m kv.Meter
	_, _, err := m.Reader(kvtest.Broken{Err: io.ErrUnexpectedEOF}).Get(nil, nil)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	_, err = m.Reader(kvtest.Broken{Err: io.ErrClosedPipe}).Scan(nil, nil)
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.ErrorIs(t, m.Failure, io.ErrUnexpectedEOF)
}
