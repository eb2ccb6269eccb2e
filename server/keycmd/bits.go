package keycmd

import (
	"bytes"
	"math/bits"
	"slices"

	"feedline/engine"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

func bitCommands() []command.Command {
	const edits = command.Grows | command.Splices
	return command.Group("bitmap", 0, []command.Command{{
		Name: "GETBIT", Syntax: "key offset", Arity: 3, Flags: keycall.ReadsKeys | command.Fast, Keys: command.FirstKey, Read: getBit,
		Summary: "Replies with a bit of a string.", Cost: "O(1)",
	}, {
		Name: "SETBIT", Syntax: "key offset value", Arity: 4, Flags: edits, Keys: command.FirstKey, Write: setBit,
		Summary: "Sets a bit, and replies with what it was.", Cost: "O(1)",
	}, {
		Name: "BITCOUNT", Syntax: "key [start end [BYTE | BIT]]", Arity: -2, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: countBits,
		Summary: "Counts the bits that are 1.", Cost: "O(bytes)",
	}, {
		Name: "BITPOS", Syntax: "key bit [start [end [BYTE | BIT]]]", Arity: -3, Flags: keycall.ReadsKeys, Keys: command.FirstKey, Read: findBit,
		Summary: "Finds the first bit that is 0, or 1.", Cost: "O(bytes)",
	}, {
		Name: "BITOP", Syntax: "<AND | OR | XOR | NOT> destkey key [key ...]", Arity: -4, Flags: command.Grows,
		Keys: command.KeyRange{First: 2, Last: -1, Step: 1}, Write: combineBits,
		Summary: "Stores a bitwise combination of strings, and replies with its length.", Cost: "O(bytes)",
	}, {
		Name: "BITFIELD", Arity: -2, Flags: edits, Keys: command.FirstKey, Write: editBitFields,
		Syntax:  "key [GET encoding offset | SET encoding offset value | INCRBY encoding offset increment | OVERFLOW <WRAP | SAT | FAIL> ...]",
		Summary: "Reads and changes integers of any width within a string.", Cost: "O(subcommands)",
	}, {
		Name: "BITFIELD_RO", Syntax: "key [GET encoding offset ...]", Arity: -2, Flags: keycall.ReadsKeys | command.Fast, Keys: command.FirstKey, Read: getBitFields,
		Summary: "Reads integers of any width within a string.", Cost: "O(subcommands)",
	}})
}

// wordIndex finds an argument among words, or returns -1.
func wordIndex(arg []byte, words ...string) int {
	return slices.IndexFunc(words, func(word string) bool { return command.IsWord(arg, word) })
}

func parseBitOffset(arg []byte, unit int64) (int64, error) {
	const limit, redisLimit = 8 * keyspace.MaxStringBytes, 1 << 32
	const errOffset = refusal.Error("ERR bit offset is not an integer or out of range")
	n, err := command.ParseInteger(arg)
	switch {
	case err != nil || n < 0 || n >= redisLimit || n*unit >= redisLimit:
		return 0, errOffset
	case n*unit >= limit:
		return 0, refusal.TooLarge{Refusal: errOffset}
	}
	return n * unit, nil
}

func getBit(c *command.Call, args [][]byte) error {
	offset, err := parseBitOffset(args[2], 1)
	if err != nil {
		return err
	}
	return stringtype.Read(c.Cache, c.DB, args[1], c.Now, func(t stringtype.Text) error {
		bit, err := t.Bits(stringtype.BitField{Offset: offset, Width: 1})
		c.Integer(bit)
		return err
	})
}

func setBit(c *command.Call, args [][]byte) (command.Write, error) {
	offset, err := parseBitOffset(args[2], 1)
	if err != nil {
		return command.Write{}, err
	}
	bit := wordIndex(args[3], "0", "1")
	if bit < 0 {
		return command.Write{}, refusal.Error("ERR bit is not an integer or out of range")
	}
	step := stringtype.BitStep{Field: stringtype.BitField{Offset: offset, Width: 1}, Action: stringtype.SetBits, Number: int64(bit)}
	return editBits(c, args[1], []stringtype.BitStep{step}, false)
}

func editBitFields(c *command.Call, args [][]byte) (command.Write, error) {
	steps, err := parseBitSteps(args[2:])
	if err != nil {
		return command.Write{}, err
	}
	return editBits(c, args[1], steps, true)
}

func editBits(c *command.Call, key []byte, steps []stringtype.BitStep, asArray bool) (command.Write, error) {
	op := &stringtype.EditBits{Name: keycall.KeyName(c, key), Steps: steps}
	return keycall.GrowingWrite(c, op, &op.Quota, func(c *command.Call, _ engine.Op) error {
		if _, err := op.Result(); err != nil {
			return err
		}
		if asArray {
			c.Array(len(steps))
		}
		for _, result := range op.Results() {
			if result.Failed {
				c.Null()
			} else {
				c.Integer(result.Number)
			}
		}
		return nil
	})
}

func getBitFields(c *command.Call, args [][]byte) error {
	steps, err := parseBitSteps(args[2:])
	if err != nil {
		return err
	}
	if slices.ContainsFunc(steps, func(s stringtype.BitStep) bool { return s.Action != stringtype.GetBits }) {
		return refusal.Error("ERR BITFIELD_RO only supports the GET subcommand")
	}
	return stringtype.Read(c.Cache, c.DB, args[1], c.Now, func(t stringtype.Text) error {
		c.Array(len(steps))
		for _, step := range steps {
			n, err := t.Bits(step.Field)
			if c.Integer(n); err != nil || !c.Spill() {
				return err
			}
		}
		return nil
	})
}

func parseBitSteps(args [][]byte) (steps []stringtype.BitStep, err error) {
	for overflow := 0; len(args) > 0; {
		if command.IsWord(args[0], "OVERFLOW") && len(args) > 1 {
			if overflow, args = wordIndex(args[1], "WRAP", "SAT", "FAIL"), args[2:]; overflow < 0 {
				return nil, refusal.Error("ERR Invalid OVERFLOW type specified")
			}
			continue
		}
		action := wordIndex(args[0], "GET", "SET", "INCRBY")
		words := 3 + min(action, 1)
		if action < 0 || len(args) < words {
			return nil, command.ErrSyntax
		}
		step := stringtype.BitStep{Action: stringtype.BitAction(action), Overflow: stringtype.Overflow(overflow)}
		if step.Field, err = parseBitField(args[1], args[2]); err == nil && step.Action != stringtype.GetBits {
			step.Number, err = command.ParseInteger(args[3])
		}
		if err != nil {
			return nil, err
		}
		steps, args = append(steps, step), args[words:]
	}
	return steps, nil
}

func parseBitField(encoding, offset []byte) (f stringtype.BitField, err error) {
	if len(encoding) > 0 && (encoding[0] == 'i' || encoding[0] == 'u') {
		f.Signed = encoding[0] == 'i'
		f.Width, _ = command.ParseInteger(encoding[1:]) // 0 if it is no number
	}
	if f.Width < 1 || f.Width > 64 || f.Width == 64 && !f.Signed {
		return f, refusal.Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	}
	if number, inFields := bytes.CutPrefix(offset, []byte("#")); inFields {
		f.Offset, err = parseBitOffset(number, f.Width)
	} else {
		f.Offset, err = parseBitOffset(offset, 1)
	}
	return f, err
}

func combineBits(c *command.Call, args [][]byte) (command.Write, error) {
	operator := wordIndex(args[1], "AND", "OR", "XOR", "NOT")
	if operator < 0 {
		return command.Write{}, command.ErrSyntax
	}
	op := &stringtype.CombineBits{To: keycall.KeyName(c, args[2]), Operator: stringtype.BitOperator(operator), MaxBytes: largestWrite(c)}
	if op.Operator == stringtype.Not && len(args) > 4 {
		return command.Write{}, refusal.Error("ERR BITOP NOT must be called with a single source key.")
	}
	for _, key := range args[3:] {
		op.From = append(op.From, keycall.KeyName(c, key))
	}
	return keycall.GrowingWrite(c, op, &op.Quota, keycall.ResultAsCount)
}

// bitRange includes both ends. Negative ones count from the end of the string.
type bitRange struct {
	start, end int64
	unit       int64 // bits in one position
}

// parseBitRange takes up to three arguments: start, end and the unit.
func parseBitRange(args [][]byte) (r bitRange, err error) {
	r = bitRange{end: -1, unit: 8}
	if len(args) > 3 {
		return r, command.ErrSyntax
	}
	for i, bound := range []*int64{&r.start, &r.end}[:min(len(args), 2)] {
		if *bound, err = command.ParseInteger(args[i]); err != nil {
			return r, err
		}
	}
	if len(args) == 3 && command.IsWord(args[2], "BIT") {
		r.unit = 1
	} else if len(args) == 3 && !command.IsWord(args[2], "BYTE") {
		return r, command.ErrSyntax
	}
	return r, nil
}

// scannedPerSpentByte charges a script for the bytes of a range, since zeros that were never written cost no read.
const scannedPerSpentByte = 4

// scan visits the range's bytes, inverted by flip and with the bits outside the range
// cleared, until visit returns false. It returns the end of the range in bits, or -1 if that is empty.
func (r bitRange) scan(c *command.Call, t stringtype.Text, flip byte, visit func(index int, b byte) bool) (end int, _ error) {
	length := int64(t.Len()) * 8 / r.unit
	first, last := fromStart(r.start, length), min(fromStart(r.end, length), length-1)
	if first > last {
		return -1, nil
	}
	start, end := int(first*r.unit), int((last+1)*r.unit)
	for from, to := start/8, (end+7)/8; from < to; from += command.FlushBytes {
		part, err := t.Slice(from, min(from+command.FlushBytes, to))
		if err == nil {
			err = c.Spend(len(part) / scannedPerSpentByte)
		}
		if err != nil {
			return end, err
		}
		for i, b := range part {
			if b ^= flip; from+i == start/8 {
				b &= 0xff >> (start % 8)
			}
			if from+i == to-1 {
				b &= 0xff << (8*to - end)
			}
			if b != 0 && !visit(from+i, b) {
				return end, nil
			}
		}
	}
	return end, nil
}

func countBits(c *command.Call, args [][]byte) error {
	if len(args) == 3 {
		return command.ErrSyntax
	}
	r, err := parseBitRange(args[2:])
	if err != nil {
		return err
	}
	return stringtype.Read(c.Cache, c.DB, args[1], c.Now, func(t stringtype.Text) (err error) {
		count := 0
		if r.start >= 0 || r.start <= r.end {
			_, err = r.scan(c, t, 0, func(_ int, b byte) bool { count += bits.OnesCount8(b); return true })
		}
		c.Integer(int64(count))
		return err
	})
}

func findBit(c *command.Call, args [][]byte) error {
	bit, err := command.ParseInteger(args[2])
	if err != nil {
		return err
	}
	if bit != 0 && bit != 1 {
		return refusal.Error("ERR The bit argument must be 1 or 0.")
	}
	r, err := parseBitRange(args[3:])
	if err != nil {
		return err
	}
	return stringtype.Read(c.Cache, c.DB, args[1], c.Now, func(t stringtype.Text) error {
		found := -1
		end, err := r.scan(c, t, byte(bit-1), func(index int, b byte) bool { found = 8*index + bits.LeadingZeros8(b); return false })
		if bit == 0 && t.Missing() {
			found = 0
		} else if bit == 0 && found < 0 && len(args) < 5 { // with no end given, zeros follow the string
			found = end
		}
		c.Integer(int64(found))
		return err
	})
}
