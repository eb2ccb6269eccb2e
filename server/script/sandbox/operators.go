package sandbox

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// The names of the operators, which no script can spell.
const (
	opSet    = "(set)"
	opMade   = "(made)"
	opSized  = "(sized)"
	opSpread = "(spread)"
	opBound  = "(bound)"
	opConcat = "(concat)"
	opLength = "(length)"
	opModulo = "(modulo)"
	opPower  = "(power)"
)

const (
	closureBytes = 128
	upvalueBytes = 128
	// comparedPerStep is for gopher-lua's comparison of strings, a byte at a time.
	comparedPerStep = 16
	// floatSteps is for a power, a logarithm, or turning a number into text or back.
	floatSteps = 8
)

func (m *Machine) openOperators() {
	for name, f := range (Functions{
		opSet: m.assign, opMade: m.made, opBound: m.bound, opConcat: m.concat, opLength: m.length,
		opSized:  func(l *lua.LState) int { m.weigh(l.Get(1)); return 1 },
		opSpread: (*lua.LState).GetTop,
		opModulo: m.arithmetic("__mod", func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }),
		opPower:  m.arithmetic("__pow", func(a, b float64) float64 { m.Spend(floatSteps); return math.Pow(a, b) }),
	}) {
		m.names.RawSetString(name, m.Function(f))
	}
	// gopher-lua's own message would show the address of a key.
	unindexable := m.Library(Functions{"__index": func(l *lua.LState) int { return cannot(l, "index", l.Get(1)) }})
	for _, sample := range []lua.LValue{lua.LNil, lua.LTrue, lua.LNumber(0), m.Function(refuseChange)} {
		m.root.SetMetatable(sample, unindexable)
	}
}

// Null is a value that equals no other, for JSON's null.
var Null lua.LValue = &lua.LUserData{Metatable: func() *lua.LTable {
	meta := &lua.LTable{Metatable: lua.LNil}
	meta.RawSetString("__index", &lua.LFunction{IsG: true, GFunction: func(l *lua.LState) int { return cannot(l, "index", l.Get(1)) }})
	return meta
}()}

func cannot(l *lua.LState, action string, v lua.LValue) int {
	return Raise(l, "attempt to %s a %s value", action, v.Type())
}

const readOnlyText = "Attempt to modify a readonly table"

func refuseChange(l *lua.LState) int { return Raise(l, readOnlyText) }

func (m *Machine) weigh(v lua.LValue) {
	if text, ok := v.(lua.LString); ok {
		m.Spend(len(text) / comparedPerStep)
	}
}

// metamethod sees only tables, since the metatables of other types are the machine's own.
func metamethod(v lua.LValue, event string) lua.LValue {
	if t, ok := v.(*lua.LTable); ok {
		if meta, ok := t.Metatable.(*lua.LTable); ok {
			return meta.RawGetString(event)
		}
	}
	return lua.LNil
}

// overloaded applies an operator by the metamethod of either operand.
func overloaded(l *lua.LState, event, action string, a, b, culprit lua.LValue) lua.LValue {
	for _, operand := range [...]lua.LValue{a, b} {
		if handler := metamethod(operand, event); handler != lua.LNil {
			return call(l, handler, a, b)
		}
	}
	cannot(l, action, culprit)
	return nil
}

func (m *Machine) assign(l *lua.LState) int {
	object, key, value := l.Get(1), l.Get(2), l.Get(3)
	for range maxIndexChain {
		t, ok := object.(*lua.LTable)
		if !ok {
			return cannot(l, "index", object)
		}
		if m.weigh(key); m.readOnly[t] {
			return refuseChange(l)
		}
		switch object = metamethod(t, "__newindex"); {
		case object == lua.LNil || t.RawGet(key) != lua.LNil:
			m.Set(l, t, key, value)
			return 0
		case object.Type() == lua.LTFunction:
			call(l, object, t, key, value)
			return 0
		}
	}
	return Raise(l, "loop in settable")
}

func (m *Machine) made(l *lua.LState) int {
	switch v := l.Get(1).(type) {
	case *lua.LTable:
		m.Allocate(tableBytes + slotBytes*slots(v) + hashBytes(v))
	case *lua.LFunction:
		m.Allocate(closureBytes + upvalueBytes*len(v.Upvalues))
	}
	return 1
}

func (m *Machine) bound(l *lua.LState) int {
	n, ok := m.ToNumber(l.Get(1))
	if !ok {
		return Raise(l, "'for' limit must be a number")
	}
	return Return(l, lua.LNumber(n))
}

func (m *Machine) length(l *lua.LState) int {
	switch v := l.Get(1).(type) {
	case lua.LString:
		return Return(l, lua.LNumber(len(v)))
	case *lua.LTable:
		return Return(l, lua.LNumber(m.Len(v)))
	}
	return cannot(l, "get length of", l.Get(1))
}

// concat joins its arguments from the right, each run of strings and numbers at once.
func (m *Machine) concat(l *lua.LState) int {
	var parts [maxConcatParts + 1]string
	for last := l.GetTop(); last > 1; last = l.GetTop() {
		first, size := last+1, 0
		for ; first > 1; first-- {
			text, ok := m.ToString(l.Get(first - 1))
			if !ok {
				break
			}
			parts[first-2], size = text, size+len(text)
		}
		if first < last {
			m.Allocate(slotBytes + size)
			l.Replace(first, lua.LString(strings.Join(parts[first-1:last], "")))
		} else {
			culprit := l.Get(last - 1)
			if first = last - 1; lua.LVCanConvToString(culprit) {
				culprit = l.Get(last)
			}
			l.Replace(first, overloaded(l, "__concat", "concatenate", l.Get(first), l.Get(last), culprit))
		}
		l.SetTop(first)
	}
	return 1
}

func (m *Machine) arithmetic(event string, apply func(a, b float64) float64) lua.LGFunction {
	return func(l *lua.LState) int {
		a, aFits := m.ToNumber(l.Get(1))
		b, bFits := m.ToNumber(l.Get(l.GetTop()))
		if aFits && bFits {
			return Return(l, lua.LNumber(apply(a, b)))
		}
		culprit := l.Get(1)
		if aFits {
			culprit = l.Get(2)
		}
		return Return(l, overloaded(l, event, "perform arithmetic on", l.Get(1), l.Get(2), culprit))
	}
}

// stringOperators does arithmetic on strings, which gopher-lua would read by Go's rules and at no charge.
func (m *Machine) stringOperators() Functions {
	return Functions{
		"__add": m.arithmetic("__add", func(a, b float64) float64 { return a + b }),
		"__sub": m.arithmetic("__sub", func(a, b float64) float64 { return a - b }),
		"__mul": m.arithmetic("__mul", func(a, b float64) float64 { return a * b }),
		"__div": m.arithmetic("__div", func(a, b float64) float64 { return a / b }),
		"__unm": m.arithmetic("__unm", func(a, _ float64) float64 { return -a }),
	}
}
