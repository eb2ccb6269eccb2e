package oplog

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
)

func decodeHex(t *testing.T, text string) Entry {
	data, err := hex.DecodeString(text)
	require.NoError(t, err)
	entry, err := Decode(data)
	require.NoError(t, err)
	return entry
}

// The first release wrote released.jsonl: each of its operations three times, as log bytes and as JSON.
func TestReleasedOperationsKeepTheirMeaning(t *testing.T) {
	lines, err := os.ReadFile("testdata/released.jsonl")
	require.NoError(t, err)
	seen := map[reflect.Type]bool{}
	for line := range bytes.Lines(lines) {
		var written struct {
			Type, Bytes string
			Fields      json.RawMessage
		}
		require.NoError(t, json.Unmarshal(line, &written))
		p := decodeHex(t, written.Bytes).Proposals[0]
		pointer := reflect.TypeOf(unwrap(p.Ops[0]))
		require.Equal(t, written.Type, pointer.Elem().Name())
		want, fields := reflect.New(pointer.Elem()).Interface(), json.NewDecoder(bytes.NewReader(written.Fields))
		fields.DisallowUnknownFields()
		require.NoError(t, fields.Decode(want))
		require.Equal(t, &engine.Proposal{Version: Released, Now: 1_700_000_000_000, Ops: []engine.Op{wrap(want)}}, p)
		seen[pointer] = true
	}
	require.Len(t, seen, len(releasedFeedOps)+len(releasedKeyOps))
}

func TestAReleasedTransactionAndMessageKeepTheirMeaning(t *testing.T) {
	multi := &engine.Multi{
		Watches: []keyspace.Watch{{Name: keyspace.Name{DB: 1, Key: []byte("k")}, Version: 9, Existed: true}},
		Ops:     []engine.Op{{Feed: &write.Erase{User: []byte("ann")}}, {Cache: &keyspace.Flush{DB: 3}}},
	}
	require.Equal(t, Entry{
		Version:   Released,
		Proposals: []*engine.Proposal{{Version: Released, Now: 5, Ops: []engine.Op{{}, {Multi: multi}}}},
		Messages:  []engine.Message{{Channel: []byte("news"), Payload: []byte{}}},
	}, decodeHex(t, "0192c4046e657773c400000502030291939201c4016b09c302001491c403616e6e010a9203c2"))
}
