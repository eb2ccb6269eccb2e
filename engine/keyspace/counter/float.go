package counter

import (
	"bytes"
	"math/big"
	"regexp"

	"feedline/engine/keyspace"
)

// Redis computes in the 80-bit floats of x86. Doing that in software gives its digits on every machine.
const (
	floatPrecision   = 64
	maxFloatExponent = 16384
	minFloatExponent = -16444
	floatDecimals    = 17
	maxFloatBytes    = 5<<10 - 1

	// Below 2 to this power a number prints as 0, which big.Float finds out by working out thousands of digits.
	zeroExponent = -64
	// A number's digits beyond ordinaryDigits each spend digitBytes of the write's budget.
	ordinaryDigits, digitBytes = 64, 32
	bitsPerDigit               = 3
)

var (
	finiteFloat   = regexp.MustCompile(`(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d{1,6})?|0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[+-]?\d{1,6})?)$`)
	infiniteFloat = regexp.MustCompile(`(?i)^[+-]?inf(inity)?$`)
)

// spendOnDigits counts the conversions of very long numbers, which take hundreds of times as long as others.
func spendOnDigits(tx *keyspace.Tx, digits int) error {
	return tx.Spend(digitBytes * max(digits-ordinaryDigits, 0))
}

// parseFloat returns nil for what C's strtold would not take whole and in range.
func parseFloat(text []byte) *big.Float {
	switch {
	case len(text) > maxFloatBytes:
		return nil
	case infiniteFloat.Match(text):
		return new(big.Float).SetInf(text[0] == '-')
	case !finiteFloat.Match(text):
		return nil
	}
	f, _, err := big.ParseFloat(string(text), 0, floatPrecision, big.ToNearestEven)
	if err != nil || f.MantExp(nil) > maxFloatExponent || f.MantExp(nil) < minFloatExponent {
		return nil
	}
	return f
}

func formatFloat(f *big.Float) []byte {
	if f.MantExp(nil) < zeroExponent {
		return []byte("0")
	}
	text := bytes.TrimSuffix(bytes.TrimRight(f.Append(nil, 'f', floatDecimals), "0"), []byte("."))
	if string(text) == "-0" {
		return text[1:]
	}
	return text
}
