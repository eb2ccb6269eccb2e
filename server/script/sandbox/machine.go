// Package sandbox runs Lua 5.1 within a budget, with the same result on every node.
//
// It uses gopher-lua's parser and interpreter, but its own standard library, since that
// one's is unmetered, shows addresses and differs from Lua's. An operator whose cost depends
// on its operands, or that gopher-lua gets wrong, is compiled into a call (rewrite.go).
//
// Nothing outlasts a run: globals and libraries are read-only, and all charges depend on
// the script's own values alone. A Machine belongs to one goroutine at a time.
package sandbox

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

const (
	// MaxValues is how many values one call may return, as in Lua.
	MaxValues = 8000
	// maxCallDepth bounds recursion, and maxProtectedDepth the nesting of pcall. Each level of that has a stack.
	maxCallDepth      = 1000
	maxProtectedDepth = 32
	// maxStackValues leaves room for a few calls with MaxValues.
	maxStackValues = 8 * MaxValues
	// stackBytes is about what a new stack takes.
	stackBytes = 96 << 10
	// functionSteps is what calling a library function costs, beside its instructions.
	functionSteps = 2
	// maxArrayIndex keeps t[60000000] = 1 from filling an array of that length. Higher indexes are hashed.
	maxArrayIndex = 1 << 17
	// maxIndexChain bounds the tables that one look-up follows through __index.
	maxIndexChain = 16
)

// gopher-lua has these settings only as package variables, which must be set before any script is compiled or run.
func init() {
	lua.MaxArrayIndex, lua.MaxTableGetLoop, lua.CompatVarArg = maxArrayIndex, maxIndexChain, false
}

// Functions is a library, or a part of one.
type Functions map[string]lua.LGFunction

// Machine runs scripts, one after another.
type Machine struct {
	Budget
	// Random serves math.random, and is seeded by Reset.
	Random *rand.Rand

	root *lua.LState
	// globals is _G, and names has the hidden operators too. root.Env stays empty, so that it sees every assignment.
	globals, names *lua.LTable
	readOnly       map[*lua.LTable]bool
	stacks         [maxProtectedDepth]*lua.LState
	depth          int
	source         rand.PCG

	instructionSteps int
	identities       map[lua.LValue]int // what tostring shows in place of addresses
}

// New returns a machine with Lua's base, table, string and math libraries.
func New() *Machine {
	m := &Machine{readOnly: map[*lua.LTable]bool{}, identities: map[lua.LValue]int{}, root: lua.NewState(lua.Options{
		SkipOpenLibs: true, CallStackSize: maxCallDepth, RegistrySize: 512, RegistryGrowStep: MaxValues, RegistryMaxSize: maxStackValues,
	})}
	m.Random, m.globals = rand.New(&m.source), m.Library(nil)
	m.names = m.Library(nil)
	m.SetGlobal("_G", m.globals)
	m.SetGlobal("_VERSION", lua.LString("Lua 5.1"))
	m.globals.Metatable = m.Library(Functions{"__index": func(l *lua.LState) int {
		return Raise(l, "Script attempted to access nonexistent global variable '%s'", m.display(l.Get(2)))
	}})
	environment := m.Library(Functions{"__newindex": refuseChange})
	environment.RawSetString("__index", m.names)
	m.root.Env.Metatable, m.names.Metatable = environment, m.globals.Metatable
	m.openOperators()
	m.openBase()
	m.openTable()
	m.openString()
	m.openMath()
	return m
}

// Function makes a library function.
func (m *Machine) Function(f lua.LGFunction) *lua.LFunction {
	return m.root.NewFunction(func(l *lua.LState) int {
		m.Spend(functionSteps + l.GetTop()/2)
		return f(l)
	})
}

// Library makes a read-only table of functions, which pairs visits in the order of their names.
func (m *Machine) Library(functions Functions) *lua.LTable {
	t := m.root.CreateTable(0, len(functions))
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		t.RawSetString(name, m.Function(functions[name]))
	}
	m.readOnly[t] = true
	return t
}

// SetGlobal defines a name for scripts.
func (m *Machine) SetGlobal(name string, value lua.LValue) {
	m.globals.RawSetString(name, value)
	m.names.RawSetString(name, value)
}

// Reset comes before each script.
func (m *Machine) Reset(spent Budget, seed uint64) {
	m.Budget, m.instructionSteps = spent, 1
	m.source.Seed(seed, 0)
	clear(m.identities)
}

// Failure is an error that a script has raised.
type Failure struct {
	Value lua.LValue
	Line  int
}

func (f *Failure) Error() string { return "the script raised an error" }

// Run calls body, which may use Call. It returns a *Failure, a Stopped or nil.
func (m *Machine) Run(body func(*lua.LState)) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Stopped:
			err = cause
		default:
			panic(cause)
		}
	}()
	if failure := m.protect(body); failure != nil {
		return failure
	}
	return nil
}

// Call runs a program and returns its first result.
func (m *Machine) Call(l *lua.LState, p *Program) lua.LValue {
	return call(l, m.instantiate(l, p))
}

// instantiate lets a program that cannot assign to a global find each in one look-up, and not in three.
func (m *Machine) instantiate(l *lua.LState, p *Program) *lua.LFunction {
	f := l.NewFunctionFromProto(p.proto)
	if !p.setsGlobals {
		f.Env = m.names
	}
	return f
}

// protect runs body on a stack of its own, which an error discards. On a shared stack, gopher-lua
// would cut every closure off from its variables at an error, even in the functions that go on.
func (m *Machine) protect(body func(*lua.LState)) (failure *Failure) {
	l := m.stacks[m.depth]
	if l == nil {
		l, _ = m.root.NewThread() // the root has no context, so there is nothing to cancel
		l.SetContext(&instructionCounter{context.Background(), m})
		l.Panic = func(l *lua.LState) { panic(&Failure{l.Get(-1), line(l, 0)}) }
	}
	m.stacks[m.depth] = nil
	m.depth++
	defer func() {
		m.depth--
		switch cause := recover().(type) {
		case nil:
			l.SetTop(0)
			m.stacks[m.depth] = l
		case *Failure:
			failure = cause
		case Stopped:
			panic(cause)
		default: // a fault in the interpreter is the same on every node, and must not end them all
			failure = &Failure{Value: lua.LString("the interpreter cannot run this script")}
		}
	}()
	body(l)
	return nil
}

// line is where the innermost Lua function is, after skipping some.
func line(l *lua.LState, skip int) int {
	for level := 0; level < maxProtectedDepth; level++ {
		frame, found := l.GetStack(level)
		if !found {
			break
		}
		if _, err := l.GetInfo("l", frame, nil); err == nil && frame.CurrentLine > 0 {
			if skip--; skip < 0 {
				return frame.CurrentLine
			}
		}
	}
	return 0
}

// Raise fails the running function with a message that says where it was called. It does not return.
func Raise(l *lua.LState, format string, args ...any) int {
	return Throw(l, lua.LString(position(l, 0)+fmt.Sprintf(format, args...)))
}

// Throw fails the running function with a value. It does not return.
func Throw(l *lua.LState, value lua.LValue) int {
	l.Error(value, 0)
	return 0
}

func position(l *lua.LState, skip int) string {
	if n := line(l, skip); n > 0 {
		return fmt.Sprintf("%s:%d: ", chunkName, n)
	}
	return ""
}

var (
	frameField   = fieldOf(reflect.TypeFor[lua.LState](), "currentFrame")
	resultsField = fieldOf(frameField.Type.Elem(), "NRet")
)

// WantsResults is false for a library function that was called as a statement.
func WantsResults(l *lua.LState) bool {
	return reflect.ValueOf(l).Elem().Field(frameField.Index[0]).Elem().Field(resultsField.Index[0]).Int() != 0
}

// Return gives a library function's results.
func Return(l *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		l.Push(v)
	}
	return len(values)
}

func call(l *lua.LState, function lua.LValue, args ...lua.LValue) lua.LValue {
	l.Push(function)
	l.Call(Return(l, args...), 1)
	result := l.Get(-1)
	l.Pop(1)
	return result
}
