package sandbox_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"feedline/server/script/codec"
	"feedline/server/script/sandbox"
)

func newMachine() *sandbox.Machine {
	m := sandbox.New()
	codec.Open(m)
	return m
}

// run returns the script's result or error as text.
func run(m *sandbox.Machine, source string) (text string, err error) {
	p, err := sandbox.Compile(source)
	if err != nil {
		return "", err
	}
	m.Reset(sandbox.Budget{}, 1)
	err = m.Run(func(l *lua.LState) { text, _ = m.ToString(m.Call(l, p)) })
	if failure, ok := err.(*sandbox.Failure); ok { //nolint:errorlint // Run does not wrap it
		text = lua.LVAsString(failure.Value)
	}
	return text, err
}

const long = "local s, z = ('1'):rep(4e6), ('1'):rep(4e6) "

// runaways each find another way to take time or memory.
var runaways = map[string]string{
	"loop":         "while true do end",
	"caught":       "while true do pcall(function() while true do end end) end",
	"errors":       "while true do pcall(error) end",
	"tail calls":   "local function f() return f() end f()",
	"doubling":     "local s = 'x' while true do s = s .. s end",
	"rep":          "return ('x'):rep(2^40)",
	"join":         long + "local t = {} for i = 1, 1000 do t[i] = s end return table.concat(t)",
	"backtracking": "return ('a'):rep(300):find('.-.-.-.-.-b')",
	"gsub":         long + "return s:gsub('.', s)",
	"format":       "while true do string.format('%99.99f', 1e308) end",
	"compare":      long + "while s <= z do end",
	"hash":         long + "local t = {a=1,b=1,c=1,d=1,e=1,f=1,g=1,h=1,i=1} while not t[s] do end",
	"coerce":       long + "while true do local n = s + 1 end",
	"sparse":       "while true do local t = {} t[100000] = 1 end",
	"tables":       "local t while true do t = {t} end",
	"keys":         "local t = {} for i = 1, 1e9 do t[-i] = i end",
	"closures":     "local f while true do local g = f f = function() return g end end",
	"holes":        "local t = {} t[100000] = 1 t[99999] = 1 t[99999] = nil t[100000] = nil while #t == 0 do end",
	"deleted":      "local t = {} for i = 1, 20000 do t[-i] = 1 t[-i] = nil end t.x = 1 while next(t) do end",
	"foreach":      "local t = {} for i = 1, 30000 do t[i] = i end local function f() end while true do table.foreach(t, f) end",
	"nested":       "local function f() pcall(table.foreachi, {1, 2}, f) end f()",
	"shift":        "local t = {} while true do table.insert(t, 1, 1) end",
	"sort":         "local t = {} for i = 1, 30000 do t[i] = i * 7919 % 30011 end while true do table.sort(t) end",
	"varargs":      "local function f(...) while true do local t = select('#', ...) end end f(('x'):rep(7000):byte(1, -1))",
	"chain":        "local t = {} for i = 1, 14 do t = setmetatable({}, {__index = t}) end while not t.x do end",
	"remainder":    "while true do math.fmod(1e308, 3) end",
	"compile":      "local s = ('a = 1 + 2 '):rep(1000) while true do loadstring(s) end",
	"json":         "local t = {} for i = 1, 60 do t = {t, t} end return cjson.encode(t)",
	"json text":    "local s = '[' .. ('{\"a\":1},'):rep(1000) .. '1]' while true do cjson.decode(s) end",
	"msgpack":      "local t = {} for i = 1, 16 do t = {t, t, t, t} end return cmsgpack.pack(t)",
}

func TestRunawaysAreStopped(t *testing.T) {
	m := newMachine()
	for name, source := range runaways {
		_, err := run(m, source)
		require.ErrorAs(t, err, new(sandbox.Stopped), name)
	}
}

func BenchmarkRunaways(b *testing.B) {
	for name, source := range runaways {
		b.Run(name, func(b *testing.B) {
			for m := newMachine(); b.Loop(); {
				_, _ = run(m, source) // it is stopped
			}
		})
	}
}

// A machine that has run other scripts must answer and charge as a new one does, or nodes would differ.
func FuzzLimits(f *testing.F) {
	for _, source := range []string{
		"local t = {} for k in pairs(_G) do t[#t+1] = k end for k in pairs(math) do t[#t+1] = k end return table.concat(t)",
		"return tostring({}) .. tostring(type) .. math.random(1e9)", "local x return x[{}]", "return cjson.null[type]",
		"local function f() return 1 + f() end return f()", "local function f() return pcall(f) end return f()",
		"string.x = 1", "getmetatable('').__index = nil", "table.insert(math, 1)", "type = 1",
		"return struct.unpack('>i3c0', cmsgpack.pack({1, {a = 2}}))", runaways["doubling"], runaways["sparse"], runaways["gsub"],
	} {
		f.Add(source)
	}
	used := newMachine()
	f.Fuzz(func(t *testing.T, source string) {
		var before, after runtime.MemStats
		fresh := newMachine()
		runtime.ReadMemStats(&before)
		want, wantErr := run(fresh, source)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4*sandbox.MaxBytes))
		got, err := run(used, source)
		require.Equal(t, want, got)
		if require.IsType(t, wantErr, err); err == nil {
			require.Equal(t, fresh.Budget, used.Budget)
		}
	})
}

func TestLimits(t *testing.T) {
	m := newMachine()
	for limit, source := range map[int]func(n int) string{
		sandbox.MaxSourceBytes: func(n int) string { return strings.Repeat(" ", n) },
		199:                    func(n int) string { return strings.Repeat("do ", n) + strings.Repeat("end ", n) },
	} {
		_, err := run(m, source(limit))
		require.NoError(t, err)
		_, err = run(m, source(limit+1))
		require.Error(t, err)
	}
	for _, spend := range []func(extra int){
		func(extra int) { m.Spend(sandbox.MaxSteps + extra) }, func(extra int) { m.Allocate(sandbox.MaxBytes + extra) },
	} {
		for extra := range 2 {
			m.Reset(sandbox.Budget{}, 0)
			require.Equal(t, extra == 1, m.Run(func(*lua.LState) { spend(extra) }) != nil)
		}
	}
}

func TestArrayGoesOnPastItsDensePart(t *testing.T) {
	text, err := run(newMachine(), "local t = {} for i = 1, 131100 do t[i] = i end table.remove(t) return #t")
	require.NoError(t, err)
	require.Equal(t, "131099", text)
}

func TestNoAssignmentReachesTheGlobals(t *testing.T) {
	m := newMachine()
	for _, source := range []string{
		"type = 1", "fresh = 1", "local function f() return function() type = 1 end end f()()",
		"loadstring('type = 1')()", "loadstring('return function() fresh = 1 end')()()", "function type() end", "_G.type = 1",
	} {
		text, err := run(m, source)
		require.Error(t, err, source)
		require.Contains(t, text, "readonly table", source)
		text, err = run(m, "return type(type) .. tostring(rawget(_G, 'fresh'))")
		require.NoError(t, err)
		require.Equal(t, "functionnil", text, source)
	}
}

func TestATablesFirstKeyLeavesItsMetatable(t *testing.T) {
	for _, key := range []string{"1", "'a'", "1.5"} {
		text, err := run(newMachine(), "local t = setmetatable({}, {__index = {b = 'y'}}) t["+key+"] = 'x' return t["+key+"] .. t.b")
		require.NoError(t, err)
		require.Equal(t, "xy", text)
	}
}
