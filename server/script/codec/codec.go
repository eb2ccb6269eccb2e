// Package codec has the libraries that Redis adds to Lua: cjson, cmsgpack, struct and bit.
//
// They work on Lua's values directly, and charge the script's budget as they go. A general
// JSON or MessagePack library could do neither, and would not keep strings that are not UTF-8.
package codec

import (
	lua "github.com/yuin/gopher-lua"

	"feedline/server/script/sandbox"
)

// valueSteps is what encoding or decoding one value costs.
const valueSteps = 4

// Open gives a machine the libraries.
func Open(m *sandbox.Machine) {
	cjson := m.Library(sandbox.Functions{"encode": with(m, codec.encodeJSON), "decode": with(m, codec.decodeJSON)})
	cjson.RawSetString("null", sandbox.Null)
	m.SetGlobal("cjson", cjson)
	m.SetGlobal("cmsgpack", m.Library(sandbox.Functions{
		"pack": with(m, codec.packMessages), "unpack": with(m, codec.unpackAll),
		"unpack_one": with(m, codec.unpackOne), "unpack_limit": with(m, codec.unpackLimit),
	}))
	m.SetGlobal("struct", m.Library(sandbox.Functions{
		"pack": with(m, codec.packStruct), "unpack": with(m, codec.unpackStruct), "size": with(m, codec.structSize),
	}))
	m.SetGlobal("bit", m.Library(bitFunctions(m)))
}

// codec is one call of a library function.
type codec struct {
	*sandbox.Machine
	l *lua.LState
}

func with(m *sandbox.Machine, f func(codec) int) lua.LGFunction {
	return func(l *lua.LState) int { return f(codec{m, l}) }
}

// shape counts a table's keys. If all are indexes from 1 up, it also returns the highest.
func (c codec) shape(t *lua.LTable) (keys, highest int, indexed bool) {
	indexed = true
	for key := range c.Pairs(t) {
		n, _ := key.(lua.LNumber)
		index := sandbox.Truncate(float64(n))
		keys, highest, indexed = keys+1, max(highest, int(index)), indexed && index >= 1 && lua.LNumber(index) == n
	}
	return keys, highest, indexed
}
