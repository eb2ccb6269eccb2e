package sandbox

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"feedline/engine/strtod"

	lua "github.com/yuin/gopher-lua"
)

const spaces = " \t\n\v\f\r"

// ParseNumber reads a number as Lua does, by C's strtod.
func ParseNumber(text string) (float64, bool) {
	n, _, ok := strtod.Parse(strings.Trim(text, spaces))
	return n, ok
}

// FormatNumber is C's %g with so many digits.
func FormatNumber(n float64, digits int) string {
	switch {
	case math.IsNaN(n):
		return "nan" // its sign differs between processors
	case math.IsInf(n, 1):
		return "inf"
	case math.IsInf(n, -1):
		return "-inf"
	case n != 0 && math.Abs(n) < 1e14 && n == math.Trunc(n):
		return strconv.FormatInt(int64(n), 10)
	}
	return strconv.FormatFloat(n, 'g', digits, 64)
}

// Truncate is C's conversion on x86-64. Go leaves what is out of range to the processor.
func Truncate(n float64) int64 {
	if n >= -(1<<63) && n < 1<<63 {
		return int64(n)
	}
	return math.MinInt64
}

// ToNumber converts a number or a numeric string.
func (m *Machine) ToNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		m.Spend(floatSteps + len(v)/2)
		return ParseNumber(string(v))
	}
	return 0, false
}

// ToString converts a string or a number.
func (m *Machine) ToString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		m.Spend(floatSteps)
		return FormatNumber(float64(v), 14), true
	}
	return "", false
}

// display is tostring without metamethods.
func (m *Machine) display(v lua.LValue) string {
	if text, ok := m.ToString(v); ok {
		m.Allocate(len(text))
		return text
	}
	if v == lua.LNil || v.Type() == lua.LTBool {
		return v.String()
	}
	if m.Allocate(entryBytes + closureBytes); m.identities[v] == 0 {
		m.identities[v] = len(m.identities) + 1
	}
	return fmt.Sprintf("%s: 0x%08x", v.Type(), m.identities[v])
}

// BadArgument fails the running function. It does not return.
func BadArgument(l *lua.LState, n int, problem string) int {
	function := "?"
	if frame, found := l.GetStack(0); found {
		if _, err := l.GetInfo("n", frame, nil); err == nil {
			function = frame.Name
		}
	}
	return Raise(l, "bad argument #%d to '%s' (%s)", n, function, problem)
}

func wrongType(l *lua.LState, n int, want string) {
	got := "no value"
	if n <= l.GetTop() {
		got = l.Get(n).Type().String()
	}
	BadArgument(l, n, want+" expected, got "+got)
}

// Text returns an argument that must be a string.
func (m *Machine) Text(l *lua.LState, n int) string {
	text, ok := m.ToString(l.Get(n))
	if !ok {
		wrongType(l, n, "string")
	}
	return text
}

// Number returns an argument that must be a number.
func (m *Machine) Number(l *lua.LState, n int) float64 {
	number, ok := m.ToNumber(l.Get(n))
	if !ok {
		wrongType(l, n, "number")
	}
	return number
}

// Integer is Number for a count or a position. It is kept within 32 bits, so that sums cannot overflow.
func (m *Machine) Integer(l *lua.LState, n int) int {
	return int(max(math.MinInt32, min(math.MaxInt32, Truncate(min(m.Number(l, n), math.MaxInt32)))))
}

// Optional is Integer for an argument that may be left out.
func (m *Machine) Optional(l *lua.LState, n, otherwise int) int {
	if l.Get(n) == lua.LNil {
		return otherwise
	}
	return m.Integer(l, n)
}

func firstTable(l *lua.LState) *lua.LTable {
	t, ok := l.Get(1).(*lua.LTable)
	if !ok {
		wrongType(l, 1, "table")
	}
	return t
}

func anyArgument(l *lua.LState, n int) lua.LValue {
	if n > l.GetTop() {
		BadArgument(l, n, "value expected")
	}
	return l.Get(n)
}
