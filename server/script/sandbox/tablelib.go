package sandbox

import (
	"sort"

	lua "github.com/yuin/gopher-lua"
)

func (m *Machine) openTable() {
	m.SetGlobal("table", m.Library(Functions{
		"insert": m.insert, "remove": m.remove, "concat": m.join, "sort": m.sort, "maxn": m.highestIndex,
		"foreach": m.each, "foreachi": m.eachIndex,
		"getn": func(l *lua.LState) int { return Return(l, lua.LNumber(m.Len(firstTable(l)))) },
	}))
}

// each calls a function with each key and value, until that gives a result.
func (m *Machine) each(l *lua.LState) int {
	t, f := tableAndFunction(l)
	for key, value := range m.Pairs(t) {
		if result := m.visit(l, f, key, value); result != lua.LNil {
			return Return(l, result)
		}
	}
	return 0
}

func (m *Machine) eachIndex(l *lua.LState) int {
	t, f := tableAndFunction(l)
	for i := range m.Len(t) {
		if result := m.visit(l, f, lua.LNumber(i+1), At(t, i+1)); result != lua.LNil {
			return Return(l, result)
		}
	}
	return 0
}

func tableAndFunction(l *lua.LState) (*lua.LTable, lua.LValue) {
	t, f := firstTable(l), l.Get(2)
	if f.Type() != lua.LTFunction {
		wrongType(l, 2, "function")
	}
	return t, f
}

func (m *Machine) visit(l *lua.LState, f, key, value lua.LValue) lua.LValue {
	m.Spend(2 * functionSteps)
	return call(l, f, key, value)
}

func (m *Machine) setAt(l *lua.LState, t *lua.LTable, i int, value lua.LValue) {
	m.Spend(1)
	m.Set(l, t, lua.LNumber(i), value)
}

func (m *Machine) insert(l *lua.LState) int {
	t := m.writable(l, firstTable(l))
	place := m.Len(t) + 1
	switch end := place; l.GetTop() {
	case 2:
	case 3:
		if place = m.Integer(l, 2); place >= 1 && place < end && slots(t) < maxArrayIndex-1 {
			m.Allocate(slotBytes)
			m.Spend(slots(t) / slotsPerStep)
			t.Insert(place, l.Get(3))
			return 0
		}
		for ; end > place; end-- {
			m.setAt(l, t, end, At(t, end-1))
		}
	default:
		return Raise(l, "wrong number of arguments to 'insert'")
	}
	m.setAt(l, t, place, l.Get(-1))
	return 0
}

func (m *Machine) remove(l *lua.LState) int {
	t := m.writable(l, firstTable(l))
	end := m.Len(t)
	place := m.Optional(l, 2, end)
	if place < 1 || place > end {
		return 0
	}
	if end < maxArrayIndex {
		m.Spend((slots(t) - place) / slotsPerStep)
		return Return(l, t.Remove(place))
	}
	for l.Push(At(t, place)); place <= end; place++ {
		m.setAt(l, t, place, At(t, place+1))
	}
	return 1
}

func (m *Machine) join(l *lua.LState) int {
	t, separator := firstTable(l), ""
	if l.Get(2) != lua.LNil {
		separator = m.Text(l, 2)
	}
	var out []byte
	for i, last := m.Optional(l, 3, 1), m.Optional(l, 4, m.Len(t)); i <= last; i++ {
		text, ok := m.ToString(At(t, i))
		if m.Spend(1); !ok {
			return Raise(l, "invalid value (%s) at index %d in table for 'concat'", At(t, i).Type(), i)
		}
		if out = m.Append(out, text); i < last {
			out = m.Append(out, separator)
		}
	}
	return Return(l, lua.LString(out))
}

// sort is stable, so that its result does not depend on the release of Go.
func (m *Machine) sort(l *lua.LState) int {
	t, order := m.writable(l, firstTable(l)), l.Get(2)
	size := m.Len(t)
	m.Allocate(slotBytes * size)
	values := make([]lua.LValue, size)
	for i := range values {
		values[i] = At(t, i+1)
	}
	sort.SliceStable(values, func(i, j int) bool {
		if m.Spend(2 * functionSteps); order != lua.LNil {
			return lua.LVAsBool(call(l, order, values[i], values[j]))
		}
		m.weigh(values[i])
		return l.LessThan(values[i], values[j])
	})
	for i, value := range values {
		m.setAt(l, t, i+1, value)
	}
	return 0
}

func (m *Machine) highestIndex(l *lua.LState) int {
	var highest lua.LNumber
	for key := range m.Pairs(firstTable(l)) {
		if n, ok := key.(lua.LNumber); ok {
			highest = max(highest, n)
		}
	}
	return Return(l, highest)
}
