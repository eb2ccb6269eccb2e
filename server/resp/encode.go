package resp

import (
	"strconv"

	"github.com/tidwall/redcon"
)

// Protocol is the version of RESP in which replies are encoded. The zero value is RESP2.
type Protocol bool

// The protocols.
const (
	RESP2 Protocol = false
	RESP3 Protocol = true
)

// AppendStatus appends a simple string. Line breaks become spaces, so that no text can end the reply early.
func AppendStatus(dst []byte, text string) []byte { return redcon.AppendString(dst, text) }

// AppendError appends an error, whose text starts with its code. Line breaks become spaces.
func AppendError(dst []byte, text string) []byte { return redcon.AppendError(dst, text) }

// AppendInteger appends an integer.
func AppendInteger(dst []byte, n int64) []byte { return redcon.AppendInt(dst, n) }

// AppendBulk appends a bulk string.
func AppendBulk(dst, text []byte) []byte { return redcon.AppendBulk(dst, text) }

// AppendBulkString is AppendBulk for a string.
func AppendBulkString(dst []byte, text string) []byte { return redcon.AppendBulkString(dst, text) }

// AppendBulkStart starts a bulk string. The caller appends its bytes, and then calls AppendBulkEnd.
func AppendBulkStart(dst []byte, length int) []byte { return appendHeader(dst, '$', length) }

// AppendBulkEnd ends a bulk string.
func AppendBulkEnd(dst []byte) []byte { return append(dst, "\r\n"...) }

// AppendArray starts an array.
func AppendArray(dst []byte, elements int) []byte { return redcon.AppendArray(dst, elements) }

// AppendNull appends a missing string.
func (p Protocol) AppendNull(dst []byte) []byte { return p.appendNull(dst, "$-1\r\n") }

// AppendNullArray appends a missing array.
func (p Protocol) AppendNullArray(dst []byte) []byte { return p.appendNull(dst, "*-1\r\n") }

// AppendMap starts a map.
func (p Protocol) AppendMap(dst []byte, pairs int) []byte {
	return p.appendAggregate(dst, '%', pairs, 2*pairs)
}

// AppendSet starts a set.
func (p Protocol) AppendSet(dst []byte, elements int) []byte {
	return p.appendAggregate(dst, '~', elements, elements)
}

// AppendPush starts a message that the client did not just ask for.
func (p Protocol) AppendPush(dst []byte, elements int) []byte {
	return p.appendAggregate(dst, '>', elements, elements)
}

// AppendVerbatim appends text that redis-cli prints as it is.
func (p Protocol) AppendVerbatim(dst, text []byte) []byte {
	if p == RESP2 {
		return AppendBulk(dst, text)
	}
	dst = appendHeader(dst, '=', len("txt:")+len(text))
	return AppendBulkEnd(append(append(dst, "txt:"...), text...))
}

func (p Protocol) appendNull(dst []byte, inRESP2 string) []byte {
	if p == RESP2 {
		return append(dst, inRESP2...)
	}
	return append(dst, "_\r\n"...)
}

// appendAggregate starts a RESP3 type that RESP2 sends as an array.
func (p Protocol) appendAggregate(dst []byte, kind byte, length, arrayLength int) []byte {
	if p == RESP2 {
		return AppendArray(dst, arrayLength)
	}
	return appendHeader(dst, kind, length)
}

func appendHeader(dst []byte, kind byte, length int) []byte {
	return append(strconv.AppendInt(append(dst, kind), int64(length), 10), "\r\n"...)
}
