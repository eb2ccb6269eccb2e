package score

import "math"

// powers is math.Pow, which takes ten times as long for the fractional exponents of a decay. For those, it is exp(y ln x) from
// tables, and right to about 15 digits. Each half has a loop of its own, so that the processor works on several rows at once.
func powers(out, xs, ys []float64) {
	const smallest, largest, maxLog = 0x1p-1000, 0x1p1000, 700
	xs, ys = xs[:len(out)], ys[:len(out)]
	logarithms(out, xs)
	for i, x := range xs {
		switch y, log := ys[i], ys[i]*out[i]; {
		case y == 2:
			out[i] = x * x
		case y == 1.5 && x >= 0:
			out[i] = x * math.Sqrt(x)
		case x > smallest && x < largest && x != 1 && y != 0.5 && y != float64(int64(y)) && math.Abs(log) < maxLog:
			out[i] = tableExp(log)
		default:
			out[i] = math.Pow(x, y)
		}
	}
}

const (
	tableBits    = 7
	tableSize    = 1 << tableBits
	fractionBits = 52
	exponentBias = 1023
)

// logs is, for each slice of [1, 2), the inverse and the logarithm of its middle. exps is 2^(i/tableSize).
var logs, exps = func() (logs [tableSize]struct{ inverse, log float64 }, exps [tableSize]float64) {
	for i := range tableSize {
		logs[i].inverse = 1 / (1 + (float64(i)+0.5)/tableSize)
		logs[i].log, exps[i] = -math.Log(logs[i].inverse), math.Exp2(float64(i)/tableSize)
	}
	return logs, exps
}()

// logarithms are right for positive, normal numbers. What the table leaves is so near 1 that six terms of the series suffice.
func logarithms(out, xs []float64) {
	for i, x := range xs[:len(out)] {
		bits := math.Float64bits(x)
		slice := &logs[bits>>(fractionBits-tableBits)%tableSize]
		r := math.Float64frombits(bits&(1<<fractionBits-1)|exponentBias<<fractionBits)*slice.inverse - 1
		square := r * r
		series := r + square*(-1./2+r*(1./3)+square*(-1./4+r*(1./5)-square*(1./6)))
		out[i] = float64(int(bits>>fractionBits)-exponentBias)*math.Ln2 + slice.log + series
	}
}

// tableExp takes a number whose result is normal.
func tableExp(x float64) float64 {
	steps := math.RoundToEven(x * (tableSize / math.Ln2))
	r, n := x-steps*(math.Ln2/tableSize), int(steps)
	square := r * r
	series := 1 + r + square*(1./2+r*(1./6)+square*(1./24+r*(1./120)))
	return series * exps[n&(tableSize-1)] * math.Float64frombits(uint64(n>>tableBits+exponentBias)<<fractionBits)
}
