package script

import (
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"feedline/engine/refusal"
	"feedline/server/resp"
	"feedline/server/script/sandbox"
)

const (
	// maxReplyDepth bounds recursion on a table that holds itself.
	maxReplyDepth = 1000
	elementSteps  = 4
)

// appendArgument keeps every digit of a number, but not the sign of a zero.
func appendArgument(dst []byte, n float64) []byte {
	if n == 0 {
		return append(dst, '0')
	}
	return resp.AppendDouble(dst, n)
}

func field(v lua.LValue, name string) lua.LValue {
	if t, ok := v.(*lua.LTable); ok {
		return t.RawGetString(name)
	}
	return lua.LNil
}

// tagged returns a table with one field, which stands for a type that Lua lacks.
func (r *Runner) tagged(name string, value lua.LValue) *lua.LTable {
	t := r.machine.NewTable(0, 1)
	t.RawSetString(name, value)
	return t
}

// decode turns the first reply that a handler has written into Lua's values.
func (r *Runner) decode(reply string) (value lua.LValue, rest string) {
	r.machine.Spend(elementSteps)
	line, rest, _ := strings.Cut(reply[1:], "\r\n")
	switch reply[0] {
	case '+':
		return r.tagged("ok", lua.LString(line)), rest
	case '-':
		return r.tagged("err", lua.LString(line)), rest
	case '_':
		return lua.LNil, rest
	case '#':
		return lua.LBool(line == "t"), rest
	case ',':
		n, _ := sandbox.ParseNumber(line) // the server wrote it
		return r.tagged("double", lua.LNumber(n)), rest
	}
	n, _ := strconv.Atoi(line) // the server wrote it
	switch {
	case reply[0] == ':':
		return lua.LNumber(n), rest
	case n < 0:
		return lua.LFalse, rest
	case reply[0] == '$':
		return lua.LString(rest[:n]), rest[n+len("\r\n"):]
	case reply[0] == '=':
		return lua.LString(rest[len("txt:"):n]), rest[n+len("\r\n"):]
	case reply[0] == '*':
		t := r.machine.NewTable(n, 0)
		for i := range n {
			value, rest = r.decode(rest)
			t.RawSetInt(i+1, value)
		}
		return t, rest
	}
	t, kind := r.machine.NewTable(0, n), "set"
	for range n {
		var key lua.LValue
		key, rest = r.decode(rest)
		if value = lua.LTrue; reply[0] == '%' {
			value, rest = r.decode(rest)
		}
		t.RawSet(key, value)
	}
	if reply[0] == '%' {
		kind = "map"
	}
	return r.tagged(kind, t), rest
}

// encode writes a script's result.
func (r *Runner) encode(w *resp.Writer, value lua.LValue, depth int) {
	r.machine.Spend(elementSteps)
	switch v := value.(type) {
	case lua.LString:
		r.machine.Allocate(2 * len(v))
		w.BulkString(string(v))
	case lua.LNumber:
		w.Integer(sandbox.Truncate(float64(v)))
	case lua.LBool:
		switch {
		case r.call.RESP3 && w.RESP3:
			w.Out = append(w.Out, '#', v.String()[0], '\r', '\n')
		case r.call.RESP3 || bool(v):
			w.Boolean(bool(v))
		default:
			w.Null()
		}
	case *lua.LTable:
		if depth == maxReplyDepth {
			w.Fail(refusal.Error("ERR reached lua stack limit"))
		} else if !r.encodeTagged(w, v, depth+1) {
			r.encodeArray(w, v, depth+1)
		}
	default:
		w.Null()
	}
}

func (r *Runner) encodeArray(w *resp.Writer, t *lua.LTable, depth int) {
	n := 0
	for sandbox.At(t, n+1) != lua.LNil {
		n++
	}
	r.machine.Spend(n)
	w.Array(n)
	for i := range n {
		r.encode(w, sandbox.At(t, i+1), depth)
	}
}

func (r *Runner) encodeTagged(w *resp.Writer, t *lua.LTable, depth int) bool {
	if text, ok := field(t, "err").(lua.LString); ok {
		r.machine.Allocate(4 * len(text))
		w.Fail(refusal.Error(text))
	} else if text, ok := field(t, "ok").(lua.LString); ok {
		r.machine.Allocate(4 * len(text))
		w.Status(string(text))
	} else if n, ok := field(t, "double").(lua.LNumber); ok {
		r.machine.Spend(elementSteps)
		w.Double(float64(n))
	} else if digits, ok := field(t, "big_number").(lua.LString); ok {
		r.machine.Allocate(4 * len(digits))
		w.BigNumber(string(digits))
	} else if format, text, ok := verbatim(field(t, "verbatim_string")); ok {
		r.machine.Allocate(4 * len(text))
		w.VerbatimAs(format, []byte(text))
	} else if pairs, ok := field(t, "map").(*lua.LTable); ok {
		w.Map(r.count(pairs))
		for key, value := range r.machine.Pairs(pairs) {
			r.encode(w, key, depth)
			r.encode(w, value, depth)
		}
	} else if members, ok := field(t, "set").(*lua.LTable); ok {
		w.Set(r.count(members))
		for key := range r.machine.Pairs(members) {
			r.encode(w, key, depth)
		}
	} else {
		return false
	}
	return true
}

func verbatim(v lua.LValue) (format, text string, ok bool) {
	f, hasFormat := field(v, "format").(lua.LString)
	t, hasText := field(v, "string").(lua.LString)
	return string(f), string(t), hasFormat && hasText
}

func (r *Runner) count(t *lua.LTable) (keys int) {
	for range r.machine.Pairs(t) {
		keys++
	}
	return keys
}
