package keyspace

import (
	"bytes"
	"math"
	"math/big"
	"regexp"
	"strconv"

	"feedline/engine/refusal"
)

// Redis's wording, which clients match.
const (
	ErrNotInteger      = refusal.Error("ERR value is not an integer or out of range")
	errNotFloat        = refusal.Error("ERR value is not a valid float")
	errFieldNotInteger = refusal.Error("ERR hash value is not an integer")
	errFieldNotFloat   = refusal.Error("ERR hash value is not a float")
	errOverflow        = refusal.Error("ERR increment or decrement would overflow")
	errInfiniteStep    = refusal.Error("ERR value is NaN or Infinity")
	errInfiniteSum     = refusal.Error("ERR increment would produce NaN or Infinity")
)

// Counter is a string, or a field of a hash, that holds a number.
type Counter struct {
	Name    Name   `cbor:"1,keyasint,omitzero"`
	InField bool   `cbor:"2,keyasint,omitzero"`
	Field   []byte `cbor:"3,keyasint,omitzero"`
}

// update replaces the counter's text, which is "0" if it is missing.
func (c Counter) update(tx *Tx, quota Quota, change func(old []byte) ([]byte, error)) error {
	if err := tx.allow(quota, 0, c.Name.Key, c.Field); err != nil {
		return err
	}
	e := tx.entry(c.Name)
	var h hashEdit
	var text []byte
	var err error
	if !c.InField {
		text, err = tx.text(e, maxFloatBytes+1) // enough to tell that it is no number
	} else if h, err = tx.editHash(c.Name); err == nil {
		text = h.get(c.Field)
	}
	if err != nil {
		return err
	}
	if text == nil {
		text = []byte("0")
	}
	if text, err = change(text); err != nil {
		return err
	}
	if c.InField {
		h.set(c.Field, text)
		h.save()
	} else {
		tx.setText(e, text, tx.live(e).ExpiresAt())
	}
	return nil
}

// Add adds to an integer. Its count is the sum.
type Add struct {
	outcome `op:"1004"`
	Counter Counter `cbor:"1,keyasint,omitzero"`
	Step    int64   `cbor:"2,keyasint,omitzero"`
	Quota   Quota   `cbor:"3,keyasint,omitzero"`
}

func (op *Add) decide(tx *Tx) error {
	return op.Counter.update(tx, op.Quota, func(text []byte) ([]byte, error) {
		old, err := ParseInteger(text)
		switch {
		case err != nil && op.Counter.InField:
			return nil, errFieldNotInteger
		case err != nil:
			return nil, err
		case op.Step > 0 && old > math.MaxInt64-op.Step, op.Step < 0 && old < math.MinInt64-op.Step:
			return nil, errOverflow
		}
		op.result.Count = old + op.Step
		return strconv.AppendInt(nil, op.result.Count, 10), nil
	})
}

// ParseInteger reads a 64-bit decimal as strictly as Redis: no plus sign and no leading zero.
func ParseInteger(text []byte) (int64, error) {
	var canonical [len("-9223372036854775808")]byte
	if len(text) > len(canonical) {
		return 0, ErrNotInteger
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil || string(strconv.AppendInt(canonical[:0], n, 10)) != string(text) {
		return 0, ErrNotInteger
	}
	return n, nil
}

// AddFloat adds to a floating-point number. Its text is the sum.
type AddFloat struct {
	outcome `op:"1005"`
	Counter Counter `cbor:"1,keyasint,omitzero"`
	Step    []byte  `cbor:"2,keyasint,omitzero"`
	Quota   Quota   `cbor:"3,keyasint,omitzero"`
}

func (op *AddFloat) decide(tx *Tx) error {
	// Redis looks at the step before the key's type for a field, and after it for a string.
	step := parseFloat(op.Step)
	switch {
	case op.Counter.InField && step == nil:
		return errNotFloat
	case op.Counter.InField && step.IsInf():
		return errInfiniteStep
	}
	return op.Counter.update(tx, op.Quota, func(text []byte) ([]byte, error) {
		sum := parseFloat(text)
		switch {
		case sum == nil && op.Counter.InField:
			return nil, errFieldNotFloat
		case sum == nil, step == nil:
			return nil, errNotFloat
		case sum.IsInf(), step.IsInf(), sum.Add(sum, step).MantExp(nil) > maxFloatExponent:
			return nil, errInfiniteSum
		}
		if text = formatFloat(sum); op.mayReturn(len(text)) {
			op.result.Text = text
		}
		return text, nil
	})
}

// Redis computes in the 80-bit floats of x86. Doing that in software gives its digits on every machine.
const (
	floatPrecision   = 64
	maxFloatExponent = 16384
	minFloatExponent = -16444
	floatDecimals    = 17
	maxFloatBytes    = 5<<10 - 1
)

var (
	finiteFloat   = regexp.MustCompile(`(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d{1,6})?|0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[+-]?\d{1,6})?)$`)
	infiniteFloat = regexp.MustCompile(`(?i)^[+-]?inf(inity)?$`)
)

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
	text := bytes.TrimSuffix(bytes.TrimRight(f.Append(nil, 'f', floatDecimals), "0"), []byte("."))
	if string(text) == "-0" {
		return text[1:]
	}
	return text
}
