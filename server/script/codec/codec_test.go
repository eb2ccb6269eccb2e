package codec

import (
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"feedline/server/script/sandbox"
)

const helpers = `
local function hex(s) return (s:gsub('.', function(c) return ('%02x'):format(c:byte()) end)) end
local function all(...) local t = {} for i = 1, select('#', ...) do t[i] = tostring((select(i, ...))) end return table.concat(t, ' ') end
local function nested(depth) local t = {} for i = 2, depth do t = {t} end return t end
`

// evaluate returns the values of a list of expressions as one line, or else the error.
func evaluate(t *testing.T, expressions string) (text string, spent sandbox.Budget) {
	program, err := sandbox.Compile(helpers + "return all(" + expressions + ")")
	require.NoError(t, err, expressions)
	m := sandbox.New()
	Open(m)
	m.Reset(sandbox.Budget{}, 1)
	if err := m.Run(func(l *lua.LState) { text, _ = m.ToString(m.Call(l, program)) }); err != nil {
		var failure *sandbox.Failure
		require.ErrorAs(t, err, &failure, expressions)
		text = "error: " + lua.LVAsString(failure.Value)
	}
	return text, m.Budget
}

// expect takes expressions, each with what Redis 7.4.7 gives for it.
func expect(t *testing.T, cases [][2]string) {
	for _, c := range cases {
		got, _ := evaluate(t, c[0])
		require.Equal(t, c[1], got, c[0])
	}
}

func TestJSONIsAsInRedis(t *testing.T) {
	expect(t, [][2]string{
		{"cjson.encode({1, 'a', true, cjson.null, {}, {a = 1.5}})", `[1,"a",true,null,{},{"a":1.5}]`},
		{`cjson.encode('/"\\\b\f\n\r\t\1\127')`, `"\/\"\\\b\f\n\r\t\u0001\u007f"`},
		{`hex(cjson.encode('\200\255'))`, "22c8ff22"},
		{"cjson.encode({[1] = 1, [3] = 3}), cjson.encode({[1.5] = 1}), cjson.encode({[0] = 1})", `[1,null,3] {"1.5":1} {"0":1}`},
		{"cjson.encode(1e15), cjson.encode(0.1), cjson.encode(1 / 3)", "1e+15 0.1 0.33333333333333"},
		{"#cjson.encode({[10] = 1}), #cjson.encode(nested(1000))", "48 2000"},
		{`unpack(cjson.decode(' [1, -2.5e1, "x", true, false] '))`, "1 -25 x true false"},
		{`hex(cjson.decode('"\\u0000\\u00e9\\ud83d\\ude00\\n"'))`, "00c3a9f09f98800a"},
		{`cjson.decode('{"a": {"b": null}}').a.b == cjson.null`, "true"},
		{"#cjson.decode(('['):rep(1000) .. (']'):rep(1000))", "1"},
	})
}

func TestMessagePackIsAsInRedis(t *testing.T) {
	expect(t, [][2]string{
		{"hex(cmsgpack.pack(0, 127, 128, 255, 256, 65535, 65536, 2^32))", "007fcc80ccffcd0100cdffffce00010000cf0000000100000000"},
		{"hex(cmsgpack.pack(-1, -32, -33, -128, -129, -32768, -32769, -2^31 - 1))", "ffe0d0dfd080d1ff7fd18000d2ffff7fffd3ffffffff7fffffff"},
		{"hex(cmsgpack.pack(1.5, 0.1, 1 / 0, true, false, nil))", "ca3fc00000cb3fb999999999999aca7f800000c3c2c0"},
		{"hex(cmsgpack.pack({}, {1, 2}, {a = 1}, {[2] = 1}))", "9092010281a16101810201"},
		{"hex(cmsgpack.pack(('x'):rep(31)):sub(1, 2)), hex(cmsgpack.pack(('x'):rep(32)):sub(1, 3))", "bf78 d92078"},
		{"hex(cmsgpack.pack(('x'):rep(256)):sub(1, 4)), hex(cmsgpack.pack(('x'):rep(65536)):sub(1, 6))", "da010078 db0001000078"},
		{`hex(cmsgpack.pack({('\1'):rep(16):byte(1, -1)}):sub(1, 4))`, "dc001001"},
		{"hex(cmsgpack.pack(nested(17)))", "91919191919191919191919191919191c0"},
		{`cmsgpack.unpack('\222\0\1\161a\220\0\1\7').a[1]`, "7"},
		{`cmsgpack.unpack_one('\1\2')`, "1 1"},
		{`cmsgpack.unpack_limit('\1\2\3', 2, 1)`, "-1 2 3"},
	})
}

func TestStructIsAsInRedis(t *testing.T) {
	expect(t, [][2]string{
		{"hex(struct.pack('>HhBi3', 258, -2, 255, -1))", "0102fffeffffffff"},
		{"hex(struct.pack('<!4bIsc2d', 1, 2, 'ab', 'xyz', 1.5))", "01000000020000006162007879000000000000000000f83f"},
		{"hex(struct.pack('>fxl', 1.5, -2))", "3fc0000000fffffffffffffffe"},
		{"struct.size('bdxh'), struct.size('!bdxh'), struct.size('!2bi')", "12 20 6"},
		{`struct.unpack('>Hh', '\1\2\255\254')`, "258 -2 5"},
		{`struct.unpack('<i3I3', '\255\255\255\255\255\255')`, "-1 16777215 7"},
		{`struct.unpack('Bc0s', '\2abcd\0')`, "ab cd 7"},
		{"struct.unpack('B', 'abc', 3)", "99 4"},
		{"struct.unpack('>fd', struct.pack('>fd', 1.5, 0.1))", "1.5 0.1 13"},
	})
}

func TestBitOperationsAreAsInRedis(t *testing.T) {
	expect(t, [][2]string{
		{"bit.band(0xff, 0x0f, 7), bit.bor(1, 2, 8), bit.bxor(3, 1), bit.bnot(0)", "7 11 2 -1"},
		{"bit.tobit(2^32 + 5), bit.tobit(2^31), bit.tobit(1.5), bit.tobit(2.5), bit.tobit('7')", "5 -2147483648 2 2 7"},
		{"bit.lshift(1, 31), bit.lshift(1, 32), bit.rshift(-1, 28), bit.arshift(-16, 2)", "-2147483648 1 15 -4"},
		{"bit.rol(1, 33), bit.ror(1, 1), bit.tohex(bit.bswap(0x12345678))", "2 -2147483648 78563412"},
		{"bit.tohex(255), bit.tohex(255, -4), bit.tohex(0x1234, 2), bit.tohex(-1, 20)", "000000ff 00FF 34 ffffffff"},
		{"bit.tohex(65535, -2^31)", "0000FFFF"},
	})
}

func TestBadInputFailsWithTheWordsOfRedis(t *testing.T) {
	for _, c := range [][2]string{
		{"cjson.decode('')", "Expected value but found T_END at character 1"},
		{`cjson.decode('{"a" 1}')`, "Expected colon but found T_NUMBER at character 6"},
		{"cjson.decode('[1,]')", "Expected value but found T_ARR_END at character 4"},
		{`cjson.decode('{"a":1,}')`, "Expected object key string but found T_OBJ_END at character 8"},
		{"cjson.decode('[1] x')", "Expected the end but found invalid token at character 5"},
		{`cjson.decode('"abc')`, "Expected value but found unexpected end of string at character 5"},
		{`cjson.decode('"\\q"')`, "Expected value but found invalid escape code at character 2"},
		{`cjson.decode('"\\ud83d"')`, "Expected value but found invalid unicode escape code at character 2"},
		{"cjson.decode(('['):rep(1001))", "Found too many nested data structures (1001) at character 1001"},
		{"cjson.encode({[11] = 1})", "Cannot serialise table: excessively sparse array"},
		{"cjson.encode(nested(1001))", "Cannot serialise, excessive nesting (1001)"},
		{"cjson.encode(1 / 0)", "Cannot serialise number: must not be NaN or Inf"},
		{"cjson.encode(type)", "Cannot serialise function: type not supported"},
		{"cjson.encode({[true] = 1})", "Cannot serialise boolean: table key must be a number or string"},
		{`cmsgpack.unpack('\146\1')`, "Missing bytes in input."},
		{`cmsgpack.unpack('\219\255\255\255\255')`, "Missing bytes in input."},
		{`cmsgpack.unpack('\193')`, "Bad data format in input."},
		{`cmsgpack.unpack_one('\1', 2)`, "Start offset 2 greater than input length 1."},
		{"struct.pack('q', 1)", "invalid format option 'q'"},
		{"struct.pack('!3i', 1)", "alignment 3 is not a power of 2"},
		{"struct.pack('i33', 1)", "integral size 33 is larger than limit of 32"},
		{"struct.pack('c3', 'ab')", "string too short"},
		{"struct.unpack('i', 'abc')", "data string too short"},
		{"struct.unpack('B', 'a', 5)", "data string too short"},
		{"struct.unpack('s', 'abc')", "unfinished string in data"},
		{"struct.size('s')", "option 's' has no fixed size"},
		{"struct.size('c0')", "option 'c0' has no fixed size"},
	} {
		got, _ := evaluate(t, c[0])
		require.Contains(t, got, c[1], c[0])
	}
}

func TestEveryByteAndEveryWidthOfNumberComesBack(t *testing.T) {
	got, _ := evaluate(t, `(function()
		local values = {0.1, -1.5, ''}
		for byte = 0, 255 do values[3] = values[3] .. string.char(byte) end
		for bits = 0, 40 do
			for _, n in ipairs({2^bits - 1, 2^bits, -2^bits, -2^bits - 1}) do values[#values + 1] = n end
		end
		local json, packed = cjson.decode(cjson.encode(values)), cmsgpack.unpack(cmsgpack.pack(values))
		for i, value in ipairs(values) do
			if json[i] ~= value or packed[i] ~= value then return 'differs at', i end
		end
		return #json, #packed
	end)()`)
	require.Equal(t, "167 167", got)
}

func TestUnpackingStopsAtItsDepth(t *testing.T) {
	got, _ := evaluate(t, `#cmsgpack.unpack(('\145'):rep(1000) .. '\1')`)
	require.Equal(t, "1", got)
	got, _ = evaluate(t, `cmsgpack.unpack(('\145'):rep(1001) .. '\1')`)
	require.Contains(t, got, "nested at most 1000 deep")
}

func TestEachValueIsChargedFor(t *testing.T) {
	for function, argument := range map[string]string{
		"cjson.encode": "{('a'):rep(1000):byte(1, -1)}", "cjson.decode": "'[' .. ('1,'):rep(999) .. '1]'",
		"cmsgpack.pack": "{('a'):rep(1000):byte(1, -1)}", "cmsgpack.unpack": "('a'):rep(1000)",
		"struct.pack": "('x'):rep(1000)", "struct.size": "('x'):rep(1000)",
	} {
		_, without := evaluate(t, "type(type("+argument+"))")
		_, with := evaluate(t, "type("+function+"("+argument+"))")
		require.GreaterOrEqual(t, with.Steps-without.Steps, 1000*valueSteps, function)
	}
}
