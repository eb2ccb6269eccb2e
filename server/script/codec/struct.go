package codec

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"feedline/server/script/sandbox"
)

const (
	maxIntegerBytes = 32
	nativeAlignment = 8
)

// layout walks the format of struct.pack, with the sizes of a little-endian 64-bit machine.
type layout struct {
	codec
	format    string
	bigEndian bool
	alignment int

	option byte
	size   int
}

var optionSizes = map[byte]int{'b': 1, 'B': 1, 'x': 1, 'h': 2, 'H': 2, 'f': 4, 'l': 8, 'L': 8, 'T': 8, 'd': 8, 's': 0}

func (c codec) layout() *layout { return &layout{codec: c, format: c.Text(c.l, 1), alignment: 1} }

func (f *layout) number(otherwise int) (n int) {
	if f.format == "" || f.format[0]-'0' > 9 {
		return otherwise
	}
	for ; f.format != "" && f.format[0]-'0' <= 9; f.format = f.format[1:] {
		if n = 10*n + int(f.format[0]-'0'); n > math.MaxInt32 {
			sandbox.Raise(f.l, "integral size overflow")
		}
		f.Spend(1)
	}
	return n
}

// next moves to the next option that stands for data.
func (f *layout) next() bool {
	for f.format != "" {
		f.Spend(valueSteps)
		switch f.option, f.format = f.format[0], f.format[1:]; f.option {
		case ' ':
		case '<', '>':
			f.bigEndian = f.option == '>'
		case '!':
			if f.alignment = f.number(nativeAlignment); f.alignment == 0 || f.alignment&(f.alignment-1) != 0 {
				sandbox.Raise(f.l, "alignment %d is not a power of 2", f.alignment)
			}
		case 'c':
			f.size = f.number(1)
			return true
		case 'i', 'I':
			if f.size = f.number(4); f.size > maxIntegerBytes {
				sandbox.Raise(f.l, "integral size %d is larger than limit of %d", f.size, maxIntegerBytes)
			}
			return true
		default:
			var known bool
			if f.size, known = optionSizes[f.option]; !known {
				sandbox.BadArgument(f.l, 1, "invalid format option '"+string(f.option)+"'")
			}
			return true
		}
	}
	return false
}

func (f *layout) padding(offset int) int {
	if f.size == 0 || f.option == 'c' {
		return 0
	}
	unit := min(f.size, f.alignment)
	return (unit - offset&(unit-1)) & (unit - 1)
}

func (c codec) packStruct() int {
	var out []byte
	for f, n := c.layout(), 2; f.next(); n++ {
		switch out = append(out, make([]byte, f.padding(len(out)))...); f.option {
		case 'x':
			out, n = append(out, 0), n-1
		case 'f':
			out = appendInteger(out, uint64(math.Float32bits(float32(c.Number(c.l, n)))), f.size, f.bigEndian)
		case 'd':
			out = appendInteger(out, math.Float64bits(c.Number(c.l, n)), f.size, f.bigEndian)
		case 's':
			out = append(c.Append(out, c.Text(c.l, n)), 0)
		case 'c':
			text := c.Text(c.l, n)
			if len(text) < f.size {
				sandbox.BadArgument(c.l, n+1, "string too short")
			} else if f.size > 0 {
				text = text[:f.size]
			}
			out = c.Append(out, text)
		default:
			out = appendInteger(out, sandbox.Unsigned(c.Number(c.l, n)), f.size, f.bigEndian)
		}
	}
	return sandbox.Return(c.l, lua.LString(out))
}

func (c codec) unpackStruct() int {
	f, data, at := c.layout(), c.Text(c.l, 2), c.Optional(c.l, 3, 1)-1
	if at < 0 {
		return sandbox.BadArgument(c.l, 3, "offset must be 1 or greater")
	}
	take := func(size int) string {
		if size < 0 || size > len(data)-at {
			sandbox.BadArgument(c.l, 2, "data string too short")
		}
		at += size
		return data[at-size : at]
	}
	for c.l.SetTop(0); f.next(); {
		take(f.padding(at))
		switch field := take(f.size); {
		case f.option == 'x':
		case f.option == 'f':
			c.l.Push(lua.LNumber(math.Float32frombits(uint32(readInteger(field, f.bigEndian, false)))))
		case f.option == 'd':
			c.l.Push(lua.LNumber(math.Float64frombits(readInteger(field, f.bigEndian, false))))
		case f.option == 's':
			size := strings.IndexByte(data[at:], 0)
			if c.Scan(len(data) - at); size < 0 {
				sandbox.Raise(c.l, "unfinished string in data")
			}
			c.l.Push(lua.LString(take(size + 1)[:size]))
		case f.option == 'c' && f.size == 0:
			size, ok := c.ToNumber(c.l.Get(-1))
			if !ok {
				sandbox.Raise(c.l, "format 'c0' needs a previous size")
			}
			c.l.Replace(-1, lua.LString(take(int(sandbox.Truncate(size)))))
		case f.option == 'c':
			c.l.Push(lua.LString(field))
		case f.option >= 'a':
			c.l.Push(lua.LNumber(int64(readInteger(field, f.bigEndian, true))))
		default:
			c.l.Push(lua.LNumber(readInteger(field, f.bigEndian, false)))
		}
	}
	c.l.Push(lua.LNumber(at + 1))
	return c.l.GetTop()
}

func (c codec) structSize() int {
	size := 0
	for f := c.layout(); f.next(); size += f.padding(size) + f.size {
		switch {
		case f.option == 's':
			return sandbox.BadArgument(c.l, 1, "option 's' has no fixed size")
		case f.option == 'c' && f.size == 0:
			return sandbox.BadArgument(c.l, 1, "option 'c0' has no fixed size")
		}
	}
	return sandbox.Return(c.l, lua.LNumber(size))
}
