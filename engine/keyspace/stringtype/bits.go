package stringtype

import (
	"bytes"
	"math"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

// BitField is an integer of 1 to 64 bits within a string. Bit 0 is the highest of the first byte.
type BitField struct {
	Offset int64 `cbor:"1,keyasint,omitzero"`
	Width  int64 `cbor:"2,keyasint,omitzero"`
	Signed bool  `cbor:"3,keyasint,omitzero"` // an unsigned one has at most 63 bits
}

// bounds returns the bytes that the field touches.
func (f BitField) bounds() (from, to int) {
	return int(f.Offset / 8), int((f.Offset + f.Width + 7) / 8)
}

// fit keeps the field's bits of n.
func (f BitField) fit(n uint64) int64 {
	if n <<= 64 - f.Width; f.Signed {
		return int64(n) >> (64 - f.Width)
	}
	return int64(n >> (64 - f.Width))
}

// window copies the bytes that a field touches, with zeros past the string's end.
func (t Text) window(f BitField) ([]byte, error) {
	from, to := f.bounds()
	window := make([]byte, to-from)
	part, err := t.Slice(min(from, t.Len()), min(to, t.Len()))
	copy(window, part)
	return window, err
}

func (f BitField) get(window []byte) int64 {
	var n uint64
	for bit := f.Offset % 8; bit < f.Offset%8+f.Width; bit++ {
		n = n<<1 | uint64(window[bit/8]>>(7-bit%8)&1)
	}
	return f.fit(n)
}

func (f BitField) put(window []byte, n int64) {
	for bit := f.Offset%8 + f.Width - 1; bit >= f.Offset%8; bit, n = bit-1, n>>1 {
		window[bit/8] = window[bit/8]&^(0x80>>(bit%8)) | byte(n&1)<<(7-bit%8)
	}
}

// Bits reads a field.
func (t Text) Bits(f BitField) (int64, error) {
	window, err := t.window(f)
	return f.get(window), err
}

// BitAction is what a step does with its field.
type BitAction uint8

// The actions. Their numbers are in the log.
const (
	GetBits BitAction = iota
	SetBits
	AddToBits
)

// Overflow is what a step does with a number that does not fit.
type Overflow uint8

// The ways. Their numbers are in the log.
const (
	Wrap Overflow = iota
	Saturate
	Fail
)

// BitStep is one subcommand of BITFIELD.
type BitStep struct {
	Field    BitField  `cbor:"1,keyasint,omitzero"`
	Action   BitAction `cbor:"2,keyasint,omitzero"`
	Number   int64     `cbor:"3,keyasint,omitzero"`
	Overflow Overflow  `cbor:"4,keyasint,omitzero"`
}

// next returns the field's new number, or false if the step fails.
func (s BitStep) next(old int64) (int64, bool) {
	least, most := int64(0), int64(math.MaxInt64)>>max(63-s.Field.Width, 0)
	if s.Field.Signed {
		most = math.MaxInt64 >> (64 - s.Field.Width)
		least = -most - 1
	}
	if s.Action == SetBits {
		old = 0
	}
	sum := old + s.Number
	// Redis reads a negative number for an unsigned SET as a huge one.
	above := s.Number > 0 && (sum > most || sum < old) || s.Number < 0 && s.Action == SetBits && !s.Field.Signed
	below := s.Number < 0 && (sum < least || sum > old)
	switch {
	case !above && !below, s.Overflow == Wrap:
		return s.Field.fit(uint64(sum)), true
	case above:
		return most, s.Overflow == Saturate
	}
	return least, s.Overflow == Saturate
}

// BitResult is what a step gave: the old number for SetBits, and otherwise the present one.
type BitResult struct {
	Number int64
	Failed bool
}

// EditBits runs steps on a string, which first grows to hold every field that is written.
type EditBits struct {
	outcome `op:"1353"`
	Name    keyspace.Name  `cbor:"1,keyasint,omitzero"`
	Steps   []BitStep      `cbor:"2,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"3,keyasint,omitzero"`

	results []BitResult
}

// Results has one for each step, once the operation is applied.
func (op *EditBits) Results() []BitResult { return op.results }

// Cost implements keyspace.Op.
func (op *EditBits) Cost() keyspace.Cost {
	return keyspace.Cost{Work: 1 + SpliceWork*len(op.Steps), Rewrites: &op.Name}
}

// Decide implements keyspace.Op.
func (op *EditBits) Decide(tx *keyspace.Tx) error {
	e := tx.Entry(op.Name)
	t, err := openText(tx, e)
	size := t.Len()
	for _, step := range op.Steps {
		if _, to := step.Field.bounds(); step.Action != GetBits {
			size = max(size, to)
		}
	}
	if err == nil && size > keyspace.MaxStringBytes {
		err = errTooLong
	}
	if err == nil {
		err = tx.Allow(op.Quota, size, op.Name.Key)
	}
	if err != nil {
		return err
	}
	grown, changed := size > t.Len(), false
	if grown {
		splice(tx, e, size-1, []byte{0}, size)
	}
	op.results = make([]BitResult, len(op.Steps))
	for i, step := range op.Steps {
		var differs bool
		op.results[i], differs = step.run(tx, e)
		changed = changed || differs || grown && step.Action != GetBits && !op.results[i].Failed
	}
	if changed {
		tx.Notify(keyspace.StringEvent, "setbit", e)
	}
	return nil
}

func (s BitStep) run(tx *keyspace.Tx, e *keyspace.Entry) (_ BitResult, changed bool) {
	t, _ := openText(tx, e)
	window, err := t.window(s.Field)
	tx.Fail(err)
	old := s.Field.get(window)
	if s.Action == GetBits {
		return BitResult{Number: old}, false
	}
	next, ok := s.next(old)
	if !ok {
		return BitResult{Failed: true}, false
	}
	if next != old {
		s.Field.put(window, next)
		from, _ := s.Field.bounds()
		splice(tx, e, from, window, t.Len())
	}
	if s.Action == SetBits {
		return BitResult{Number: old}, next != old
	}
	return BitResult{Number: next}, next != old
}

// BitOperator is one of BITOP's.
type BitOperator uint8

// The operators. Their numbers are in the log.
const (
	And BitOperator = iota
	Or
	Xor
	Not
)

// maxCombinedBytes bounds what CombineBits reads, since others wait meanwhile.
const maxCombinedBytes = 32 << 20

// CombineBits stores the bitwise combination of strings. Its count is the length of that.
type CombineBits struct {
	outcome  `op:"1354"`
	To       keyspace.Name   `cbor:"1,keyasint,omitzero"`
	From     []keyspace.Name `cbor:"2,keyasint,omitzero"`
	Operator BitOperator     `cbor:"3,keyasint,omitzero"`
	MaxBytes int64           `cbor:"4,keyasint,omitzero"` // the largest write
	Quota    keyspace.Quota  `cbor:"5,keyasint,omitzero"`
}

// Sources implements keyspace.Copier.
func (op *CombineBits) Sources() []keyspace.Name { return op.From }

// Cost implements keyspace.Op.
func (op *CombineBits) Cost() keyspace.Cost { return keyspace.Cost{Work: 1 + len(op.From)} }

// Decide implements keyspace.Op.
func (op *CombineBits) Decide(tx *keyspace.Tx) error {
	texts, size, total := make([]Text, len(op.From)), 0, 0
	for i, name := range op.From {
		var err error
		if texts[i], err = openText(tx, tx.Entry(name)); err != nil {
			return err
		}
		size, total = max(size, texts[i].Len()), total+texts[i].Len()
	}
	if int64(size) > op.MaxBytes || total > maxCombinedBytes {
		return refusal.TooLargef("ERR BITOP takes strings of at most %d bytes each and %d in all", min(op.MaxBytes, maxCombinedBytes), maxCombinedBytes)
	}
	if err := tx.Allow(op.Quota, size, op.To.Key); err != nil {
		return err
	}
	result := make([]byte, size)
	if op.Operator == And || op.Operator == Not {
		result = bytes.Repeat([]byte{0xff}, size)
	}
	open := result // the part that can still change
	for _, t := range texts {
		source, err := t.Bytes()
		tx.Fail(err)
		open = op.Operator.apply(open, source)
	}
	if e := tx.Entry(op.To); size > 0 {
		Put(tx, e, result, 0)
		tx.Notify(keyspace.StringEvent, "set", e)
	} else {
		tx.DeleteIfLive(e)
	}
	tx.Result.Count = int64(size)
	return nil
}

// apply treats a short source as padded with zeros, and returns the part of result that a later source can change.
func (o BitOperator) apply(result, source []byte) []byte {
	source = source[:min(len(source), len(result))]
	switch o {
	case And:
		for i, b := range source {
			result[i] &= b
		}
		clear(result[len(source):])
		return result[:len(source)]
	case Or:
		for i, b := range source {
			result[i] |= b
		}
	case Xor, Not:
		for i, b := range source {
			result[i] ^= b
		}
	}
	return result
}
