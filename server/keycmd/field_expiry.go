package keycmd

import (
	"cmp"
	"slices"

	"feedline/engine"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

// maxFieldExpiry is Redis's, in Unix milliseconds.
const maxFieldExpiry = 1<<46 - 1

func fieldExpiryCommands() (rows []command.Command) {
	const fields, cost = "FIELDS numfields field [field ...]", "O(fields given)"
	for _, f := range []struct {
		setter, getter, unit, when string
		form                       timeForm
	}{
		{"HEXPIRE", "HTTL", "seconds", "the seconds left", secondsLeft},
		{"HPEXPIRE", "HPTTL", "milliseconds", "the milliseconds left", millisecondsLeft},
		{"HEXPIREAT", "HEXPIRETIME", "unix-time-seconds", "a Unix time in seconds", unixSeconds},
		{"HPEXPIREAT", "HPEXPIRETIME", "unix-time-milliseconds", "a Unix time in milliseconds", unixMilliseconds},
	} {
		rows = append(rows, command.Command{
			Name: f.setter, Syntax: "key " + f.unit + " [NX | XX | GT | LT] " + fields, Arity: -6, Flags: command.Grows | command.Fast,
			Keys: command.FirstKey, Write: fieldExpirer(f.form), Summary: "Sets the expiry of fields, as " + f.when + ".", Cost: cost,
		}, command.Command{
			Name: f.getter, Syntax: "key " + fields, Arity: -5, Flags: keycall.ReadsKeys | command.Fast, Keys: command.FirstKey, Read: fieldExpiryReader(f.form),
			Summary: "Replies with each field's expiry as " + f.when + ", -1 for none, or -2 for no field.", Cost: cost,
		})
	}
	return command.Group("hash", 0, append(rows, command.Command{
		Name: "HPERSIST", Syntax: "key " + fields, Arity: -5, Flags: command.Fast, Keys: command.FirstKey, Write: persistFields,
		Summary: "Removes the expiry of fields.", Cost: cost,
	}))
}

// parseFields reads FIELDS, a count and that many fields. Redis words its errors in two ways.
func parseFields(args [][]byte, setsTime bool) ([][]byte, error) {
	count, err := command.ParseInteger(args[1])
	switch {
	case !command.IsWord(args[0], "FIELDS"):
		return nil, refusal.Error("ERR Mandatory argument FIELDS is missing or not at the right position")
	case (err != nil || count < 1) && setsTime:
		return nil, refusal.Error("ERR Parameter `numFields` should be greater than 0")
	case err != nil || count < 1:
		return nil, refusal.Error("ERR Number of fields must be a positive integer")
	case count != int64(len(args)-2):
		return nil, refusal.Error("ERR The `numfields` parameter must match the number of arguments")
	}
	return slices.Clone(args[2:]), nil
}

func fieldExpirer(form timeForm) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		op, rest := &hashtype.ExpireFields{Name: keycall.KeyName(c, args[1])}, args[3:]
		if i := wordIndex(rest[0], "NX", "XX", "GT", "LT"); i >= 0 {
			*[]*bool{&op.IfNone, &op.IfAny, &op.IfLater, &op.IfEarlier}[i], rest = true, rest[1:]
		}
		var invalid error
		if op.At, invalid = parseFieldExpiry(c, form, args[2]); invalid == nil {
			op.Fields, invalid = parseFields(rest, true)
		}
		return keycall.GrowingWrite(c, op, &op.Quota, codesReplier(op, invalid))
	}
}

func parseFieldExpiry(c *command.Call, form timeForm, arg []byte) (int64, error) {
	if n, _ := command.ParseInteger(arg); n < 0 {
		return 0, refusal.Error("ERR invalid expire time, must be >= 0")
	}
	at, err := form.parse(arg, 0, c)
	if at > maxFieldExpiry {
		return 0, invalidExpiry(c)
	}
	return at, err
}

func persistFields(c *command.Call, args [][]byte) (command.Write, error) {
	fields, invalid := parseFields(args[2:], false)
	op := &hashtype.ExpireFields{Name: keycall.KeyName(c, args[1]), Fields: fields, Persist: true}
	return keycall.Write(c, op, codesReplier(op, invalid))
}

// codesReplier objects to the key's type before it does to the arguments, as Redis does. An invalid request has no fields.
func codesReplier(op *hashtype.ExpireFields, invalid error) command.Replier {
	return func(c *command.Call, _ engine.Op) error {
		_, err := op.Result()
		c.Array(len(op.Codes()))
		for _, code := range op.Codes() {
			c.Integer(code)
		}
		return cmp.Or(err, invalid)
	}
}

func fieldExpiryReader(form timeForm) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		return readFields(c, args[1], func(h hashtype.Hash) error {
			fields, err := parseFields(args[2:], false)
			c.Array(len(fields))
			for i := 0; i < len(fields) && err == nil && c.Spill(); i++ {
				value, missing := h.Get(fields[i])
				at, failure := h.ExpiresAt(fields[i])
				switch err = cmp.Or(missing, failure); {
				case value == nil:
					c.Integer(hashtype.NoField)
				case at == 0:
					c.Integer(hashtype.NoExpiry)
				default:
					c.Integer(form.roundUp(at, c.Now))
				}
			}
			return err
		})
	}
}
