package score

import (
	"math"
	"slices"
)

type opcode uint8

const (
	opConstant opcode = iota
	opParam
	opInput
	opNegate
	opNot
	opAdd
	opSubtract
	opMultiply
	opDivide
	opRemainder
	opPower
	opLess
	opAtMost
	opGreater
	opAtLeast
	opEqual
	opUnequal
	opAnd
	opOr
	opChoose
	opMin
	opMax
	opLn
	opLog2
	opLog10
	opExp
	opSqrt
	opAbs
	opFloor
)

// MaxRows is the size of a block. Rows are evaluated a block at a time, so that memory does not
// grow with them and the columns of a typical formula stay in the processor's first cache.
const MaxRows = 64

// Machine is the memory for evaluating a formula. The zero value is ready, and serves one goroutine.
type Machine struct {
	formula         *Formula
	columns         []Column
	ln, log2, log10 memo
}

// Column is one value for each row of a block.
type Column [MaxRows]float64

// Load starts the use of a formula, and works out the parts that no input changes.
func (m *Machine) Load(f *Formula) {
	m.formula, m.columns = f, slices.Grow(m.columns[:0], len(f.code))[:len(f.code)]
	for i := range f.code {
		if in, col := &f.code[i], &m.columns[i]; !in.varies {
			m.execute(in, col[:1])
			for filled := 1; filled < MaxRows; filled *= 2 {
				copy(col[filled:], col[:filled])
			}
		}
	}
}

// Input is the column to fill for one of the formula's Inputs.
func (m *Machine) Input(i int) *Column { return &m.columns[m.formula.columns[i]] }

// Run returns the scores of the first rows of the inputs. They are valid until an input is next changed.
func (m *Machine) Run(rows int) []float64 {
	for i := range m.formula.code {
		if in := &m.formula.code[i]; in.varies && in.op != opInput {
			m.execute(in, m.columns[i][:rows])
		}
	}
	return m.columns[m.formula.result][:rows]
}

// Bit is the value of a condition.
func Bit(holds bool) float64 {
	var n int
	if holds { // as an integer, it compiles to no branch
		n = 1
	}
	return float64(n)
}

func holds(x float64) bool { return math.Abs(x) > 0 }

// each and pairs are inlined along with their functions, so that each operator is a plain loop.
func each(out, a []float64, f func(x float64) float64) {
	for i, x := range a[:len(out)] {
		out[i] = f(x)
	}
}

func pairs(out, a, b []float64, f func(x, y float64) float64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = f(a[i], b[i])
	}
}

func (m *Machine) execute(in *instruction, out []float64) {
	a, b := m.columns[in.a][:], m.columns[in.b][:]
	switch in.op {
	case opConstant:
		out[0] = in.value
	case opParam:
		out[0] = m.formula.values[in.a]
	case opNegate:
		each(out, a, func(x float64) float64 { return -x })
	case opAdd:
		pairs(out, a, b, func(x, y float64) float64 { return x + y })
	case opSubtract:
		pairs(out, a, b, func(x, y float64) float64 { return x - y })
	case opMultiply:
		pairs(out, a, b, func(x, y float64) float64 { return x * y })
	case opDivide:
		pairs(out, a, b, func(x, y float64) float64 { return x / y })
	case opRemainder:
		pairs(out, a, b, remainder)
	case opPower:
		powers(out, a, b)
	case opMin:
		pairs(out, a, b, func(x, y float64) float64 { return min(x, y) })
	case opMax:
		pairs(out, a, b, func(x, y float64) float64 { return max(x, y) })
	case opLn:
		m.ln.apply(out, a, math.Log)
	case opLog2:
		m.log2.apply(out, a, math.Log2)
	case opLog10:
		m.log10.apply(out, a, math.Log10)
	case opExp:
		each(out, a, math.Exp)
	case opSqrt:
		each(out, a, math.Sqrt)
	case opAbs:
		each(out, a, math.Abs)
	case opFloor:
		each(out, a, math.Floor)
	default:
		decide(in.op, out, a, b, m.columns[in.c][:])
	}
}

// decide runs the comparisons and the logical operators.
func decide(op opcode, out, a, b, c []float64) {
	switch op {
	case opNot:
		each(out, a, func(x float64) float64 { return Bit(!holds(x)) })
	case opLess:
		pairs(out, a, b, func(x, y float64) float64 { return Bit(x < y) })
	case opAtMost:
		pairs(out, a, b, func(x, y float64) float64 { return Bit(x <= y) })
	case opGreater:
		pairs(out, a, b, func(x, y float64) float64 { return Bit(x > y) })
	case opAtLeast:
		pairs(out, a, b, func(x, y float64) float64 { return Bit(x >= y) })
	case opEqual:
		pairs(out, a, b, func(x, y float64) float64 { return Bit(x == y) })
	case opUnequal:
		pairs(out, a, b, func(x, y float64) float64 { return Bit(x != y) })
	case opAnd:
		pairs(out, a, b, func(x, y float64) float64 { return Bit(holds(x)) * Bit(holds(y)) })
	case opOr:
		pairs(out, a, b, func(x, y float64) float64 { return max(Bit(holds(x)), Bit(holds(y))) })
	case opChoose:
		for i := range out {
			chosen, otherwise := math.Float64bits(b[i]), math.Float64bits(c[i])
			if !holds(a[i]) {
				chosen = otherwise
			}
			out[i] = math.Float64frombits(chosen)
		}
	}
}
