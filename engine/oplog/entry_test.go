package oplog

import (
	"encoding/hex"
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyops"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/refusal"
)

func encode(t testing.TB, version engine.Version, p *engine.Proposal) []byte {
	e := NewEncoder(nil, version)
	e.Proposal(p)
	data, err := e.Bytes()
	require.NoError(t, err)
	return data
}

func everyOp(t *testing.T, length int) (ops []engine.Op) {
	for c, pointer := range types {
		if inner := reflect.New(pointer.Elem()); c != multiCode {
			fill(t, inner, length)
			ops = append(ops, wrap(inner.Interface()))
		}
	}
	multi := &engine.Multi{Ops: ops}
	fill(t, reflect.ValueOf(multi), length)
	return append(ops, engine.Op{Multi: multi}, engine.Op{})
}

func TestEveryOperationDecodesToExactlyItself(t *testing.T) {
	for _, length := range []int{-1, 0, 3} {
		proposal := &engine.Proposal{Now: 1_700_000_000_000, Ops: everyOp(t, length)}
		message := engine.Message{Channel: []byte("news"), Payload: []byte{}}
		e := NewEncoder([]byte("header"), latest)
		e.Proposal(proposal)
		e.Message(message)
		e.Proposal(proposal)
		data, err := e.Bytes()
		require.NoError(t, err)

		entry, err := Decode(data[len("header"):])
		require.NoError(t, err)
		clear(data)
		require.Equal(t, Entry{latest, []*engine.Proposal{proposal, proposal}, []engine.Message{message}}, entry, "slices of length %d", length)
	}
}

func TestTheBytesOfAnEntry(t *testing.T) {
	e := NewEncoder(nil, First)
	e.Message(engine.Message{Channel: []byte("c"), Payload: []byte("p")})
	e.Proposal(&engine.Proposal{Now: 5, Ops: []engine.Op{{Multi: &engine.Multi{Ops: []engine.Op{{Feed: &write.Erase{User: []byte("u")}}}}}, {}}})
	data, err := e.Bytes()
	require.NoError(t, err)
	require.Equal(t, "02"+"01a2014163024170"+"000502"+"01a001"+"78a1014175"+"00", hex.EncodeToString(data))
}

func TestExtremeValuesSurvive(t *testing.T) {
	many, score := &keyops.Delete{Keys: make([][]byte, 1<<18)}, &write.Score{Prediction: math.Copysign(0, -1)}
	entry, err := Decode(encode(t, First, &engine.Proposal{Now: -1, Ops: []engine.Op{{Cache: many}, {Feed: score}}}))
	require.NoError(t, err)
	p := entry.Proposals[0]
	require.EqualValues(t, -1, p.Now)
	require.Len(t, p.Ops[0].Cache.(*keyops.Delete).Keys, len(many.Keys))
	require.True(t, math.Signbit(p.Ops[1].Feed.(*write.Score).Prediction))
}

func TestWhatANewerReleaseWroteIsAnError(t *testing.T) {
	for name, data := range map[string]string{
		"item":               "\x02\x63",
		"code":               "\x02\x00\x00\x01\x63\xa0",
		"field":              "\x02\x01\xa1\x09\x01",
		"cut short":          "\x02\x00\x00\x02\x00",
		"nested":             "\x02\x00\x00\x01\x01\xa0\x01\x01\xa0\x00",
		"released family":    "\x00\x00\x01\x63",
		"released code":      "\x00\x00\x01\x00\x63\x90",
		"released field":     "\x01\x93\xa1c\xa1p\xa1x",
		"released cut short": "\x00\x00\x02\x03",
	} {
		_, err := Decode([]byte(data))
		require.Error(t, err, name)
	}
	_, err := Decode(encode(t, latest+1, &engine.Proposal{}))
	require.Equal(t, TooOldError{latest + 1, latest}, err)
}

func TestAValueNeedsTheVersionOfTheFieldsThatAreSet(t *testing.T) {
	type part struct {
		Old []byte
		New []byte `since:"4"`
	}
	type op struct {
		_     struct{} `op:"999" since:"3"`
		Parts []part
	}
	require.EqualValues(t, 3, needs(reflect.ValueOf(&op{Parts: []part{{Old: []byte("x")}}})))
	require.EqualValues(t, 4, needs(reflect.ValueOf(&op{Parts: []part{{}, {New: []byte{}}}})))
}

func TestANewOperationWaitsForTheClustersVersion(t *testing.T) {
	postponed = "Score"
	defer func() { postponed = "" }()
	inMulti := []engine.Op{{Multi: &engine.Multi{Ops: []engine.Op{{Feed: &write.Score{}}}}}}
	require.ErrorAs(t, CheckAllowed(inMulti, latest), new(refusal.Error))
	require.NoError(t, CheckAllowed(inMulti, latest+1))
	require.NoError(t, CheckAllowed([]engine.Op{{Feed: &write.React{}}, {}}, latest))
}

func BenchmarkEntry(b *testing.B) {
	p, name := &engine.Proposal{Now: 1_700_000_000_000}, []byte("user:12345")
	for range 32 {
		p.Ops = append(p.Ops, engine.Op{Feed: &write.Publish{Author: name, Body: make([]byte, 200)}},
			engine.Op{Feed: &write.React{User: name, Post: name, Kind: name}},
			engine.Op{Cache: &stringtype.Set{Name: keyspace.Name{Key: name}, Text: name, Quota: keyspace.Quota{Bytes: 1 << 30}}})
	}
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			NewEncoder(nil, latest).Proposal(p)
		}
	})
	b.Run("decode", func(b *testing.B) {
		for data := encode(b, latest, p); b.Loop(); {
			_, _ = Decode(data)
		}
	})
}
