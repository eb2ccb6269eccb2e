package server

import (
	"errors"

	"feedline/engine/refusal"
	"feedline/server/resp"
)

// reply encodes values in a connection's protocol. Code that holds encoded
// bytes already may append them to out itself.
type reply struct {
	out   []byte
	resp3 bool
}

func (r *reply) ok()                  { r.out = append(r.out, "+OK\r\n"...) }
func (r *reply) status(s string)      { r.out = resp.AppendStatus(r.out, s) }
func (r *reply) integer(n int64)      { r.out = resp.AppendInteger(r.out, n) }
func (r *reply) bulk(b []byte)        { r.out = resp.AppendBulk(r.out, b) }
func (r *reply) bulkString(s string)  { r.out = resp.AppendBulkString(r.out, s) }
func (r *reply) array(elements int)   { r.out = resp.AppendArray(r.out, elements) }
func (r *reply) null()                { r.out = resp.Protocol(r.resp3).AppendNull(r.out) }
func (r *reply) nullArray()           { r.out = resp.Protocol(r.resp3).AppendNullArray(r.out) }
func (r *reply) mapOf(pairs int)      { r.out = resp.Protocol(r.resp3).AppendMap(r.out, pairs) }
func (r *reply) setOf(elements int)   { r.out = resp.Protocol(r.resp3).AppendSet(r.out, elements) }
func (r *reply) pushOf(elements int)  { r.out = resp.Protocol(r.resp3).AppendPush(r.out, elements) }
func (r *reply) verbatim(text []byte) { r.out = resp.Protocol(r.resp3).AppendVerbatim(r.out, text) }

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

// fail is the one place where an error reaches the wire. A refusal brings its own code.
func (r *reply) fail(err error) {
	if refused, ok := errors.AsType[refusal.Error](err); ok {
		r.out = resp.AppendError(r.out, string(refused))
	} else {
		r.out = resp.AppendError(r.out, "ERR "+err.Error())
	}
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
