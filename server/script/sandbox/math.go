package sandbox

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

func (m *Machine) openMath() {
	functions := Functions{
		"random": m.random, "max": m.extreme(1), "min": m.extreme(-1),
		"randomseed": func(l *lua.LState) int { m.source.Seed(uint64(Truncate(m.Number(l, 1))), 0); return 0 },
		"ldexp":      func(l *lua.LState) int { return Return(l, lua.LNumber(math.Ldexp(m.Number(l, 1), m.Integer(l, 2)))) },
		"frexp": func(l *lua.LState) int {
			fraction, exponent := math.Frexp(m.Number(l, 1))
			return Return(l, lua.LNumber(fraction), lua.LNumber(exponent))
		},
		"modf": func(l *lua.LState) int {
			whole, fraction := math.Modf(m.Number(l, 1))
			return Return(l, lua.LNumber(whole), lua.LNumber(fraction))
		},
	}
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "log10": math.Log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"deg": func(n float64) float64 { return n / (math.Pi / 180) }, "rad": func(n float64) float64 { return n * (math.Pi / 180) },
	} {
		functions[name] = func(l *lua.LState) int { return Return(l, lua.LNumber(f(m.Number(l, 1)))) }
	}
	for name, f := range map[string]func(a, b float64) float64{"pow": math.Pow, "atan2": math.Atan2, "fmod": m.remainder, "mod": m.remainder} {
		functions[name] = func(l *lua.LState) int {
			m.Spend(floatSteps)
			return Return(l, lua.LNumber(f(m.Number(l, 1), m.Number(l, 2))))
		}
	}
	library := m.Library(functions)
	library.RawSetString("pi", lua.LNumber(math.Pi))
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
	m.SetGlobal("math", library)
}

// remainder takes a round for each bit by which a is larger.
func (m *Machine) remainder(a, b float64) float64 {
	_, high := math.Frexp(a)
	_, low := math.Frexp(b)
	m.Spend(max(0, high-low))
	return math.Mod(a, b)
}

func (m *Machine) extreme(sign float64) lua.LGFunction {
	return func(l *lua.LState) int {
		best := m.Number(l, 1)
		for i := 2; i <= l.GetTop(); i++ {
			if n := m.Number(l, i); n*sign > best*sign {
				best = n
			}
		}
		return Return(l, lua.LNumber(best))
	}
}

func (m *Machine) random(l *lua.LState) int {
	low, top := 1, l.GetTop()
	switch top {
	case 0:
		return Return(l, lua.LNumber(m.Random.Float64()))
	case 1:
	case 2:
		low = m.Integer(l, 1)
	default:
		return Raise(l, "wrong number of arguments")
	}
	high := m.Integer(l, top)
	if high < low {
		return BadArgument(l, top, "interval is empty")
	}
	return Return(l, lua.LNumber(low+m.Random.IntN(high-low+1)))
}
