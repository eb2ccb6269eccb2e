package sandbox

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (m *Machine) newMatcher(l *lua.LState) *matcher {
	m.Spend(floatSteps)
	x := &matcher{Machine: m, l: l, text: m.Text(l, 1)}
	x.pattern, x.anchored = strings.CutPrefix(m.Text(l, 2), "^")
	return x
}

// captured returns a capture. Without any, the first is the whole match.
func (x *matcher) captured(n, start, end int) lua.LValue {
	switch x.Spend(functionSteps); {
	case n == 0 && len(x.captures) == 0:
		return lua.LString(x.text[start:end])
	case n >= len(x.captures):
		Raise(x.l, "invalid capture index")
	case x.captures[n].end == stillOpen:
		Raise(x.l, "unfinished capture")
	case x.captures[n].end == positionOnly:
		return lua.LNumber(x.captures[n].start + 1)
	}
	return lua.LString(x.text[x.captures[n].start:x.captures[n].end])
}

func (x *matcher) pushCaptures(atLeast, start, end int) int {
	count := max(atLeast, len(x.captures))
	for n := range count {
		x.l.Push(x.captured(n, start, end))
	}
	return count
}

// finder makes string.find, which gives positions, or string.match.
func (m *Machine) finder(positions bool) lua.LGFunction {
	return func(l *lua.LState) int {
		x, pattern := m.newMatcher(l), m.Text(l, 2)
		from := min(max(0, fromStart(m.Optional(l, 3, 1), x.text)-1), len(x.text))
		if m.Scan(len(pattern)); positions && (lua.LVAsBool(l.Get(4)) || !strings.ContainsAny(pattern, "^$*+?.([%-")) {
			found := strings.Index(x.text[from:], pattern)
			if found < 0 {
				m.Scan(len(x.text) - from)
				return Return(l, lua.LNil)
			}
			m.Scan(found)
			return Return(l, lua.LNumber(from+found+1), lua.LNumber(from+found+len(pattern)))
		}
		switch start, end := x.search(from); {
		case start == noMatch:
			return Return(l, lua.LNil)
		case positions:
			return Return(l, lua.LNumber(start+1), lua.LNumber(end)) + x.pushCaptures(0, start, end)
		default:
			return x.pushCaptures(1, start, end)
		}
	}
}

func (m *Machine) gmatch(l *lua.LState) int {
	m.Allocate(entryBytes)
	x, from := m.newMatcher(l), 0
	x.pattern, x.anchored = m.Text(l, 2), false
	return Return(l, m.Function(func(l *lua.LState) int {
		x.l, x.depth = l, 0
		start, end := x.search(from)
		if start == noMatch {
			return 0
		}
		from = max(end, start+1)
		return x.pushCaptures(1, start, end)
	}))
}

func (m *Machine) gsub(l *lua.LState) int {
	x, replacement := m.newMatcher(l), l.Get(3)
	if kind := replacement.Type(); !lua.LVCanConvToString(replacement) && kind != lua.LTTable && kind != lua.LTFunction {
		return BadArgument(l, 3, "string/function/table expected")
	}
	var out []byte
	copied, count := 0, 0
	for from, limit := 0, m.Optional(l, 4, len(x.text)+1); count < limit && (count == 0 || !x.anchored); count++ {
		start, end := x.search(from)
		if start == noMatch {
			break
		}
		out = x.replace(m.Append(out, x.text[copied:start]), replacement, start, end)
		copied, from = end, max(end, start+1)
	}
	return Return(l, lua.LString(m.Append(out, x.text[copied:])), lua.LNumber(count))
}

func (x *matcher) replace(out []byte, replacement lua.LValue, start, end int) []byte {
	var value lua.LValue
	switch x.Spend(functionSteps); replacement.Type() {
	case lua.LTTable:
		key := x.captured(0, start, end)
		x.weigh(key)
		value = x.l.GetTable(replacement, key)
	case lua.LTFunction:
		x.l.Push(replacement)
		x.l.Call(x.pushCaptures(1, start, end), 1)
		value = x.l.Get(-1)
		x.l.Pop(1)
	default:
		return x.expand(out, x.Text(x.l, 3), start, end)
	}
	text, ok := x.ToString(value)
	if lua.LVIsFalse(value) {
		text = x.text[start:end]
	} else if !ok {
		Raise(x.l, "invalid replacement value (a %s)", value.Type())
	}
	return x.Append(out, text)
}

func (x *matcher) expand(out []byte, template string, start, end int) []byte {
	for {
		plain, rest, found := strings.Cut(template, "%")
		if out = x.Append(out, plain); !found || rest == "" {
			return out
		}
		text := rest[:1]
		if x.Spend(1); text == "0" {
			text = x.text[start:end]
		} else if rest[0]-'1' < 9 {
			text, _ = x.ToString(x.captured(int(rest[0]-'1'), start, end)) // it is a string or a position
		}
		out, template = x.Append(out, text), rest[1:]
	}
}
