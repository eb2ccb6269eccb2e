package oplog

import (
	"fmt"
	"reflect"

	"github.com/hashicorp/go-msgpack/v2/codec"

	"feedline/engine"
)

// A released entry is a run of MessagePack values, in which a struct is an array of its fields:
//
//	item = proposalItem now ops | messageItem [channel, payload]
//	ops  = count op...
//	op   = releasedFeed index [fields] | releasedKey index [fields] | releasedMulti [watch...] ops | releasedNothing
//
// An operation's code is now its index plus its family's first code, and a field's number is its position plus 1.
const (
	releasedFeed = iota
	releasedKey
	releasedMulti
	releasedNothing
)

// maxReleasedValueBytes is above any request, so that decoding allocates each value once.
const maxReleasedValueBytes = 128 << 20

var msgpack = func() *codec.MsgpackHandle {
	h := &codec.MsgpackHandle{WriteExt: true}
	h.MaxInitLen, h.ErrorIfNoField = maxReleasedValueBytes, true
	return h
}()

// releasedDecoder reads with MessagePack, and keeps its first error as decoder does.
type releasedDecoder struct {
	decoder
	values *codec.Decoder
}

func decodeReleased(data []byte) (Entry, error) {
	d, entry := &releasedDecoder{values: codec.NewDecoderBytes(data, msgpack)}, Entry{Version: Released}
	for d.err == nil && d.values.NumBytesRead() < len(data) {
		switch kind := next[int](d); kind {
		case proposalItem:
			entry.Proposals = append(entry.Proposals, &engine.Proposal{Version: Released, Now: next[int64](d), Ops: d.ops(false)})
		case messageItem:
			m := next[struct{ Channel, Payload []byte }](d)
			entry.Messages = append(entry.Messages, engine.Message{Channel: m.Channel, Payload: m.Payload})
		default:
			d.fail(fmt.Errorf("a released entry has no item kind %d", kind))
		}
	}
	return entry, d.err
}

func next[Value any](d *releasedDecoder) (value Value) {
	if d.err == nil {
		d.err = d.values.Decode(&value)
	}
	return value
}

func (d *releasedDecoder) ops(inMulti bool) (ops []engine.Op) {
	for count := next[int](d); count > 0 && d.err == nil; count-- {
		var op engine.Op
		switch family := next[int](d); {
		case family == releasedFeed:
			op = d.op(releasedFeedOps, firstFeedCode)
		case family == releasedKey:
			op = d.op(releasedKeyOps, firstKeyCode)
		case family == releasedMulti && !inMulti:
			op = d.upgrade(struct{ Watches []releasedWatch }{next[[]releasedWatch](d)}, multiCode)
			op.Multi.Ops = d.ops(true)
		case family != releasedNothing:
			d.fail(fmt.Errorf("a released entry has no operation of family %d here", family))
		}
		ops = append(ops, op)
	}
	return ops
}

func (d *releasedDecoder) op(layouts []any, first code) engine.Op {
	index := next[uint](d)
	if d.err != nil || index >= uint(len(layouts)) {
		d.fail(fmt.Errorf("a released entry has no operation %d", index))
		return engine.Op{}
	}
	old := reflect.New(reflect.TypeOf(layouts[index]))
	d.fail(d.values.Decode(old.Interface()))
	return d.upgrade(old.Elem().Interface(), first+code(index))
}

// upgrade makes today's operation of a released one, by way of today's encoding.
// So it depends on codes and numbers, and not on the names or the order of today's fields.
func (d *releasedDecoder) upgrade(old any, c code) engine.Op {
	inner := reflect.New(types[c].Elem()).Interface()
	data, err := encoding.Marshal(numbered(reflect.ValueOf(old)))
	d.fail(err)
	d.fail(decoding.Unmarshal(data, inner))
	return wrap(inner)
}

// numbered turns each struct in v into a map from its fields' numbers.
func numbered(v reflect.Value) any {
	switch {
	case v.Kind() == reflect.Struct:
		fields := map[int]any{}
		for i := range v.NumField() {
			fields[i+1] = numbered(v.Field(i))
		}
		return fields
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct && !v.IsNil():
		items := make([]any, v.Len())
		for i := range items {
			items[i] = numbered(v.Index(i))
		}
		return items
	}
	return v.Interface()
}
