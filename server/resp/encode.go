package resp

import (
	"errors"
	"strconv"
	"strings"

	"github.com/tidwall/redcon"

	"feedline/engine/refusal"
)

// Writer encodes replies. The zero value writes RESP2. Code that holds encoded bytes may append them to Out itself.
type Writer struct {
	Out   []byte
	RESP3 bool
}

// Protocol is 2 or 3.
func (w *Writer) Protocol() int64 {
	if w.RESP3 {
		return 3
	}
	return 2
}

// OK writes the status OK.
func (w *Writer) OK() { w.Out = append(w.Out, "+OK\r\n"...) }

// Status writes a simple string. Line breaks become spaces, so that no text can end the reply early.
func (w *Writer) Status(text string) { w.Out = redcon.AppendString(w.Out, text) }

// Fail is the one place where an error reaches the wire. A refusal brings its own code. Line breaks become spaces.
func (w *Writer) Fail(err error) {
	if refused, ok := errors.AsType[refusal.Error](err); ok {
		w.Out = redcon.AppendError(w.Out, string(refused))
	} else {
		w.Out = redcon.AppendError(w.Out, "ERR "+err.Error())
	}
}

// Integer writes a number.
func (w *Writer) Integer(n int64) { w.Out = redcon.AppendInt(w.Out, n) }

// Boolean writes 1 or 0, in both protocols.
func (w *Writer) Boolean(b bool) {
	if b {
		w.Integer(1)
	} else {
		w.Integer(0)
	}
}

// Bulk writes a bulk string.
func (w *Writer) Bulk(text []byte) { w.Out = redcon.AppendBulk(w.Out, text) }

// BulkString is Bulk for a string.
func (w *Writer) BulkString(text string) { w.Out = redcon.AppendBulkString(w.Out, text) }

// BulkOrNull writes null for nil.
func (w *Writer) BulkOrNull(text []byte) {
	if text == nil {
		w.Null()
	} else {
		w.Bulk(text)
	}
}

// BulkStrings writes an array of them.
func (w *Writer) BulkStrings(list ...string) {
	w.Array(len(list))
	for _, text := range list {
		w.BulkString(text)
	}
}

// BulkStart starts a bulk string. The caller appends its bytes, and then calls BulkEnd.
func (w *Writer) BulkStart(length int) { w.header('$', length) }

// BulkEnd ends a bulk string.
func (w *Writer) BulkEnd() { w.Out = append(w.Out, "\r\n"...) }

// Verbatim writes text that redis-cli prints as it is.
func (w *Writer) Verbatim(text []byte) { w.VerbatimAs("txt", text) }

// VerbatimAs names the text's format, in three bytes.
func (w *Writer) VerbatimAs(format string, text []byte) {
	if !w.RESP3 {
		w.Bulk(text)
		return
	}
	w.header('=', len("txt:")+len(text))
	w.Out = append(append(append(w.Out, (format + "   ")[:3]...), ':'), text...)
	w.BulkEnd()
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// OneLine turns line breaks into spaces.
func OneLine(text string) string { return lineBreaks.Replace(text) }

// BigNumber writes digits, which RESP2 sends as a bulk string. Line breaks become spaces.
func (w *Writer) BigNumber(digits string) {
	if digits = OneLine(digits); w.RESP3 {
		w.Out = append(append(append(w.Out, '('), digits...), "\r\n"...)
	} else {
		w.BulkString(digits)
	}
}

// Null writes a missing string.
func (w *Writer) Null() { w.null("$-1\r\n") }

// NullArray writes a missing array.
func (w *Writer) NullArray() { w.null("*-1\r\n") }

// Array starts an array.
func (w *Writer) Array(elements int) { w.Out = redcon.AppendArray(w.Out, elements) }

// Set starts a set.
func (w *Writer) Set(elements int) { w.aggregate('~', elements, elements) }

// Push starts a message that the client did not just ask for.
func (w *Writer) Push(elements int) { w.aggregate('>', elements, elements) }

// Map starts a map.
func (w *Writer) Map(pairs int) { w.aggregate('%', pairs, 2*pairs) }

// TextField writes one pair of a map.
func (w *Writer) TextField(name, value string) {
	w.BulkString(name)
	w.BulkString(value)
}

// IntegerField writes one pair of a map.
func (w *Writer) IntegerField(name string, value int64) {
	w.BulkString(name)
	w.Integer(value)
}

func (w *Writer) null(encoded string) {
	if w.RESP3 {
		encoded = "_\r\n"
	}
	w.Out = append(w.Out, encoded...)
}

// aggregate starts a RESP3 type that RESP2 sends as an array.
func (w *Writer) aggregate(kind byte, length, arrayLength int) {
	if w.RESP3 {
		w.header(kind, length)
	} else {
		w.Array(arrayLength)
	}
}

func (w *Writer) header(kind byte, length int) {
	w.Out = append(strconv.AppendInt(append(w.Out, kind), int64(length), 10), "\r\n"...)
}
