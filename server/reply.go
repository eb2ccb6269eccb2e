package server

import (
	"errors"
	"strconv"

	"github.com/tidwall/redcon"

	"feedline/engine/refusal"
)

// reply encodes values in a connection's protocol. Code that holds encoded
// bytes already may append them to out itself.
type reply struct {
	out   []byte
	resp3 bool
}

func (r *reply) ok()                 { r.out = redcon.AppendOK(r.out) }
func (r *reply) status(s string)     { r.out = redcon.AppendString(r.out, s) }
func (r *reply) integer(n int64)     { r.out = redcon.AppendInt(r.out, n) }
func (r *reply) bulk(b []byte)       { r.out = redcon.AppendBulk(r.out, b) }
func (r *reply) bulkString(s string) { r.out = redcon.AppendBulkString(r.out, s) }
func (r *reply) array(elements int)  { r.out = redcon.AppendArray(r.out, elements) }
func (r *reply) null()               { r.either("_\r\n", "$-1\r\n") }
func (r *reply) nullArray()          { r.either("_\r\n", "*-1\r\n") }
func (r *reply) mapOf(pairs int)     { r.aggregate('%', pairs, 2*pairs) }
func (r *reply) setOf(elements int)  { r.aggregate('~', elements, elements) }
func (r *reply) pushOf(elements int) { r.aggregate('>', elements, elements) }

// boolean writes 1 or 0, in both protocols.
func (r *reply) boolean(b bool) {
	if b {
		r.integer(1)
	} else {
		r.integer(0)
	}
}

// bulkStrings writes an array of them.
func (r *reply) bulkStrings(list ...string) {
	r.array(len(list))
	for _, s := range list {
		r.bulkString(s)
	}
}

// verbatim writes text that redis-cli prints as it is.
func (r *reply) verbatim(text []byte) {
	if !r.resp3 {
		r.bulk(text)
		return
	}
	r.header('=', len("txt:")+len(text))
	r.out = append(append(append(r.out, "txt:"...), text...), "\r\n"...)
}

// fail is the one place where an error reaches the wire. A refusal brings its
// own code. The codec turns line breaks into spaces, so no text can end the reply early.
func (r *reply) fail(err error) {
	if refused, ok := errors.AsType[refusal.Error](err); ok {
		r.out = redcon.AppendError(r.out, string(refused))
	} else {
		r.out = redcon.AppendError(r.out, "ERR "+err.Error())
	}
}

func (r *reply) either(resp3, resp2 string) {
	if r.resp3 {
		r.out = append(r.out, resp3...)
	} else {
		r.out = append(r.out, resp2...)
	}
}

// aggregate starts a RESP3 type that RESP2 sends as an array.
func (r *reply) aggregate(kind byte, length, arrayLength int) {
	if r.resp3 {
		r.header(kind, length)
	} else {
		r.array(arrayLength)
	}
}

func (r *reply) header(kind byte, length int) {
	r.out = append(strconv.AppendInt(append(r.out, kind), int64(length), 10), "\r\n"...)
}

// textField writes one pair of a map.
func (r *reply) textField(name, value string) {
	r.bulkString(name)
	r.bulkString(value)
}

// integerField writes one pair of a map.
func (r *reply) integerField(name string, value int64) {
	r.bulkString(name)
	r.integer(value)
}

func (r *reply) protocol() int64 {
	if r.resp3 {
		return 3
	}
	return 2
}
