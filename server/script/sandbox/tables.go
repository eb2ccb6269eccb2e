package sandbox

import (
	"math"
	"reflect"

	lua "github.com/yuin/gopher-lua"
)

// What gopher-lua's tables take, with the garbage of growing.
const (
	tableBytes = 192
	slotBytes  = 48
	entryBytes = 384
	// firstSlots and firstHashBytes are taken at a table's first index and first key.
	firstSlots     = 12
	firstHashBytes = 2048
	// slotsPerStep charges for passing over empty slots.
	slotsPerStep = 8
)

// The cost of an access depends on sizes that gopher-lua does not export.
var arrayField, keysField, placesField, stringsField, othersField = field("array"), field("keys"), field("k2i"), field("strdict"), field("dict")

func field(name string) func(*lua.LTable) reflect.Value {
	index := fieldOf(reflect.TypeFor[lua.LTable](), name).Index[0]
	return func(t *lua.LTable) reflect.Value { return reflect.ValueOf(t).Elem().Field(index) }
}

func fieldOf(structure reflect.Type, name string) reflect.StructField {
	f, found := structure.FieldByName(name)
	if !found {
		panic("gopher-lua's " + structure.Name() + " has no field " + name)
	}
	return f
}

func slots(t *lua.LTable) int { return arrayField(t).Len() }

func hashBytes(t *lua.LTable) int {
	if keys := keysField(t).Len(); keys > 0 {
		return entryBytes * (keys + 2)
	}
	return 0
}

func arrayIndex(key lua.LValue) (int, bool) {
	n, ok := key.(lua.LNumber)
	if !ok || !(n >= 1 && n < maxArrayIndex) {
		return 0, false
	}
	return int(n), n == lua.LNumber(int(n))
}

// NewTable returns an empty table with room for so many indexes and keys.
func (m *Machine) NewTable(indexes, keys int) *lua.LTable {
	m.Allocate(tableBytes + slotBytes*indexes + entryBytes*keys)
	return m.root.CreateTable(indexes, keys)
}

// Set is rawset.
func (m *Machine) Set(l *lua.LState, t *lua.LTable, key, value lua.LValue) {
	if n, isNumber := key.(lua.LNumber); key == lua.LNil {
		Raise(l, "table index is nil")
	} else if isNumber && math.IsNaN(float64(n)) {
		Raise(l, "table index is NaN")
	}
	index, inArray := arrayIndex(key)
	size := slots(t)
	if inArray && value != lua.LNil && index > size+1 {
		m.Spend(min(index-size, MaxBytes/slotBytes) / 2) // the library fills the gap one slot at a time
	}
	switch {
	case inArray && value == lua.LNil && index >= size:
		if index == size {
			t.Remove(size) // or finding the length would pass over it
		}
		return
	case inArray && size == 0:
		m.Allocate(slotBytes * max(index, firstSlots))
	case inArray:
		m.Allocate(slotBytes * max(0, index-size))
	case t.RawGet(key) != lua.LNil:
		m.weigh(key)
	case value == lua.LNil:
		return
	case keysField(t).Len() == 0 && stringsField(t).IsNil():
		m.Allocate(firstHashBytes)
		fallthrough
	default:
		m.Allocate(entryBytes)
		m.Spend(floatSteps)
		m.weigh(key)
	}
	if size == 0 && keysField(t).Len() == 0 {
		m.startSmall(t, key)
	}
	t.RawSet(key, value)
}

// startSmall gives an empty table room for a few keys like its first. gopher-lua would make room for 32.
func (m *Machine) startSmall(t *lua.LTable, key lua.LValue) {
	const few = 8
	metatable := t.Metatable
	if _, inArray := arrayIndex(key); inArray && arrayField(t).IsNil() {
		*t = *m.root.CreateTable(few, 0)
	} else if key.Type() == lua.LTString && stringsField(t).IsNil() {
		*t = *m.root.CreateTable(0, few)
	}
	t.Metatable = metatable
}

// At is t[i], without metamethods.
func At(t *lua.LTable, i int) lua.LValue {
	if i >= 1 && i < maxArrayIndex {
		return t.RawGetInt(i)
	}
	return t.RawGetH(lua.LNumber(i))
}

// Len is #t.
func (m *Machine) Len(t *lua.LTable) int {
	n := t.Len()
	if m.Spend((slots(t) - n) / slotsPerStep); n < maxArrayIndex-1 {
		return n
	}
	for stride := maxArrayIndex; stride > 0; m.Spend(functionSteps) {
		if At(t, n+stride) != lua.LNil {
			n += stride
		} else {
			stride /= 2
		}
	}
	return n
}

// Next is Lua's next. Keys come in the order of their first use, after the array.
func (m *Machine) Next(t *lua.LTable, key lua.LValue) (next, value lua.LValue) {
	size := slots(t)
	from, inArray := arrayIndex(key)
	if inArray && from > size { // the array has shrunk, and gopher-lua would skip a key
		if from, key = size, lua.LNumber(size); size == 0 {
			key = lua.LNil
		}
	}
	next, value = t.Next(key)
	if to, found := arrayIndex(next); found {
		m.Spend(1 + (to-from)/slotsPerStep)
		return next, value
	}
	if inArray || key == lua.LNil {
		m.Spend((size - from) / slotsPerStep)
	}
	m.Spend(2*functionSteps + 2*m.deletedBetween(t, key, next))
	m.weigh(key)
	m.weigh(next)
	return next, value
}

// deletedBetween counts the deleted keys that Next has passed over.
func (m *Machine) deletedBetween(t *lua.LTable, key, next lua.LValue) int {
	keys := keysField(t).Len()
	if keys == stringsField(t).Len()+othersField(t).Len() {
		return 0
	}
	place := func(key lua.LValue, otherwise int) int {
		if found := placesField(t).MapIndex(reflect.ValueOf(key)); found.IsValid() {
			return int(found.Int())
		}
		return otherwise
	}
	return floatSteps + max(0, place(next, keys)-place(key, 0))
}

// Pairs visits a table's keys and values.
func (m *Machine) Pairs(t *lua.LTable) func(yield func(key, value lua.LValue) bool) {
	return func(yield func(key, value lua.LValue) bool) {
		for key, value := m.Next(t, lua.LNil); key != lua.LNil && yield(key, value); {
			key, value = m.Next(t, key)
		}
	}
}

func (m *Machine) writable(l *lua.LState, t *lua.LTable) *lua.LTable {
	if m.readOnly[t] {
		Throw(l, lua.LString(readOnlyText))
	}
	return t
}
