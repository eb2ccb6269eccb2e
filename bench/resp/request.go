// Package resp writes requests and steps over replies without allocating, so
// that one core of load generator can keep a server busy.
package resp

import "strconv"

// Buffer collects encoded commands:
//
//	b.Begin("FTIMELINE").Int(user).Str("IDS").End()
type Buffer struct {
	Data     []byte
	Commands int

	args  []byte // the unfinished command, whose header needs the final count
	count int
}

// Reset empties the buffer and keeps its memory.
func (b *Buffer) Reset() { b.Data, b.Commands = b.Data[:0], 0 }

// Begin starts a command.
func (b *Buffer) Begin(name string) *Buffer {
	b.args, b.count = b.args[:0], 0
	return b.Str(name)
}

// Str adds each word as an argument.
func (b *Buffer) Str(words ...string) *Buffer {
	for _, word := range words {
		addArgument(b, "", word)
	}
	return b
}

// Bytes adds one binary argument.
func (b *Buffer) Bytes(value []byte) *Buffer { return addArgument(b, "", value) }

// Int adds a decimal argument.
func (b *Buffer) Int(n int) *Buffer { return b.Name("", n) }

// Name adds one argument made of a prefix and a number, such as "inbox:7".
func (b *Buffer) Name(prefix string, n int) *Buffer {
	var digits [20]byte
	return addArgument(b, prefix, strconv.AppendInt(digits[:0], int64(n), 10))
}

// End finishes the command.
func (b *Buffer) End() {
	b.Data = append(appendHeader(b.Data, '*', b.count), b.args...)
	b.Commands++
}

func addArgument[T string | []byte](b *Buffer, prefix string, value T) *Buffer {
	args := append(appendHeader(b.args, '$', len(prefix)+len(value)), prefix...)
	b.args = append(append(args, value...), '\r', '\n')
	b.count++
	return b
}

func appendHeader(dst []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(dst, kind), int64(n), 10), '\r', '\n')
}
