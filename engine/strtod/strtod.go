// Package strtod reads a number as the C function of that name does, which Redis and Lua both use.
package strtod

import (
	"math"
	"strconv"
	"strings"
)

// Parse reads all of text, which may be hexadecimal, infinite or NaN. A number that a double cannot hold is rounded, and is not inRange.
func Parse(text string) (f float64, inRange, ok bool) {
	exponent := "eE"
	if strings.ContainsAny(text, "xX") {
		if exponent = "pP"; !strings.ContainsAny(text, exponent) {
			text += "p0"
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil && !math.IsInf(f, 0) || strings.Contains(text, "_") {
		return 0, false, false
	}
	if end := strings.IndexAny(text, exponent); end >= 0 {
		text = text[:end]
	}
	return f, err == nil && (f != 0 || !strings.ContainsAny(text, "123456789abcdefABCDEF")), true
}
