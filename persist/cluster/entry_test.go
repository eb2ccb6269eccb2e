package cluster

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
)

// fill sets every exported field. Slices get the given length, or stay nil for -1.
func fill(t *testing.T, v reflect.Value, length int) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(t, v.Elem(), length)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() || field.Anonymous {
				fill(t, v.Field(i), length)
			}
		}
	case kind == reflect.Slice && length < 0:
	case kind == reflect.Slice || kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), length, length))
		}
		for i := range v.Len() {
			fill(t, v.Index(i), []int{1, 0, -1}[i%3])
		}
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.String:
		v.SetString("\x00\xff text")
	case v.CanInt():
		v.SetInt(math.MinInt64 >> (64 - v.Type().Bits()))
	case v.CanUint():
		v.SetUint(math.MaxUint64 >> (64 - v.Type().Bits()))
	case v.CanFloat():
		v.SetFloat(0.1)
	default:
		t.Fatalf("an operation's input cannot be a %s", v.Type())
	}
}

func everyOp(t *testing.T, length int) (ops []engine.Op) {
	for _, op := range write.Ops() {
		fill(t, reflect.ValueOf(op), length)
		ops = append(ops, engine.Op{Feed: op})
	}
	for _, op := range keyspace.Ops() {
		fill(t, reflect.ValueOf(op), length)
		ops = append(ops, engine.Op{Cache: op})
	}
	multi := &engine.Multi{Ops: ops}
	fill(t, reflect.ValueOf(&multi.Watches), length)
	return append(ops, engine.Op{Multi: multi}, engine.Op{})
}

func TestEveryOperationDecodesToExactlyItself(t *testing.T) {
	for _, length := range []int{-1, 0, 3} {
		proposal := &engine.Proposal{Now: 1_700_000_000_000, Ops: everyOp(t, length)}
		message := engine.Message{Channel: []byte("news"), Payload: []byte{}}
		w := newEntryWriter(tag{7, 8})
		w.proposal(proposal)
		w.message(message)
		w.proposal(proposal)
		require.NoError(t, w.err)

		got, err := readTag(w.data.Bytes())
		require.NoError(t, err)
		require.Equal(t, tag{7, 8}, got)
		proposals, messages, err := readItems(w.data.Bytes()[tagBytes:])
		require.NoError(t, err)
		require.Equal(t, []*engine.Proposal{proposal, proposal}, proposals, "slices of length %d", length)
		require.Equal(t, []engine.Message{message}, messages)
	}
}

func TestWhatANewerReleaseWroteIsAnError(t *testing.T) {
	for name, values := range map[string][]any{
		"item":      {99},
		"family":    {itemProposal, 0, 1, 99},
		"code":      {itemProposal, 0, 1, opFeed, 9999},
		"field":     {itemMessage, []string{"channel", "payload", "more"}},
		"cut short": {itemProposal, 0, 2, opNothing},
	} {
		w := newEntryWriter(tag{})
		w.put(values...)
		_, _, err := readItems(w.data.Bytes()[tagBytes:])
		require.Error(t, err, name)
	}
}
