package score

import "math"

// maxQuotient is where a float64 stops holding every integer.
const maxQuotient = 1 << 53

// remainder is math.Mod, whose time grows with the quotient's bits, in one step. It is NaN for a quotient that is too large to be exact.
func remainder(x, y float64) float64 {
	size, divisor := math.Abs(x), math.Abs(y)
	quotient := math.Trunc(size / divisor)
	if quotient == 0 {
		return x
	} else if !(quotient <= maxQuotient) {
		return math.NaN()
	}
	rest := math.FMA(-quotient, divisor, size)
	if rest < 0 { // the division rounded up
		rest += divisor
	}
	return math.Copysign(rest, x)
}

const memoBits = 9

// memo remembers results of one function. Logarithms are mostly of counts, which have few values.
type memo [1 << memoBits]struct {
	key    uint64 // the complement of the argument's bits, so that an empty entry is of a NaN
	result float64
}

func (m *memo) apply(out, args []float64, f func(float64) float64) {
	for i, x := range args[:len(out)] {
		key := ^math.Float64bits(x)
		entry := &m[key*0x9e3779b97f4a7c15>>(64-memoBits)]
		if entry.key != key || key == 0 {
			entry.key, entry.result = key, f(x)
		}
		out[i] = entry.result
	}
}
