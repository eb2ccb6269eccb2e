// Package counter adds to the numbers that strings and fields of hashes hold as text.
// It parses, rounds and prints them as Redis does, with the same digits on every machine.
package counter

import (
	"math"
	"strconv"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/stringtype"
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

type outcome = keyspace.Outcome

// Counter is a string, or a field of a hash, that holds a number.
type Counter struct {
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	InField bool          `cbor:"2,keyasint,omitzero"`
	Field   []byte        `cbor:"3,keyasint,omitzero"`
}

// update replaces the counter's text, which is "0" if it is missing.
func (c Counter) update(tx *keyspace.Tx, quota keyspace.Quota, event string, change func(old []byte) ([]byte, error)) error {
	if err := tx.Allow(quota, 0, c.Name.Key, c.Field); err != nil {
		return err
	}
	e := tx.Entry(c.Name)
	var h hashtype.Editor
	var text []byte
	var err error
	if !c.InField {
		text, err = stringtype.Get(tx, e, maxFloatBytes+1) // enough to tell that it is no number
	} else if h, err = hashtype.Edit(tx, c.Name); err == nil {
		text = h.Field(c.Field)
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
		h.Update(c.Field, text)
		h.Save()
		tx.Notify(keyspace.HashEvent, "h"+event, e)
	} else {
		stringtype.Put(tx, e, text, tx.Live(e).ExpiresAt())
		tx.Notify(keyspace.StringEvent, event, e)
	}
	return nil
}

// Add adds to an integer. Its count is the sum.
type Add struct {
	outcome `op:"1004"`
	Counter Counter        `cbor:"1,keyasint,omitzero"`
	Step    int64          `cbor:"2,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"3,keyasint,omitzero"`
}

// Decide implements keyspace.Op.
func (op *Add) Decide(tx *keyspace.Tx) error {
	return op.Counter.update(tx, op.Quota, "incrby", func(text []byte) ([]byte, error) {
		old, err := ParseInteger(text)
		switch {
		case err != nil && op.Counter.InField:
			return nil, errFieldNotInteger
		case err != nil:
			return nil, err
		case op.Step > 0 && old > math.MaxInt64-op.Step, op.Step < 0 && old < math.MinInt64-op.Step:
			return nil, errOverflow
		}
		tx.Result.Count = old + op.Step
		return strconv.AppendInt(nil, tx.Result.Count, 10), nil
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
	Counter Counter        `cbor:"1,keyasint,omitzero"`
	Step    []byte         `cbor:"2,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"3,keyasint,omitzero"`
}

// Decide implements keyspace.Op.
func (op *AddFloat) Decide(tx *keyspace.Tx) error {
	if err := spendOnDigits(tx, min(len(op.Step), maxFloatBytes)); err != nil {
		return err
	}
	// Redis looks at the step before the key's type for a field, and after it for a string.
	step := parseFloat(op.Step)
	switch {
	case op.Counter.InField && step == nil:
		return errNotFloat
	case op.Counter.InField && step.IsInf():
		return errInfiniteStep
	}
	return op.Counter.update(tx, op.Quota, "incrbyfloat", func(text []byte) ([]byte, error) {
		if err := spendOnDigits(tx, min(len(text), maxFloatBytes)); err != nil {
			return nil, err
		}
		sum := parseFloat(text)
		switch {
		case sum == nil && op.Counter.InField:
			return nil, errFieldNotFloat
		case sum == nil, step == nil:
			return nil, errNotFloat
		case sum.IsInf(), step.IsInf(), sum.Add(sum, step).MantExp(nil) > maxFloatExponent:
			return nil, errInfiniteSum
		}
		if err := spendOnDigits(tx, sum.MantExp(nil)/bitsPerDigit); err != nil {
			return nil, err
		}
		if text = formatFloat(sum); tx.MayReturn(len(text)) {
			tx.Result.Text = text
		}
		return text, nil
	})
}
