package oplog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"feedline/engine"
)

// An entry is laid out as follows. Numbers are varints, and fields is a CBOR map from numbers to values.
//
//	entry = version item...
//	item  = proposalItem now ops | messageItem fields
//	ops   = count op...
//	op    = code fields | multiCode fields ops | nothingCode
//
// A released entry has no version, and starts with an item: a byte below First.
const (
	proposalItem = iota
	messageItem
)

// Entry is the writes and messages that are committed together.
type Entry struct {
	Version   engine.Version
	Proposals []*engine.Proposal
	Messages  []engine.Message
}

// The options keep every value as it is. Requests were held to their limits before they were logged.
var (
	encoding = must(cbor.EncOptions{NaNConvert: cbor.NaNConvertNone, InfConvert: cbor.InfConvertNone}.UserBufferEncMode())
	decoding = must(cbor.DecOptions{
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField, UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32,
	}.DecMode())
)

func must[Mode any](mode Mode, err error) Mode {
	if err != nil {
		panic(err)
	}
	return mode
}

// Encoder builds an entry, and keeps its first error.
type Encoder struct {
	version engine.Version
	data    *bytes.Buffer
	err     error
}

// NewEncoder starts an entry of a version, after a header of the caller's.
func NewEncoder(header []byte, version engine.Version) *Encoder {
	e := &Encoder{version: version, data: bytes.NewBuffer(header)}
	e.number(uint64(version))
	return e
}

// Len is the size so far.
func (e *Encoder) Len() int { return e.data.Len() }

// Bytes returns the header and the entry.
func (e *Encoder) Bytes() ([]byte, error) { return e.data.Bytes(), e.err }

// Message adds a message.
func (e *Encoder) Message(m engine.Message) {
	e.number(messageItem)
	e.fields(m)
}

// Proposal adds a proposal that has passed CheckAllowed. It gives p the entry's version, as its copies will have.
func (e *Encoder) Proposal(p *engine.Proposal) {
	p.Version = e.version
	e.number(proposalItem)
	e.number(uint64(p.Now))
	e.ops(p.Ops)
}

func (e *Encoder) ops(ops []engine.Op) {
	e.number(uint64(len(ops)))
	for _, op := range ops {
		inner := unwrap(op)
		c := codes[reflect.TypeOf(inner)]
		if e.number(uint64(c)); inner == nil {
			continue
		}
		if c == nothingCode {
			e.err = fmt.Errorf("the operation %T is missing from its package's Ops", inner)
		}
		if e.fields(inner); c == multiCode {
			e.ops(op.Multi.Ops)
		}
	}
}

func (e *Encoder) number(n uint64) { e.data.Write(binary.AppendUvarint(e.data.AvailableBuffer(), n)) }

func (e *Encoder) fields(value any) {
	if e.err == nil {
		e.err = encoding.MarshalToBuffer(value, e.data)
	}
}

// Decode reads an entry of any version that this build knows. The result shares no memory with data.
func Decode(data []byte) (Entry, error) {
	if len(data) == 0 || engine.Version(data[0]) < First {
		return decodeReleased(data)
	}
	d := &decoder{rest: data}
	entry := Entry{Version: engine.Version(min(d.number(), math.MaxUint8))}
	d.fail(CheckKnown(entry.Version))
	for d.err == nil && len(d.rest) > 0 {
		switch kind := d.number(); kind {
		case proposalItem:
			entry.Proposals = append(entry.Proposals, &engine.Proposal{Version: entry.Version, Now: int64(d.number()), Ops: d.ops(false)})
		case messageItem:
			var m engine.Message
			d.fields(&m)
			entry.Messages = append(entry.Messages, m)
		default:
			d.fail(fmt.Errorf("item kind %d is unknown to this release", kind))
		}
	}
	return entry, d.err
}

// decoder takes an entry apart, and keeps its first error.
type decoder struct {
	rest []byte
	err  error
}

var errNested = errors.New("a transaction holds another")

func (d *decoder) ops(inMulti bool) (ops []engine.Op) {
	for count := d.number(); count > 0 && d.err == nil; count-- {
		var op engine.Op
		switch c := code(d.number()); {
		case c == nothingCode:
		case c == multiCode && inMulti:
			d.fail(errNested)
		case types[c] == nil:
			d.fail(fmt.Errorf("operation code %d is unknown to this release", c))
		default:
			inner := reflect.New(types[c].Elem()).Interface()
			d.fields(inner)
			if op = wrap(inner); c == multiCode {
				op.Multi.Ops = d.ops(true)
			}
		}
		ops = append(ops, op)
	}
	return ops
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail(io.ErrUnexpectedEOF)
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) fields(target any) {
	if d.err == nil {
		d.rest, d.err = decoding.UnmarshalFirst(d.rest, target)
	}
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}
