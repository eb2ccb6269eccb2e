package codec

import (
	"fmt"
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"feedline/server/script/sandbox"
)

func bitFunctions(m *sandbox.Machine) sandbox.Functions {
	// Adding this moves a number's low 32 bits, rounded, to the low bits of the float.
	const shifter = 1<<52 + 1<<51
	word := func(l *lua.LState, n int) uint32 { return uint32(math.Float64bits(m.Number(l, n) + shifter)) }
	result := func(l *lua.LState, w uint32) int { return sandbox.Return(l, lua.LNumber(int32(w))) }
	unary := func(f func(uint32) uint32) lua.LGFunction {
		return func(l *lua.LState) int { return result(l, f(word(l, 1))) }
	}
	shift := func(f func(w uint32, by int) uint32) lua.LGFunction {
		return func(l *lua.LState) int { return result(l, f(word(l, 1), int(word(l, 2)%32))) }
	}
	fold := func(f func(a, b uint32) uint32) lua.LGFunction {
		return func(l *lua.LState) int {
			w := word(l, 1)
			for n := 2; n <= l.GetTop(); n++ {
				w = f(w, word(l, n))
			}
			return result(l, w)
		}
	}
	return sandbox.Functions{
		"tobit":   unary(func(w uint32) uint32 { return w }),
		"bnot":    unary(func(w uint32) uint32 { return ^w }),
		"bswap":   unary(bits.ReverseBytes32),
		"band":    fold(func(a, b uint32) uint32 { return a & b }),
		"bor":     fold(func(a, b uint32) uint32 { return a | b }),
		"bxor":    fold(func(a, b uint32) uint32 { return a ^ b }),
		"lshift":  shift(func(w uint32, by int) uint32 { return w << by }),
		"rshift":  shift(func(w uint32, by int) uint32 { return w >> by }),
		"arshift": shift(func(w uint32, by int) uint32 { return uint32(int32(w) >> by) }),
		"rol":     shift(bits.RotateLeft32),
		"ror":     shift(func(w uint32, by int) uint32 { return bits.RotateLeft32(w, -by) }),
		"tohex": func(l *lua.LState) int {
			format, digits := "%08x", m.Optional(l, 2, 8)
			if m.Spend(valueSteps); digits < 0 {
				format, digits = "%08X", -digits
			}
			return sandbox.Return(l, lua.LString(fmt.Sprintf(format, word(l, 1))[8-min(digits, 8):]))
		},
	}
}
