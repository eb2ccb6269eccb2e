package sandbox

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// searchesPerStep charges for compiling a script with many constants.
const searchesPerStep = 4

func (m *Machine) openBase() {
	next, nextIndex := m.Function(m.next), m.Function(m.nextIndex)
	functions := Functions{
		"assert": m.assert, "error": m.raise, "pcall": m.pcall, "xpcall": m.xpcall, "select": m.pick, "unpack": m.unpack,
		"tonumber": m.tonumber, "tostring": m.tostring, "loadstring": m.loadstring,
		"getmetatable": getMetatable, "setmetatable": m.setMetatable,
		"type":   func(l *lua.LState) int { return Return(l, lua.LString(anyArgument(l, 1).Type().String())) },
		"pairs":  func(l *lua.LState) int { return Return(l, next, firstTable(l), lua.LNil) },
		"ipairs": func(l *lua.LState) int { return Return(l, nextIndex, firstTable(l), lua.LNumber(0)) },
		"rawequal": func(l *lua.LState) int {
			m.weigh(l.Get(1))
			return Return(l, lua.LBool(anyArgument(l, 1) == anyArgument(l, 2)))
		},
		"rawget": func(l *lua.LState) int {
			m.weigh(l.Get(2))
			return Return(l, firstTable(l).RawGet(anyArgument(l, 2)))
		},
		"rawset": func(l *lua.LState) int {
			m.weigh(l.Get(2))
			m.Set(l, m.writable(l, firstTable(l)), anyArgument(l, 2), anyArgument(l, 3))
			return Return(l, l.Get(1))
		},
	}
	m.SetGlobal("next", next)
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		m.SetGlobal(name, m.Function(functions[name]))
	}
}

func (m *Machine) next(l *lua.LState) int {
	key, value := m.Next(firstTable(l), l.Get(2))
	if key == lua.LNil {
		return Return(l, key)
	}
	return Return(l, key, value)
}

func (m *Machine) nextIndex(l *lua.LState) int {
	i := m.Integer(l, 2) + 1
	if value := At(firstTable(l), i); value != lua.LNil {
		return Return(l, lua.LNumber(i), value)
	}
	return 0
}

func (m *Machine) assert(l *lua.LState) int {
	switch {
	case lua.LVAsBool(anyArgument(l, 1)):
		return l.GetTop()
	case l.Get(2) == lua.LNil:
		return Raise(l, "assertion failed!")
	}
	return Raise(l, "%s", m.display(lua.LString(m.Text(l, 2))))
}

func (m *Machine) raise(l *lua.LState) int {
	value := l.Get(1)
	if level := m.Optional(l, 2, 1); level > 0 && lua.LVCanConvToString(value) {
		value = lua.LString(position(l, level-1) + m.display(value))
	}
	return Throw(l, value)
}

// try calls the first so many values on the stack, a function and its arguments, and adds true and the results.
func (m *Machine) try(l *lua.LState, values int) *Failure {
	if m.depth == maxProtectedDepth {
		Raise(l, "C stack overflow")
	}
	m.Spend(floatSteps)
	failure := m.protect(func(inner *lua.LState) {
		for i := range values {
			inner.Push(l.Get(i + 1))
		}
		inner.Call(values-1, lua.MultRet)
		m.Spend(inner.GetTop())
		l.Push(lua.LTrue)
		inner.XMoveTo(l, inner.GetTop())
	})
	if failure != nil {
		m.Spend(stackBytes / bytesPerStep)
	}
	return failure
}

func (m *Machine) pcall(l *lua.LState) int {
	anyArgument(l, 1)
	top := l.GetTop()
	failure := m.try(l, top)
	if failure == nil {
		return l.GetTop() - top
	}
	if t, ok := failure.Value.(*lua.LTable); ok && t.RawGetString("err").Type() == lua.LTString {
		failure.Value = t.RawGetString("err") // as Redis does, for scripts that expect a command's error as text
	}
	return Return(l, lua.LFalse, failure.Value)
}

func (m *Machine) xpcall(l *lua.LState) int {
	handler, top := anyArgument(l, 2), l.GetTop()
	if failure := m.try(l, 1); failure != nil {
		return Return(l, lua.LFalse, call(l, handler, failure.Value))
	}
	return l.GetTop() - top
}

func (m *Machine) pick(l *lua.LState) int {
	top := l.GetTop()
	if l.Get(1) == lua.LString("#") {
		return Return(l, lua.LNumber(top-1))
	}
	n := min(m.Integer(l, 1), top)
	if n < 0 {
		n += top
	}
	if n < 1 {
		return BadArgument(l, 1, "index out of range")
	}
	return top - n
}

func (m *Machine) unpack(l *lua.LState) int {
	t := firstTable(l)
	first, last := m.Optional(l, 2, 1), m.Optional(l, 3, m.Len(t))
	count := max(0, last-first+1)
	if count+l.GetTop() > MaxValues {
		return Raise(l, "too many results to unpack")
	}
	m.Spend(count)
	for i := range count {
		l.Push(At(t, first+i))
	}
	return count
}

func (m *Machine) tonumber(l *lua.LState) int {
	base := m.Optional(l, 2, 10)
	if base < 2 || base > 36 {
		return BadArgument(l, 2, "base out of range")
	}
	if base == 10 {
		if n, ok := m.ToNumber(anyArgument(l, 1)); ok {
			return Return(l, lua.LNumber(n))
		}
		return Return(l, lua.LNil)
	}
	text := m.Text(l, 1)
	m.Spend(floatSteps + len(text)/2)
	if text = strings.ToLower(strings.Trim(text, spaces)); base == 16 {
		text = strings.TrimPrefix(text, "0x")
	}
	if n, err := strconv.ParseUint(text, base, 64); err == nil {
		return Return(l, lua.LNumber(n))
	}
	return Return(l, lua.LNil)
}

func (m *Machine) tostring(l *lua.LState) int {
	value := anyArgument(l, 1)
	if handler := metamethod(value, "__tostring"); handler != lua.LNil {
		return Return(l, call(l, handler, value))
	}
	if value.Type() == lua.LTString {
		return Return(l, value)
	}
	return Return(l, lua.LString(m.display(value)))
}

func (m *Machine) loadstring(l *lua.LState) int {
	source := m.Text(l, 1)
	m.Spend(stackBytes/bytesPerStep + compileStepsPerByte*len(source))
	p, err := Compile(source)
	if err != nil {
		m.Spend(min(len(source)*len(source), maxConstantSearches) / searchesPerStep)
		return Return(l, lua.LNil, lua.LString(err.Error()))
	}
	m.Spend(p.searches / searchesPerStep)
	return Return(l, m.instantiate(l, p))
}

func getMetatable(l *lua.LState) int {
	if kind := anyArgument(l, 1).Type(); kind != lua.LTTable && kind != lua.LTString {
		return Return(l, lua.LNil)
	}
	return Return(l, l.GetMetatable(l.Get(1)))
}

func (m *Machine) setMetatable(l *lua.LState) int {
	t, meta := m.writable(l, firstTable(l)), l.Get(2)
	switch {
	case l.GetTop() < 2 || meta != lua.LNil && meta.Type() != lua.LTTable:
		return BadArgument(l, 2, "nil or table expected")
	case metamethod(t, "__metatable") != lua.LNil:
		return Raise(l, "cannot change a protected metatable")
	}
	// Each metatable can lengthen the chain that a single instruction follows.
	t.Metatable, m.instructionSteps = meta, min(m.instructionSteps+1, maxIndexChain/2)
	return Return(l, t)
}
