package keyspace

import (
	"encoding/binary"

	"feedline/engine/keyspace/layout"
	"feedline/engine/refusal"
)

// ErrWrongType refuses a command of one type on a key of another.
const ErrWrongType = refusal.Error("WRONGTYPE Operation against a key holding the wrong kind of value")

// Type is all that this package knows of one of Redis's types.
type Type struct {
	Name string // as TYPE gives it
	Kind byte   // a lower-case letter of its own, which starts each stored value
	// Valid checks the payload of a value from the store, so that the type's code can trust it.
	Valid func(Value) bool
	// Encoding is the nearest of Redis's names for how a value is held, as OBJECT ENCODING gives it.
	Encoding func(Value) string

	// PartDue is set if parts of a large value, such as fields, can expire. It returns a time no later than the
	// first such expiry, or 0 for none. Until it is 0 again, the value may have rows under Rows.Side.
	PartDue func(Value) int64
	// ReapParts removes up to limit expired parts, moves PartDue on, and returns how many it removed.
	ReapParts func(tx *Tx, e *Entry, limit int) int
}

// Holds reports whether v is of this type.
func (t *Type) Holds(v Value) bool { return v != nil && v[0]|lowerCase == t.Kind }

// Expect returns ErrWrongType if v is neither missing nor of this type.
func (t *Type) Expect(v Value) error {
	if v != nil && !t.Holds(v) {
		return ErrWrongType
	}
	return nil
}

// NewValue leaves room for size bytes of payload to be appended. The commit sets its version.
func (t *Type) NewValue(expiresAt int64, size int) Value {
	return t.appendHeader(make(Value, 0, headerBytes+size), expiresAt)
}

func (t *Type) appendHeader(v Value, expiresAt int64) Value {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(append(v, t.Kind), 0), uint64(expiresAt))
}

// Types is the types that a store may hold.
type Types []*Type

func (types Types) of(v Value) *Type {
	for _, t := range types {
		if t.Holds(v) {
			return t
		}
	}
	return nil
}

// Check makes a record from the store safe to use as a Value.
func (types Types) Check(v Value) error {
	if len(v) < headerBytes || v.HasRows() && (len(v) < headerBytes+rowsBytes || v.Rows().ID == 0) {
		return layout.ErrCorrupt
	}
	if t := types.of(v); t == nil || !t.Valid(v) {
		return layout.ErrCorrupt
	}
	return nil
}

// TypeName is the name of a value's type, or "none".
func (r Reader) TypeName(v Value) string {
	if v == nil {
		return "none"
	}
	return r.service.types.of(v).Name
}

// Encoding is what OBJECT ENCODING says of a value that is there.
func (r Reader) Encoding(v Value) string {
	t := r.service.types.of(v)
	if t.Encoding == nil {
		return t.Name
	}
	return t.Encoding(v)
}

func (types Types) partDue(v Value) int64 {
	if !v.HasRows() {
		return 0
	}
	if t := types.of(v); t.PartDue != nil {
		return t.PartDue(v)
	}
	return 0
}
