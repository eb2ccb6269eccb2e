package sandbox

import (
	"fmt"
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (m *Machine) openString() {
	library := m.Library(Functions{
		"byte": m.bytes, "char": m.characters, "rep": m.repeat, "format": m.format,
		"find": m.finder(true), "match": m.finder(false), "gmatch": m.gmatch, "gfind": m.gmatch, "gsub": m.gsub,
		"lower": m.transform(shiftCase('A', 'a')), "upper": m.transform(shiftCase('a', 'A')), "reverse": m.transform(slices.Reverse),
		"len": func(l *lua.LState) int { return Return(l, lua.LNumber(len(m.Text(l, 1)))) },
		"sub": func(l *lua.LState) int {
			return Return(l, lua.LString(substring(m.Text(l, 1), m.Integer(l, 2), m.Optional(l, 3, -1))))
		},
	})
	m.SetGlobal("string", library)
	meta := m.Library(m.stringOperators())
	meta.RawSetString("__index", library)
	m.root.SetMetatable(lua.LString(""), meta)
}

// fromStart turns a position that counts from the end into one that counts from 1.
func fromStart(position int, text string) int {
	if position < 0 {
		return max(0, position+len(text)+1)
	}
	return position
}

func substring(text string, first, last int) string {
	first, last = max(1, fromStart(first, text)), min(len(text), fromStart(last, text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func (m *Machine) transform(change func([]byte)) lua.LGFunction {
	return func(l *lua.LState) int {
		out := m.Append(nil, m.Text(l, 1))
		m.Scan(len(out))
		change(out)
		return Return(l, lua.LString(out))
	}
}

func shiftCase(from, to byte) func([]byte) {
	return func(text []byte) {
		for i, b := range text {
			if b-from < 26 {
				text[i] = b - from + to
			}
		}
	}
}

func (m *Machine) bytes(l *lua.LState) int {
	first := m.Optional(l, 2, 1)
	text := substring(m.Text(l, 1), first, m.Optional(l, 3, first))
	if len(text) > MaxValues {
		return Raise(l, "stack overflow (string slice too long)")
	}
	m.Spend(len(text))
	for i := range len(text) {
		l.Push(lua.LNumber(text[i]))
	}
	return len(text)
}

func (m *Machine) characters(l *lua.LState) int {
	out := make([]byte, l.GetTop())
	for i := range out {
		n := m.Integer(l, i+1)
		if out[i] = byte(n); n != int(out[i]) {
			return BadArgument(l, i+1, "invalid value")
		}
	}
	return Return(l, lua.LString(out))
}

func (m *Machine) repeat(l *lua.LState) int {
	text, count := m.Text(l, 1), max(0, m.Integer(l, 2))
	m.Allocate(len(text) * count)
	return Return(l, lua.LString(strings.Repeat(text, count)))
}

func (m *Machine) format(l *lua.LState) int {
	var out []byte
	for rest, n := m.Text(l, 1), 1; ; {
		plain, after, found := strings.Cut(rest, "%")
		if out = m.Append(out, plain); !found {
			return Return(l, lua.LString(out))
		}
		if m.Spend(floatSteps); strings.HasPrefix(after, "%") {
			out, rest = m.Append(out, "%"), after[1:]
			continue
		}
		var c conversion
		if n++; n > l.GetTop() {
			return BadArgument(l, n, "no value")
		}
		rest = c.parse(l, after)
		out = m.Append(out, m.convert(l, n, c))
	}
}

// conversion is what follows a % in a format.
type conversion struct {
	flags            string
	width, precision int // precision is -1 if it is not given
	verb             byte
}

func (c *conversion) parse(l *lua.LState, text string) (rest string) {
	const maxFlags = 5
	rest = strings.TrimLeft(text, "-+ #0")
	if c.flags = text[:len(text)-len(rest)]; len(c.flags) > maxFlags {
		Raise(l, "invalid format (repeated flags)")
	}
	number := func() (n int) {
		for digits := 0; rest != "" && rest[0]-'0' < 10; digits++ {
			if n, rest = 10*n+int(rest[0]-'0'), rest[1:]; digits == 2 {
				Raise(l, "invalid format (width or precision too long)")
			}
		}
		return n
	}
	if c.width, c.precision = number(), -1; strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		c.precision = number()
	}
	if rest == "" {
		Raise(l, "invalid option '%%' to 'format'")
	}
	c.verb = rest[0]
	return rest[1:]
}

func (c conversion) pad(text string) string {
	padding := strings.Repeat(" ", max(0, c.width-len(text)))
	if strings.Contains(c.flags, "-") {
		return text + padding
	}
	return padding + text
}

// inGo is the same conversion in fmt's notation.
func (c conversion) inGo(verb byte) string {
	text := "%" + c.flags
	if c.width > 0 {
		text += fmt.Sprint(c.width)
	}
	if c.precision >= 0 {
		text += fmt.Sprint(".", c.precision)
	}
	return text + string(verb)
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

// exactFloatSteps is for printing a float to a given place, which can take hundreds of digits.
const exactFloatSteps = 40

func (m *Machine) convert(l *lua.LState, n int, c conversion) string {
	switch c.verb {
	case 'c':
		return c.pad(string([]byte{byte(m.Integer(l, n))}))
	case 'd', 'i':
		return fmt.Sprintf(c.inGo('d'), Truncate(m.Number(l, n)))
	case 'u':
		return fmt.Sprintf(c.inGo('d'), Unsigned(m.Number(l, n)))
	case 'o', 'x', 'X':
		return fmt.Sprintf(c.inGo(c.verb), Unsigned(m.Number(l, n)))
	case 'e', 'E', 'f', 'g', 'G':
		number := m.Number(l, n)
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return c.pad(FormatNumber(number, 1))
		}
		_, exponent := math.Frexp(number)
		if m.Spend(exactFloatSteps + max(exponent, -exponent)); c.precision < 0 {
			c.precision = 6
		}
		return fmt.Sprintf(c.inGo(c.verb), number)
	case 'q':
		m.Spend(len(m.Text(l, n)) / 2)
		return `"` + quoter.Replace(m.Text(l, n)) + `"`
	case 's':
		text := m.Text(l, n)
		if c.precision >= 0 {
			text = text[:min(len(text), c.precision)]
		}
		return c.pad(text)
	}
	Raise(l, "invalid option '%%%c' to 'format'", c.verb)
	return ""
}

// Unsigned is Truncate for 64 bits without a sign.
func Unsigned(n float64) uint64 {
	if n >= 1<<63 && n < 1<<64 {
		return uint64(n)
	}
	return uint64(Truncate(n))
}
