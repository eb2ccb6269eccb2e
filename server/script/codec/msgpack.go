package codec

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"feedline/server/script/sandbox"
)

const (
	// maxPackedDepth is where cmsgpack writes nil for a table.
	maxPackedDepth = 16
	// maxUnpackedDepth bounds recursion.
	maxUnpackedDepth = 1000
)

// MessagePack's tags. Each of the sized ones is followed by those for twice as many bytes.
const (
	fixMap, fixArray, fixString = 0x80, 0x90, 0xa0
	tagNil, tagFalse, tagTrue   = 0xc0, 0xc2, 0xc3
	tagFloat32, tagFloat64      = 0xca, 0xcb
	tagUint8, tagInt8           = 0xcc, 0xd0
	tagString8                  = 0xd9
	tagArray16, tagMap16        = 0xdc, 0xde
	firstNegative               = 0xe0
)

func (c codec) packMessages() int {
	if c.l.GetTop() == 0 {
		return sandbox.BadArgument(c.l, 0, "MessagePack pack needs input.")
	}
	var out []byte
	for n := range c.l.GetTop() {
		out = c.pack(out, c.l.Get(n+1), 0)
	}
	return sandbox.Return(c.l, lua.LString(out))
}

// appendInteger writes the low bytes of n.
func appendInteger(out []byte, n uint64, size int, bigEndian bool) []byte {
	for i := range size {
		if bigEndian {
			i = size - 1 - i
		}
		out = append(out, byte(n>>(8*i)))
	}
	return out
}

func readInteger(text string, bigEndian, signed bool) (n uint64) {
	for i := range len(text) {
		if !bigEndian {
			i = len(text) - 1 - i
		}
		n = n<<8 | uint64(text[i])
	}
	if spare := 64 - 8*len(text); signed && spare > 0 {
		n = uint64(int64(n<<spare) >> spare)
	}
	return n
}

// appendSized writes n under the first tag, of those from this one and size up, that holds magnitude.
func appendSized(out []byte, tag byte, size int, n, magnitude uint64) []byte {
	for ; size < 8 && magnitude>>(8*size) != 0; size *= 2 {
		tag++
	}
	return appendInteger(append(out, tag), n, size, true)
}

func appendLength(out []byte, length int, fixed byte, fixedLimit int, tag byte, size int) []byte {
	if length < fixedLimit {
		return append(out, fixed|byte(length))
	}
	return appendSized(out, tag, size, uint64(length), uint64(length))
}

func (c codec) pack(out []byte, value lua.LValue, depth int) []byte {
	c.Spend(valueSteps)
	switch v := value.(type) {
	case lua.LString:
		return c.Append(appendLength(out, len(v), fixString, 32, tagString8, 1), string(v))
	case lua.LNumber:
		return packNumber(out, float64(v))
	case lua.LBool:
		if v {
			return append(out, tagTrue)
		}
		return append(out, tagFalse)
	case *lua.LTable:
		if depth < maxPackedDepth {
			return c.packTable(out, v, depth+1)
		}
	}
	return append(out, tagNil)
}

func packNumber(out []byte, f float64) []byte {
	switch n := sandbox.Truncate(f); {
	case math.IsNaN(f):
		return appendInteger(append(out, tagFloat64), math.Float64bits(math.NaN()), 8, true)
	case float64(n) != f && float64(float32(f)) == f:
		return appendInteger(append(out, tagFloat32), uint64(math.Float32bits(float32(f))), 4, true)
	case float64(n) != f:
		return appendInteger(append(out, tagFloat64), math.Float64bits(f), 8, true)
	case n >= -32 && n < 128:
		return append(out, byte(n))
	case n > 0:
		return appendSized(out, tagUint8, 1, uint64(n), uint64(n))
	default:
		return appendSized(out, tagInt8, 1, uint64(n), uint64(^n)<<1)
	}
}

func (c codec) packTable(out []byte, t *lua.LTable, depth int) []byte {
	keys, highest, indexed := c.shape(t)
	if indexed && keys == highest {
		out = appendLength(out, keys, fixArray, 16, tagArray16, 2)
		for i := range keys {
			out = c.pack(out, sandbox.At(t, i+1), depth)
		}
		return out
	}
	out = appendLength(out, keys, fixMap, 16, tagMap16, 2)
	for key, value := range c.Pairs(t) {
		out = c.pack(c.pack(out, key, depth), value, depth)
	}
	return out
}

type unpacker struct {
	codec
	rest string
}

func (c codec) unpackAll() int {
	u := unpacker{c, c.Text(c.l, 1)}
	return u.push(math.MaxInt)
}

func (c codec) unpackOne() int { return c.unpackFrom(c.Optional(c.l, 2, 0), 1) }

func (c codec) unpackLimit() int { return c.unpackFrom(c.Optional(c.l, 3, 0), c.Integer(c.l, 2)) }

// unpackFrom returns the next offset, or -1 at the end, and then the values.
func (c codec) unpackFrom(offset, limit int) int {
	text := c.Text(c.l, 1)
	if offset < 0 || limit < 0 {
		return sandbox.Raise(c.l, "Invalid request to unpack with offset of %d and limit of %d.", offset, len(text))
	} else if offset > len(text) {
		return sandbox.Raise(c.l, "Start offset %d greater than input length %d.", offset, len(text))
	}
	c.l.SetTop(0)
	c.l.Push(lua.LNumber(-1))
	u := unpacker{c, text[offset:]}
	count := u.push(limit)
	if u.rest != "" {
		c.l.Replace(1, lua.LNumber(len(text)-len(u.rest)))
	}
	return 1 + count
}

func (u *unpacker) push(limit int) (count int) {
	for ; u.rest != "" && count < limit; count++ {
		if count == sandbox.MaxValues {
			sandbox.Raise(u.l, "too many return values at once; use unpack_one or unpack_limit instead.")
		}
		u.l.Push(u.value(0))
	}
	return count
}

func (u *unpacker) take(size uint64) (taken string) {
	if size > uint64(len(u.rest)) {
		sandbox.Raise(u.l, "Missing bytes in input.")
	}
	taken, u.rest = u.rest[:size], u.rest[size:]
	return taken
}

func (u *unpacker) unsigned(size uint64) uint64 { return readInteger(u.take(size), true, false) }

func (u *unpacker) value(depth int) lua.LValue {
	u.Spend(valueSteps)
	switch tag := u.take(1)[0]; {
	case tag < fixMap || tag >= firstNegative:
		return lua.LNumber(int8(tag))
	case tag < fixString:
		return u.table(uint64(tag%16), tag < fixArray, depth)
	case tag < tagNil:
		return lua.LString(u.take(uint64(tag - fixString)))
	case tag == tagNil:
		return lua.LNil
	case tag == tagFalse || tag == tagTrue:
		return lua.LBool(tag == tagTrue)
	case tag == tagFloat32:
		return lua.LNumber(math.Float32frombits(uint32(u.unsigned(4))))
	case tag == tagFloat64:
		return lua.LNumber(math.Float64frombits(u.unsigned(8)))
	case tag-tagUint8 < 4:
		return lua.LNumber(u.unsigned(1 << (tag - tagUint8)))
	case tag-tagInt8 < 4:
		return lua.LNumber(int64(readInteger(u.take(1<<(tag-tagInt8)), true, true)))
	case tag-tagString8 < 3:
		return lua.LString(u.take(u.unsigned(1 << (tag - tagString8))))
	case tag >= tagArray16:
		return u.table(u.unsigned(2<<(tag%2)), tag >= tagMap16, depth)
	}
	sandbox.Raise(u.l, "Bad data format in input.")
	return nil
}

func (u *unpacker) table(length uint64, keyed bool, depth int) lua.LValue {
	if depth == maxUnpackedDepth {
		sandbox.Raise(u.l, "MessagePack data may be nested at most %d deep", maxUnpackedDepth)
	}
	t := u.NewTable(0, 0)
	for i := range length {
		var key lua.LValue = lua.LNumber(i + 1)
		if keyed {
			key = u.value(depth + 1)
		}
		u.Set(u.l, t, key, u.value(depth+1))
	}
	return t
}
