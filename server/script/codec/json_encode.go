package codec

import (
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"

	"feedline/server/script/sandbox"
)

// These are cjson's defaults.
const (
	maxJSONDepth = 1000
	// An array is refused if it is longer than sparseSafe, and more than half of it is holes.
	sparseSafe = 10
)

var jsonEscapes = func() (escapes [256]string) {
	for b := range ' ' {
		escapes[b] = fmt.Sprintf(`\u%04x`, b)
	}
	escapes[0x7f] = `\u007f`
	for i := range len(escaped) {
		escapes[escaped[i]] = `\` + escapeLetters[i:i+1]
	}
	return escapes
}()

const escaped, escapeLetters = "\"\\/\b\f\n\r\t", `"\/bfnrt`

func (c codec) encodeJSON() int {
	if c.l.GetTop() != 1 {
		return sandbox.BadArgument(c.l, 1, "expected 1 argument")
	}
	return sandbox.Return(c.l, lua.LString(c.appendJSON(nil, c.l.Get(1), 1)))
}

func (c codec) appendJSON(out []byte, value lua.LValue, depth int) []byte {
	c.Spend(valueSteps)
	switch v := value.(type) {
	case lua.LString:
		return c.appendJSONString(out, string(v))
	case lua.LNumber:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			sandbox.Raise(c.l, "Cannot serialise number: must not be NaN or Inf")
		}
		text, _ := c.ToString(v)
		return c.Append(out, text)
	case lua.LBool:
		return c.Append(out, v.String())
	case *lua.LTable:
		if depth > maxJSONDepth {
			sandbox.Raise(c.l, "Cannot serialise, excessive nesting (%d)", depth)
		}
		return c.appendJSONTable(out, v, depth)
	case *lua.LFunction:
		sandbox.Raise(c.l, "Cannot serialise function: type not supported")
	}
	return c.Append(out, "null")
}

func (c codec) appendJSONTable(out []byte, t *lua.LTable, depth int) []byte {
	keys, highest, indexed := c.shape(t)
	if keys == 0 {
		return c.Append(out, "{}")
	}
	if indexed {
		if highest > sparseSafe && highest > 2*keys {
			sandbox.Raise(c.l, "Cannot serialise table: excessively sparse array")
		}
		for i, before := 1, byte('['); i <= highest; i, before = i+1, ',' {
			out = c.appendJSON(append(out, before), sandbox.At(t, i), depth+1)
		}
		return append(out, ']')
	}
	before := byte('{')
	for key, value := range c.Pairs(t) {
		name, ok := c.ToString(key)
		if !ok {
			sandbox.Raise(c.l, "Cannot serialise %s: table key must be a number or string", key.Type())
		}
		out = c.appendJSONString(append(out, before), name)
		out, before = c.appendJSON(append(out, ':'), value, depth+1), ','
	}
	return append(out, '}')
}

func (c codec) appendJSONString(out []byte, text string) []byte {
	c.Scan(len(text))
	out = append(out, '"')
	copied := 0
	for i := range len(text) {
		if escape := jsonEscapes[text[i]]; escape != "" {
			c.Spend(1)
			out, copied = c.Append(c.Append(out, text[copied:i]), escape), i+1
		}
	}
	return append(c.Append(out, text[copied:]), '"')
}
