package cluster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/hashicorp/go-msgpack/v2/codec"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
)

// An entry's data is empty, for a mark that only takes an index, or
//
//	origin:8 number:8 item...
//
// and its items are runs of MessagePack values:
//
//	item = itemProposal now ops | itemMessage [channel, payload]
//	ops  = count op...
//	op   = opFeed code [fields] | opCache code [fields] | opMulti [watch...] ops | opNothing
//
// A code is an index into write.Ops or keyspace.Ops. MessagePack keeps nil and empty
// apart, so a copy decides exactly as its original does.
const (
	itemProposal = iota
	itemMessage
)

const (
	opFeed = iota
	opCache
	opMulti
	opNothing
)

const (
	tagBytes = 16
	// maxValueBytes is above any request, so that decoding allocates each value once.
	maxValueBytes = 128 << 20
)

// tag identifies an entry however often it is sent.
type tag struct {
	origin uint64 // random for each start of each node
	number uint64 // counts the origin's entries from 1
}

func readTag(data []byte) (tag, error) {
	if len(data) < tagBytes {
		return tag{}, io.ErrUnexpectedEOF
	}
	return tag{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}, nil
}

var msgpack = func() *codec.MsgpackHandle {
	h := &codec.MsgpackHandle{WriteExt: true}
	h.StructToArray = true
	h.TypeInfos = codec.NewTypeInfos(nil) // or it would obey JSON tags, and omitempty would turn empty into nil
	h.MaxInitLen = maxValueBytes
	h.ErrorIfNoField = true // a newer release's field must not be dropped in silence
	return h
}()

// opTable maps one family's operations to their codes and back.
type opTable[Op any] struct {
	types []reflect.Type
	codes map[reflect.Type]int
}

var feedOps, cacheOps = newOpTable(write.Ops()), newOpTable(keyspace.Ops())

func newOpTable[Op any](ops []Op) opTable[Op] {
	t := opTable[Op]{codes: map[reflect.Type]int{}}
	for code, op := range ops {
		t.types = append(t.types, reflect.TypeOf(op).Elem())
		t.codes[reflect.TypeOf(op)] = code
	}
	return t
}

func (t opTable[Op]) write(w *entryWriter, family int, op Op) {
	code, known := t.codes[reflect.TypeOf(op)]
	if !known {
		w.err = fmt.Errorf("the operation %T has no code", op)
	}
	w.put(family, code, op)
}

func (t opTable[Op]) read(r *entryReader) (op Op) {
	code := r.number()
	if code < 0 || code >= len(t.types) {
		r.fail(fmt.Errorf("operation code %d is unknown to this release", code))
		return op
	}
	op = reflect.New(t.types[code]).Interface().(Op)
	r.get(op)
	return op
}

// entryWriter builds an entry, and keeps its first error.
type entryWriter struct {
	data    bytes.Buffer
	encoder *codec.Encoder
	err     error
}

func newEntryWriter(t tag) *entryWriter {
	w := &entryWriter{}
	w.data.Write(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, t.origin), t.number))
	w.encoder = codec.NewEncoder(&w.data, msgpack)
	return w
}

func (w *entryWriter) put(values ...any) {
	for _, value := range values {
		if w.err == nil {
			w.err = w.encoder.Encode(value)
		}
	}
}

func (w *entryWriter) message(m engine.Message) { w.put(itemMessage, m) }

func (w *entryWriter) proposal(p *engine.Proposal) {
	w.put(itemProposal, p.Now)
	w.ops(p.Ops)
}

func (w *entryWriter) ops(ops []engine.Op) {
	w.put(len(ops))
	for _, op := range ops {
		switch {
		case op.Feed != nil:
			feedOps.write(w, opFeed, op.Feed)
		case op.Cache != nil:
			cacheOps.write(w, opCache, op.Cache)
		case op.Multi != nil:
			w.put(opMulti, op.Multi.Watches)
			w.ops(op.Multi.Ops)
		default:
			w.put(opNothing)
		}
	}
}

// entryReader takes an entry apart, and keeps its first error.
type entryReader struct {
	decoder *codec.Decoder
	err     error
}

// readItems decodes what follows an entry's tag.
func readItems(data []byte) (proposals []*engine.Proposal, messages []engine.Message, err error) {
	r := &entryReader{decoder: codec.NewDecoderBytes(data, msgpack)}
	for r.err == nil && r.decoder.NumBytesRead() < len(data) {
		switch kind := r.number(); kind {
		case itemProposal:
			p := &engine.Proposal{}
			r.get(&p.Now)
			p.Ops = r.ops()
			proposals = append(proposals, p)
		case itemMessage:
			var m engine.Message
			r.get(&m)
			messages = append(messages, m)
		default:
			r.fail(fmt.Errorf("item kind %d is unknown to this release", kind))
		}
	}
	return proposals, messages, r.err
}

func (r *entryReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *entryReader) get(target any) {
	if r.err == nil {
		r.err = r.decoder.Decode(target)
	}
}

func (r *entryReader) number() (n int) {
	r.get(&n)
	return n
}

func (r *entryReader) ops() (ops []engine.Op) {
	for count := r.number(); count > 0 && r.err == nil; count-- {
		switch r.number() {
		case opFeed:
			ops = append(ops, engine.Op{Feed: feedOps.read(r)})
		case opCache:
			ops = append(ops, engine.Op{Cache: cacheOps.read(r)})
		case opMulti:
			multi := &engine.Multi{}
			r.get(&multi.Watches)
			multi.Ops = r.ops()
			ops = append(ops, engine.Op{Multi: multi})
		case opNothing:
			ops = append(ops, engine.Op{})
		default:
			r.fail(errors.New("an operation's family is unknown to this release"))
		}
	}
	return ops
}
