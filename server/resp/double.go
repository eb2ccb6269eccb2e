package resp

import (
	"bytes"
	"math"
	"strconv"
)

// Double writes a floating-point number, which RESP2 sends as a bulk string.
func (w *Writer) Double(f float64) {
	if w.RESP3 {
		w.Out = append(AppendDouble(append(w.Out, ','), f), "\r\n"...)
		return
	}
	var text [32]byte
	w.Bulk(AppendDouble(text[:0], f))
}

// AppendDouble appends the fewest digits that give f back, with an exponent where Redis uses one.
func AppendDouble(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case f == 0 && math.Signbit(f):
		return append(dst, "-0"...)
	case f == math.Trunc(f) && math.Abs(f) <= 1<<62:
		return strconv.AppendInt(dst, int64(f), 10)
	}
	var buffer [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(f), 'e', -1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power)) // AppendFloat wrote it
	lastPlace := exponent - max(len(mantissa)-2, 0)
	if lastPlace >= 0 && lastPlace < 8 || lastPlace < 0 && (lastPlace > -7 || max(exponent, -exponent) < 4) {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	if f < 0 {
		dst = append(dst, '-')
	}
	dst = append(append(dst, mantissa...), 'e', power[0])
	return strconv.AppendInt(dst, int64(max(exponent, -exponent)), 10)
}
